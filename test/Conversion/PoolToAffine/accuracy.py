# RUN: %python %s
"""Rule E1 where rounding errors pile up: on equal terms, and under a high root."""

import numpy as np
from pool_tools import Op, run_ops

tenths = np.full((1, 512, 1024, 3), 0.1)
poisoned = tenths.copy()
poisoned[0, 7, 7] = [np.inf, -np.inf, np.nan]
far = "window<size = [1112, 1024], padding = [[600, 0], [0, 0]]>"
sums = [
    (Op("pool.mean %x axes = [1, 2] keep_dims", tenths), [0.1] * 3),
    (Op("pool.adaptive_avg %x output_size = [1]", np.full((1, 1 << 19, 8), 0.1)), 0.1),
    (Op(f"pool.avg %x {far}", tenths), [0.1] * 3),
    (
        Op("pool.mean %x axes = [1, 2] keep_dims", poisoned, dynamic_axes=(1, 2)),
        [np.inf, -np.inf, np.nan],
    ),
]

x = np.random.default_rng(0).uniform(0.5, 1, (1, 4096, 1)).astype(np.float32)
norm = Op("pool.lp %x p = 0.01 window<size = [2], strides = [2]>", x)
norms = (x.astype(np.float64).reshape(-1, 2) ** 0.01).sum(axis=1) ** 100

# Threads share the channels of this sum.
image = np.random.default_rng(1).uniform(0.09, 0.11, (1, 255, 257, 200))
swept = Op("pool.mean %x axes = [1, 2] keep_dims", image.astype(np.float32))
((alone,),), ((shared,),) = (run_ops([swept], flags=["--threads", n]) for n in "13")
np.testing.assert_allclose(alone.ravel(), image.mean(axis=(0, 1, 2)), rtol=1e-6)
np.testing.assert_array_equal(alone, shared)

for engine in ("linalg", "tuned"):
    *results, (y,) = run_ops([op for op, _ in sums] + [norm], engine)
    np.testing.assert_allclose(y.ravel(), norms, rtol=1e-5, err_msg=engine)
    for (op, expected), (y,) in zip(sums, results, strict=True):
        message = f"{engine}: {op.text}"
        np.testing.assert_allclose(y.ravel(), expected, rtol=1e-12, err_msg=message)
