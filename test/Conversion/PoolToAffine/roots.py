# RUN: %python %s
"""An L2 pool's root is within a unit in the last place, in each lane of any vector."""

import numpy as np
from pool_tools import CPUS, Op, run_compiled

# Each value's square is exact in f32, down to the denormal ones.
values = [0, np.inf, np.nan, 2.0**63, 3 * 2.0**-72, 1, 3, 4095, 2047 * 2.0**-40]
rows = np.array(values, np.float32).reshape(-1, 1, 1, 1)
x = np.broadcast_to(rows, (len(values), 8, 8, 160)).copy()
# Each window holds one value, and zeros.
x[:, :, 1::2] = x[:, 1::3] = x[:, 2::3] = 0
op = Op("pool.lp %x p = 2.0 window<size = [3, 2], padding = [[2, 0], [0, 0]]>", x)
wanted = np.broadcast_to(rows, (len(values), 8, 7, 160))
for cpu in CPUS:
    (y,) = run_compiled([op], cpu, like=[wanted])
    np.testing.assert_allclose(y, wanted, rtol=2**-23, err_msg=cpu)
