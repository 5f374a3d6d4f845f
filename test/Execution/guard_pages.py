# RUN: %python %s
"""Kernels read nothing behind their input, also where no value would tell."""

import ctypes
import mmap

import numpy as np
from pool_tools import CPUS, Op, run_compiled


def before_guard_page(shape):
    """Returns ones that end where a page begins that cannot be read."""
    size = 4 * int(np.prod(shape))
    length = -(-size // mmap.PAGESIZE) * mmap.PAGESIZE
    pages = np.frombuffer(mmap.mmap(-1, length + mmap.PAGESIZE), np.uint8)
    guard = ctypes.c_void_p(pages.ctypes.data + length)
    assert ctypes.CDLL(None).mprotect(guard, mmap.PAGESIZE, 0) == 0
    array = pages[length - size : length].view(np.float32).reshape(shape)
    array[...] = 1
    return array


cases = [
    # The rows are too short for a window.
    ("pool.max %x window<size = [3, 7]>", (1, 3, 5, 16), (1, 1, 0, 16)),
    ("pool.max %x window<size = [3, 3]>", (1, 4, 1, 256), (1, 2, 0, 256)),
    # A masked load meets a multiply-add with the same mask.
    ("pool.sum %x window<size = [5, 2], padding = same>", (1, 18, 1, 1), None),
    ("pool.avg %x window<size = [7, 3], padding = same>", (1, 18, 1, 1), None),
]
ops = [
    Op(text, before_guard_page(shape), dynamic_axes=(2,)) for text, shape, _ in cases
]
like = [np.empty(result or shape, np.float32) for _, shape, result in cases]
for cpu in CPUS:
    _, _, sums, averages = run_compiled(ops, cpu, like)
    assert sums.ravel().tolist() == [3, 4, *[5] * 14, 4, 3], (cpu, sums)
    np.testing.assert_allclose(averages, 1, rtol=1e-6, err_msg=cpu)
