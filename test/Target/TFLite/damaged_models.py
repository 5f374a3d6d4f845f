# REQUIRES: models
# RUN: %python %s %models
"""Cut and damaged copies of real models end in a result or a message.

A seed and the number of copies of each model may follow the folder."""

import random
import resource
import subprocess
import sys
from pathlib import Path

seed, count = (int(each) for each in sys.argv[2:] or (1, 3))
rng = random.Random(seed)
resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))


def damage(model, number):
    if number % 3 == 0:
        return model[: rng.randrange(8, len(model))]
    copy = bytearray(model)
    # The tables lie at either end, and the weights between them.
    for _ in range(rng.randint(1, 4)):
        at = rng.choice((1, -1)) * rng.randrange(8, min(len(model), 8192))
        copy[at] = rng.choice((0, 1, 2, 4, 127, 255, rng.randrange(256)))
    return bytes(copy)


def translate(flag, data):
    """Returns None after a refusal. The time limit only stops a hang."""
    process = subprocess.run(
        ["pool-translate", flag], input=data, capture_output=True, timeout=120
    )
    if process.returncode == 0:
        return process.stdout
    assert process.returncode == 1 and b"error: " in process.stderr, process.stderr
    assert not process.stdout


refused = total = 0
for path in sorted(Path(sys.argv[1]).iterdir()):
    if path.suffix not in (".tflite", ".circle"):
        continue
    print(path.name, flush=True)
    for number in range(count):
        ir = translate(f"--import-{path.suffix[1:]}", damage(path.read_bytes(), number))
        if ir is not None:
            translate(f"--export-{path.suffix[1:]}", ir)
        refused += ir is None
        total += 1
print(f"{refused} of {total} refused")
assert 0 < refused < total
