# RUN: %python %s
"""The interpreter agrees with ONNX Runtime on random pools and their indices.

    onnx_runtime.py [SEED [LAYERS]]

The layers avoid the corners where ONNX Runtime departs from ONNX's specification:
SAME with dilation or with a negative total, padding as large as the window, windows
without taps, and NaN. rules.py has those, worked out by hand.
"""

import sys
from dataclasses import dataclass

import numpy as np
import onnxruntime
from onnx import TensorProto, helper
from pool_tools import Op, run_ops

SEED = int(sys.argv[1]) if len(sys.argv) > 1 else 0
LAYERS = int(sys.argv[2]) if len(sys.argv) > 2 else 360
rng = np.random.default_rng(SEED)


@dataclass
class Layer:
    op: Op
    kind: str
    attributes: dict


def draw_axis(is_same):
    """Returns the input's size and the window's size, stride, dilation and padding."""
    size = int(rng.integers(1, 5))
    if is_same:
        return int(rng.integers(1, 9)), size, int(rng.integers(1, size + 1)), 1, [0, 0]
    dilation = int(rng.choice([1, 1, 2, 3]))
    pads = rng.integers(0, size, 2).tolist()
    # An input of at least the dilation leaves no window without a tap.
    smallest = max((size - 1) * dilation + 1 - sum(pads), dilation)
    return (
        smallest + int(rng.integers(6)),
        size,
        int(rng.integers(1, 4)),
        dilation,
        pads,
    )


def draw_window(rank):
    """Returns the spatial sizes, and a window as ours and as ONNX's attributes."""
    padding = rng.choice(["same_upper", "same_lower", "", "", "", ""])
    axes = [draw_axis(bool(padding)) for _ in range(rank)]
    shape, size, strides, dilations, pads = map(list, zip(*axes, strict=True))
    attributes = {"kernel_shape": size, "strides": strides, "dilations": dilations}
    if padding:
        attributes["auto_pad"] = padding.upper()
    else:
        attributes["pads"] = np.transpose(pads).ravel().tolist()
        attributes["ceil_mode"] = int(rng.integers(2))
    window = (
        f"window<size = {size}, strides = {strides}, dilations = {dilations}, "
        f"padding = {padding or pads}{', ceil_mode' * attributes.get('ceil_mode', 0)}>"
    )
    return shape, window, attributes


def draw_layer(number):
    shape, window, attributes = draw_window(rank=number % 3 + 1)
    x = rng.standard_normal([2, 3, *shape], np.float32)
    settings = f"{window} channels_first"
    variant = number // 3 % 5
    if variant == 0:
        return Layer(Op(f"pool.max %x {settings}", x), "MaxPool", attributes)
    if variant == 1:
        # Whole numbers tie, so that the first maximum matters.
        op = Op(f"pool.max_with_indices %x {settings}", np.round(x))
        return Layer(op, "MaxPool", attributes)
    if variant == 2:
        p = attributes["p"] = int(rng.integers(1, 5))
        return Layer(Op(f"pool.lp %x p = {p}.0 {settings}", x), "LpPool", attributes)
    counts = attributes["count_include_pad"] = variant - 3
    op = Op(f"pool.avg %x {settings}{' count_include_pad' * counts}", x)
    return Layer(op, "AveragePool", attributes)


def run_onnx_runtime(layer):
    outputs = [
        helper.make_tensor_value_info(name, element, None)
        for name, element in [("y", TensorProto.FLOAT), ("i", TensorProto.INT64)]
    ][: len(layer.op.result_types())]
    names = [output.name for output in outputs]
    node = helper.make_node(layer.kind, ["x"], names, **layer.attributes)
    x = helper.make_tensor_value_info("x", TensorProto.FLOAT, layer.op.x.shape)
    model = helper.make_model(
        helper.make_graph([node], "pool", [x], outputs),
        opset_imports=[helper.make_opsetid("", 22)],
        ir_version=10,
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return session.run(None, {"x": layer.op.x})


layers = [draw_layer(number) for number in range(LAYERS)]
results = run_ops([layer.op for layer in layers], "reference")
for layer, actual in zip(layers, results, strict=True):
    x = layer.op.x
    if len(actual) == 2:
        # ONNX counts from the start of the tensor, not of the plane.
        planes = np.arange(6).reshape(2, 3, *[1] * (x.ndim - 2))
        actual[1] += planes * x[0, 0].size
    tolerance = 0 if layer.kind == "MaxPool" else 2e-6
    for got, wanted in zip(actual, run_onnx_runtime(layer), strict=True):
        np.testing.assert_allclose(
            got,
            wanted,
            rtol=tolerance,
            atol=tolerance,
            err_msg=f"{layer.op.text} on {x.shape}",
            strict=True,
        )
print(f"{len(layers)} layers agree")
