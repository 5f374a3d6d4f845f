# RUN: %python %s
"""A maximum or minimum that propagates NaN orders the zeros, as arith.maximumf does."""

import numpy as np
from pool_tools import ENGINES, Op, run_ops

ops, negative = [], []
for dtype in (np.float16, np.float32, np.float64):
    zeros = np.array([0.0, -0.0, -0.0, 0.0, 0.0], dtype).reshape(1, -1, 1)
    ops += [Op(f"pool.{name} %x window<size = [2]>", zeros) for name in ("max", "min")]
    negative += [[False, True, False, False], [True, True, True, False]]
for engine in ENGINES:
    signs = [np.signbit(y).ravel().tolist() for (y,) in run_ops(ops, engine)]
    assert signs == negative, (engine, signs)
