# RUN: %python %s %t
"""--max-stack bounds the stack that a kernel takes, however wide its rows are."""

import re
import subprocess
import sys
from pathlib import Path

SOURCE = """
!t = tensor<1x?x4000x64xf32>
func.func @main(%x: !t) -> !t {
  %y = pool.avg %x window<size = [9, 9], padding = same> : !t -> !t
  return %y : !t
}"""
# Saved and spilled registers are not scratch memory.
REGISTERS = 512


def measure_stack(*flags):
    """Adds up all that the object's Thumb code subtracts from its stack pointer."""
    source, kernel = Path(sys.argv[1] + ".mlir"), sys.argv[1] + ".o"
    source.write_text(SOURCE)
    target = "--target=thumbv7em-none-eabihf"
    subprocess.run(["pool-compile", source, "-o", kernel, target, *flags], check=True)
    code = subprocess.check_output(["llvm-objdump", "-d", kernel], text=True)
    amounts = re.findall(r"sub(?:\.w|w)?\s+sp, (?:sp, )?#(0x\w+)", code)
    return sum(int(amount, 16) for amount in amounts)


line = "--schedule=line"
assert 0 < measure_stack() <= 2048 + REGISTERS
assert 0 < measure_stack(line, "--max-stack=256") <= 256 + REGISTERS
assert 2048 + REGISTERS < measure_stack(line, "--max-stack=16384") <= 16384 + REGISTERS
