# RUN: %python %s
"""8-bit averages and means are exact for every sum that their windows can have."""

import numpy as np
from pool_tools import CPUS, Op, element_type, run_compiled, run_ops


def every_sum(dtype, count):
    """Returns `count` pixels with one channel for each sum, and those sums."""
    codes = np.iinfo(dtype)
    sums = np.arange(count * codes.min, count * codes.max + 1)
    return ((sums + np.arange(count)[:, None]) // count).astype(dtype)[None], sums


ops, expected = [], []
for dtype in (np.int8, np.uint8):
    # A short dynamic input leaves the divisor to the run time.
    cases = [(size, size, ()) for size in (*range(1, 13), 25, 49)]
    cases += [(9, count, (1,)) for count in (1, 2, 4, 6)] + [(25, 12, (1,))]
    for size, count, dynamic in cases:
        x, sums = every_sum(dtype, count)
        window = f"window<size = [{size}], padding = [[0, {size - count}]]>"
        rounded = np.sign(sums) * ((2 * np.abs(sums) + count) // (2 * count))
        ops.append(Op(f"pool.avg %x {window}", x, dynamic_axes=dynamic))
        expected.append(rounded.astype(dtype))

# The scales lie on both sides of the limits of 16-bit lanes, and so do the counts.
means = [
    Op(
        "pool.mean %x axes = [1] keep_dims",
        every_sum(dtype, count)[0],
        element_type(dtype, (scale, zero)),
        element_type(dtype, (1, 100)),
    )
    for dtype, zero in ((np.int8, -128), (np.uint8, 131))
    for count in (1, 49, 64, 65)
    for scale in (1e-4, 1, 5.99999, 31.9, 33)
]
ops += means
expected += [y for (y,) in run_ops(means, "reference")]

for cpu in CPUS:
    results = run_compiled(ops, cpu, like=expected)
    for op, y, wanted in zip(ops, results, expected, strict=True):
        message = f"{cpu}: {op.text} {op.input_types()}"
        np.testing.assert_array_equal(y, wanted, err_msg=message)
