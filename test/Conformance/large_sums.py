# RUN: %python %s
"""Averages of 2048x2048 values keep rule E1's bound in f32, and are exact as integers.

The sums of the i16 values overflow 32 bits, and an f32 sum in one accumulator would be
off by several per cent.
"""

import numpy as np
from pool_tools import ENGINES, Op, run_ops

SHAPE = (1, 2048, 2048, 1)
GLOBAL_POOLS = [
    "pool.mean %x axes = [1, 2] keep_dims",
    "pool.adaptive_avg %x output_size = [1, 1]",
    "pool.avg %x window<size = [2048, 2048]>",
]
rng = np.random.default_rng(0)
tenths = np.full(SHAPE, 0.1, np.float32)


def half_and_half(low, dtype):
    """Returns integers whose average is a tie, or one step short of it."""
    tie = np.full(SHAPE, low, dtype)
    tie[:, ::2] += 1
    short = tie.copy()
    short[0, 0, 0, 0] -= 1
    return tie, short


high_tie, _ = half_and_half(32766, np.int16)
_, low_short = half_and_half(-32768, np.int16)
byte_tie, byte_short = half_and_half(254, np.uint8)
uniform = rng.random(SHAPE, np.float32)

CASES = [
    *((Op(text, tenths), float(np.float32(0.1))) for text in GLOBAL_POOLS),
    (Op(GLOBAL_POOLS[0], uniform, dynamic_axes=(1, 2)), uniform.mean(dtype=float)),
    (Op(GLOBAL_POOLS[0], tenths.repeat(3, axis=3)), float(np.float32(0.1))),
    (Op(GLOBAL_POOLS[1], high_tie), 32767),
    (Op(GLOBAL_POOLS[2], low_short, dynamic_axes=(1, 2)), -32768),
    (Op(GLOBAL_POOLS[2], byte_tie), 255),
    (Op(GLOBAL_POOLS[1], byte_short), 254),
]

for engine in ENGINES:
    results = run_ops([op for op, _ in CASES], engine)
    for (op, expected), (actual,) in zip(CASES, results, strict=True):
        error = np.abs(actual.astype(float) / expected - 1).max()
        print(f"{engine}: {op.text} on {op.x.dtype}: error {error:.1e}")
        assert error <= (1e-5 if op.x.dtype == np.float32 else 0)
