# RUN: %python %s %source_dir %binary_dir %t
"""Runs the examples of README.md and docs/.

    examples.py SOURCE_DIR BINARY_DIR SCRATCH_DIR [PAGE]...

Each page gets one shell, in a folder that holds `build` and `examples`.

In a `console` block, a line that starts with `$ ` is a command. It goes on after
a trailing backslash or pipe, and through a here-document. The other lines must
appear in its output, where `...` stands for any text and spacing is ignored.
A command must succeed, unless its output is shown with an `error:`.

An `mlir` block that starts with `func.func` or `module` must parse and verify.
If its first line is a comment like `// name.mlir`, it is saved under that name.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import dedent

BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
STATUS = "@@exit status "


@dataclass
class Command:
    text: str
    shown: list[str] = field(default_factory=list)


def parse_console(block):
    commands = []
    lines = iter(block.splitlines())
    for line in lines:
        if not line.startswith("$ "):
            commands[-1].shown.append(line)
            continue
        text = [line[2:]]
        while text[-1].endswith(("\\", "|")):
            text.append(next(lines))
        if document := re.search(r"<<\s*'?(\w+)", "\n".join(text)):
            while text[-1] != document[1]:
                text.append(next(lines))
        commands.append(Command("\n".join(text)))
    return commands


def parse_page(text):
    commands, modules = [], []
    for language, indented in BLOCK.findall(text):
        block = dedent(indented)
        if language == "console":
            commands += parse_console(block)
        elif language == "mlir":
            if name := re.match(r"// (\S+\.mlir)\n", block):
                commands.append(Command(f"printf %s {shlex.quote(block)} >{name[1]}"))
            if re.match(r"(//.*\n)*(func\.func|module)", block):
                modules.append(block)
    if modules:
        joined = shlex.quote("// -----\n".join(modules))
        commands.append(
            Command(f"printf %s {joined} | pool-opt --split-input-file -o /dev/null")
        )
    return commands


def appears(line, output):
    parts = [re.escape(" ".join(part.split())) for part in line.split("...")]
    return re.search(".*".join(parts), " ".join(output.split()))


def find_faults(commands, folder):
    script = "".join(f'{each.text}\necho "{STATUS}$?"\n' for each in commands)
    transcript = subprocess.run(
        ["bash", "-c", script],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    ).stdout
    results = re.findall(f"(.*?){STATUS}(\\d+)\n", transcript, re.DOTALL)
    if len(results) != len(commands):
        yield f"the shell stopped early:\n{transcript}"
    for command, (output, status) in zip(commands, results, strict=False):
        missing = [line for line in command.shown if not appears(line, output)]
        may_fail = any("error:" in line for line in command.shown)
        if missing or (status != "0" and not may_fail):
            yield f"$ {command.text}\n{output}status {status}, missing {missing}"


def main():
    source, binary, scratch, *pages = (Path(each).resolve() for each in sys.argv[1:])
    os.environ["PATH"] = os.pathsep.join(
        [str(binary / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]]
    )
    shutil.rmtree(scratch, ignore_errors=True)
    faults = 0
    for page in pages or [*source.glob("README.md"), *source.glob("docs/**/*.md")]:
        folder = scratch / page.stem
        shutil.copytree(source / "examples", folder / "examples")
        (folder / "build").symlink_to(binary)
        commands = parse_page(page.read_text(encoding="utf-8"))
        print(f"{page.name}: {len(commands)} commands")
        for fault in find_faults(commands, folder):
            print(f"{page}: {fault}\n")
            faults += 1
    return 1 if faults else 0


sys.exit(main())
