# RUN: %python %s
"""Integer averages are exact for every sum and divisor, in each form of division.

The sizes lie on both sides of where the form changes. A window of k taps, padded by
k - 1, has every divisor from 1 to k.
"""

import numpy as np
from pool_tools import Op, run_ops

MAX_SUMS = 4096
POOL = "pool.avg %x window<size = [{0}], padding = [[{1}, {1}]]>"


def spread_sums(dtype, taps):
    """Returns columns of `taps` codes. Their sums are all that there are, or else
    those at both ends of the range and around zero."""
    lowest, highest = (
        int(end) * taps for end in (np.iinfo(dtype).min, np.iinfo(dtype).max)
    )
    steps = np.arange(MAX_SUMS // 3)
    sums = np.concatenate([lowest + steps, highest - steps, steps - steps.size // 2])
    if highest - lowest < 2 * MAX_SUMS:
        sums = np.arange(lowest, highest + 1)
    sums = np.clip(sums, lowest, highest)
    return ((sums + np.arange(taps)[:, None]) // taps).astype(dtype)


def average(codes):
    taps = len(codes)
    prefixes = np.cumsum(codes, axis=0, dtype=np.int64)
    sums = np.concatenate([prefixes, prefixes[-1] - prefixes[:-1]])
    counts = np.concatenate([np.arange(1, taps + 1), np.arange(taps - 1, 0, -1)])[
        :, None
    ]
    return np.sign(sums) * ((np.abs(sums) + counts // 2) // counts)


SIZES = {
    np.int8: [2, 9, 16, 17, 28, 29, 127, 128, 254, 255],
    np.uint8: [9, 16, 17, 25, 127, 128],
    np.int16: [63, 64, 65],
    np.int32: [7],
}
inputs = [spread_sums(dtype, taps) for dtype, sizes in SIZES.items() for taps in sizes]
ops = [Op(POOL.format(len(x), len(x) - 1), x[None]) for x in inputs]
for x, (result,) in zip(inputs, run_ops(ops), strict=True):
    np.testing.assert_array_equal(result[0], average(x), f"{x.dtype}, {len(x)} taps")
