# RUN: %python %s %t
"""Without F16C, conversions are integer arithmetic. It must round as NumPy does."""

import ctypes
import subprocess
import sys
from pathlib import Path

import numpy as np

SOURCE = """
func.func @main(%h: tensor<{n}xf16>, %f: tensor<{n}xf32>)
    -> (tensor<{n}xf32>, tensor<{n}xf16>, tensor<{n}xf16>) {{
  %wide = arith.extf %h : tensor<{n}xf16> to tensor<{n}xf32>
  %narrow = arith.truncf %f : tensor<{n}xf32> to tensor<{n}xf16>
  %square = arith.mulf %h, %h : tensor<{n}xf16>
  return %wide, %narrow, %square : tensor<{n}xf32>, tensor<{n}xf16>, tensor<{n}xf16>
}}"""


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected)
    numbers = ~np.isnan(expected)
    assert (np.signbit(actual) == np.signbit(expected))[numbers].all()


np.seterr(all="ignore")
every_half = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
exact = every_half.astype(np.float32)
ties = (exact + np.roll(exact, 1)) / 2
anything = np.random.default_rng(0).integers(1 << 32, size=1 << 16, dtype=np.uint32)
floats = np.concatenate(
    [exact, ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf)]
    + [anything.view(np.float32), np.float32([65519.996, 65520, 65536])]
)
halves = np.resize(every_half, floats.size)

source, library = Path(sys.argv[1] + ".mlir"), sys.argv[1] + ".so"
source.write_text(SOURCE.format(n=floats.size))
subprocess.run(["pool-compile", source, "-o", library, "--cpu", "x86-64"], check=True)
assert b"hf" not in subprocess.check_output(["llvm-nm", "-j", library])

wide, narrow, square = (np.empty_like(like) for like in (floats, halves, halves))
arrays = (halves, floats, wide, narrow, square)
assert ctypes.CDLL(library).pool_main(*(array.ctypes for array in arrays)) == 0
assert_same(wide, halves.astype(np.float32))
assert_same(narrow, floats.astype(np.float16))
assert_same(square, halves * halves)
