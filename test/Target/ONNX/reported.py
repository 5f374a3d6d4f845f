# RUN: %python %s
"""Layers from public bug reports against other implementations, as .onnx files."""

import numpy as np
import pool_tools
from onnx_models import Model

model = Model(opset=19)


def add(kind, x, size, stride=1, pad=0, dynamic=(), **attributes):
    x = model.input(x, dynamic=dynamic)
    rank = model.feeds[x].ndim - 2
    window = {"kernel_shape": [size] * rank, "strides": [stride] * rank}
    if pad:
        window["pads"] = [pad] * 2 * rank
    y = model.node(kind, x, **window | attributes)
    model.output(*([y] if isinstance(y, str) else y))


def counting(*shape):
    return np.arange(1, 1 + np.prod(shape), dtype=np.float32).reshape(shape)


counted = {"count_include_pad": 1}
add("MaxPool", (1, 2, 3, 6, 5), 3, 3, 1, ceil_mode=1)
add("MaxPool", -counting(1, 3, 7), 2, 2, 1, ceil_mode=1)
add("MaxPool", -counting(1, 3, 5, 5), 3, 2, 1)
add("MaxPool", (1, 64, 9, 12), 3, 2, 1, dynamic=[0, 2, 3])
add("MaxPool", counting(2, 3, 2, 4), 2, 2, outputs=2, storage_order=0)
add("MaxPool", counting(2, 3, 2, 4), 2, 2, outputs=2, storage_order=1)
add("AveragePool", (1, 3, 7, 7), 2, 2, 1, ceil_mode=1)
add("AveragePool", (1, 1, 4, 4), 2, pads=[0, 0, 1, 1])
add("AveragePool", (1, 1, 2, 2), 2, pads=[0, 0, 1, 1], **counted)
add("AveragePool", (1, 1, 4, 4), 3, 2, 1, ceil_mode=1, **counted)
add("AveragePool", (1, 1, 3, 3), 2, 2, ceil_mode=1, **counted)
add(
    "AveragePool",
    (1, 1, 6, 2),
    1,
    kernel_shape=[5, 1],
    auto_pad="SAME_LOWER",
    **counted,
)
add("LpPool", (1, 1, 2, 2), 2, 2, p=2)
expected = model.run()

# ONNX Runtime refuses the first of these.
add("AveragePool", counting(1, 1, 5), 2, 2, pads=[2, 3], **counted)
expected.append(np.float32([[[0, 1.5, 3.5, 2.5, 0]]]))
ones = model.input(np.ones((1, 1, 64, 64), np.float16))
model.output(model.node("GlobalAveragePool", ones))
expected.append(np.ones((1, 1, 1, 1), np.float16))

# Some runtimes count the overhang of ceil mode before opset 19, but we never do.
for opset, engine in (18, "reference"), (22, "tuned"):
    model.opset = opset
    results = pool_tools.run(
        model.serialize(),
        *model.feeds.values(),
        engine=engine,
        outputs=len(expected),
        suffix=".onnx",
    )
    for result, wanted in zip(results, expected, strict=True):
        np.testing.assert_allclose(result, wanted, 1e-6, 1e-6, strict=True)
