# RUN: %python %s %S/Inputs %source_dir/docs/ops.md
"""The text and the bytecode of every release stay readable, and mean the same.

Never edit or remove a file in Inputs. A release that adds to the dialect adds a
pair, and the pairs together hold every op and attribute.
"""

import re
import subprocess
import sys
from pathlib import Path

inputs, reference = map(Path, sys.argv[1:])


def read(content, *flags):
    command = ["pool-opt", "--mlir-print-op-generic", *flags]
    return subprocess.run(command, input=content, capture_output=True)


frozen = ""
for path in sorted(inputs.glob("*.mlir")):
    text = read(path.read_bytes())
    bytecode = read(path.with_suffix(".mlirbc").read_bytes())
    assert text.returncode == bytecode.returncode == 0, text.stderr + bytecode.stderr
    assert text.stdout == bytecode.stdout, path
    frozen += text.stdout.decode()

ops = re.findall(
    r"^### `(pool\.\w+)`(.*?)(?=^#{2,3} |\Z)",
    reference.read_text(encoding="utf-8"),
    re.MULTILINE | re.DOTALL,
)
assert len(ops) >= 16, ops
for name, section in ops:
    uses = "".join(re.findall(rf'"{name}"\(.*', frozen))
    assert uses, f"no frozen file has {name}"
    for attribute in re.findall(r"<tr><td><code>(\w+)</code>", section):
        assert re.search(rf"\b{attribute}\b", uses), f"{name} lacks {attribute}"

# A dialect's version is a section of kind 7. Small numbers n are stored as 2n + 1.
current = read((inputs / "version-1.mlir").read_bytes(), "--emit-bytecode").stdout
section = bytes([7, 2 * 1 + 1, 2 * 1 + 1])
assert section in current
newer = read(current.replace(section, section[:2] + bytes([2 * 9 + 1]), 1))
assert newer.returncode == 1
assert b"has version 9 of the pool dialect, but this build reads" in newer.stderr
