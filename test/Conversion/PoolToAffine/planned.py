# RUN: %python %s
"""The plans that only particular sizes get, which random cases seldom have."""

import subprocess

import numpy as np
from pool_tools import CPUS, Op, function_of, run, run_compiled, run_ops

random = np.random.default_rng(0)


def layer(op, shape, size, padding="same", stride=1, dynamic=()):
    x = random.integers(-99, 99, shape).astype(np.float32)
    if "ignore_nan" in op:
        x[random.random(shape) < 0.2] = np.nan
    name, _, flags = op.partition(" ")
    axes = f"size = [{size}, {size}], strides = [{stride}, {stride}]"
    text = f"pool.{name} %x window<{axes}, padding = {padding}> {flags}"
    return Op(text, x, dynamic_axes=dynamic)


small = [
    layer(op, *geometry)
    for op in ("avg", "max ignore_nan")
    for geometry in (
        # Pixels that crowd into four and two cache sets, and some that do not.
        ((1, 7, 12, 256), 3),
        ((1, 7, 13, 256), 5),
        ((1, 5, 6, 512), 3),
        ((1, 23, 9, 144), 3),
        ((1, 14, 11, 256), 5, "same", 3),
        # Rows that lie whole pages apart.
        ((1, 9, 32, 96), 7),
        ((1, 14, 14, 512), 5, "valid", 3),
        # Windows that are swept, with a rest of pixels and of channels.
        ((2, 27, 26, 203), 13, "same", 13),
        ((1, 13, 13, 2300), 12, "[[0, 11], [11, 0]]", 12, (1, 2)),
        # Pixels that are taken whole, the last channels in a narrow vector.
        ((1, 13, 9, 58), 3, "same", 2),
        ((1, 9, 14, 58), 5),
        # An image that is unrolled whole, with windows that are all padding.
        ((1, 11, 13, 32), 9, "[[10, 3], [2, 10]]"),
        # A narrow tile for the end of a row.
        ((2, 20, 20, 1), 5),
        ((2, 11, 35, 1), 3),
        # Strided rows, in phases of which some hold only padding.
        ((1, 9, 83, 1), 3, "same", 2),
        ((1, 9, 70, 1), 7, "[[3, 3], [5, 6]]", 3),
        ((1, 6, 2, 1), 5, "[[1, 1], [4, 4]]", 4),
        # Walks along rows.
        ((1, 23, 70, 1), 9),
        ((1, 25, 59, 3), 11, "valid"),
        ((2, 9, 37, 1), 3, "[[1, 1], [1, 1]]", 2, (1, 2)),
        ((2, 9, 5, 3), 5, "same", 1, (1, 2)),
        # Rows that are all padding.
        ((1, 2, 21, 1), 2, "[[4, 4], [1, 0]]"),
    )
]
expected = [y for (y,) in run_ops(small, "reference")]


def run_planned_for(target):
    """The passes emit nothing that only their target could run."""
    command = ["pool-opt", "--pool-infer-shapes", f"--convert-pool-to-affine={target}"]
    source = subprocess.check_output(command, input=function_of(small), text=True)
    return run(source, *(op.x for op in small), outputs=len(small))


runs = {cpu: run_compiled(small, cpu, like=expected) for cpu in CPUS[1:2]}
runs["AVX-512"] = run_planned_for("target=x86_64-linux-gnu cpu=znver4")
runs["NEON"] = run_planned_for("target=aarch64-linux-gnu")
runs["native"] = run_compiled(small, "native", like=expected)
for cpu, results in runs.items():
    for op, y, wanted in zip(small, results, expected, strict=True):
        message = f"{cpu}: {op.text} {op.input_types()}"
        np.testing.assert_allclose(y, wanted, rtol=1e-6, err_msg=message)

# Buffers that are large enough to be prefetched.
for dynamic in ((), (0, 1, 2)):
    op = layer("max", (5, 128, 128, 64), 2, "valid", 2, dynamic)
    ((y,),) = run_ops([op])
    wanted = op.x.reshape(5, 64, 2, 64, 2, 64).max(axis=(2, 4))
    np.testing.assert_array_equal(y, wanted)
op = layer("max", (1, 96, 96, 256), 2, "valid")
((y,),) = run_ops([op])
wanted = np.lib.stride_tricks.sliding_window_view(op.x, (2, 2), (1, 2)).max((4, 5))
np.testing.assert_array_equal(y, wanted)
