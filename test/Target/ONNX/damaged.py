# RUN: %python %s %t.onnx %models
"""Cut and damaged copies of models end in a result or in one message."""

import os
import random
import resource
import subprocess
import sys
from pathlib import Path

import onnx_cases

path, folder = Path(sys.argv[1]), sys.argv[2]
copies = int(os.environ.get("POOL_DAMAGED_COPIES", 6))
choices = random.Random(6)

originals = [
    onnx_cases.build(cases).serialize()
    for cases in (onnx_cases.SHAPES, onnx_cases.VALUES)
]
if folder:
    originals += [each.read_bytes() for each in sorted(Path(folder).glob("*.onnx"))]


def damage(data, number):
    if number % 6 == 0:
        return data[: choices.randrange(len(data))]
    # Nodes come first and declarations last, with the weights in between.
    copy, reach = bytearray(data), min(len(data), 8000)
    for _ in range(choices.randint(1, 3)):
        copy[choices.randrange(-reach // 4, reach)] ^= 1 << choices.randrange(8)
    return copy


def set_limits():
    resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


outcomes = []
for data in originals:
    for number in range(copies):
        path.write_bytes(damage(data, number))
        process = subprocess.run(
            ["pool-translate", "--import-onnx", path, "--emit-bytecode"],
            capture_output=True,
            preexec_fn=set_limits,
        )
        outcomes.append(process.returncode)
        assert process.returncode in (0, 1), process.stderr
        assert process.stderr.count(b"error: ") == process.returncode, process.stderr
print(outcomes.count(0), "results and", outcomes.count(1), "messages")
assert set(outcomes) == {0, 1}
