"""Small ONNX graphs, for tests and as seeds for the fuzzer.

A case is (opset, build), where `build` adds nodes to a Model and returns outputs.
"""

import numpy as np
from onnx import TensorProto, helper
from onnx_models import Model

END = 2**63 - 1
IMAGE = (2, 4, 7, 6)
HALVE = {"kernel_shape": [2, 2], "strides": [2, 2]}
UNSIGNED = (0.05, np.uint8(120))
SIGNED = (0.04, np.int8(-3))


# The modules of the onnx package whose node tests exercise a shape rule.
NODE_TEST_MODULES = """add argmax batch_normalization concat constantofshape conv
convinteger
convtranspose deformconv depthtospace dequantizelinear dynamicquantizelinear equal
expand flatten gather gatherelements gemm gridsample gru lstm matmul matmulinteger pad
pow qlinearconv qlinearmatmul quantizelinear reducel2 reducemax reducesum reshape resize
rnn roialign shape size slice spacetodepth split squeeze tile topk transpose unsqueeze
upsample where""".split()  # noqa: SIM905


def build(cases):
    """Returns one model that holds all `cases`, which share their opset."""
    model = Model(cases[0][0])
    for _, add in cases:
        outputs = add(model)
        model.output(*([outputs] if isinstance(outputs, str) else outputs))
    return model


def build_by_opset(cases):
    opsets = sorted({opset for opset, _ in cases})
    return [build([case for case in cases if case[0] == each]) for each in opsets]


def chain(opset, *steps, shape=IMAGE, dtype=np.float32, dynamic=()):
    """Each step is a kind, or a tuple of a kind, further inputs and attributes."""

    def add(model):
        x = model.input(shape, dtype, dynamic)
        for step in steps:
            kind, *rest = [step] if isinstance(step, str) else step
            attributes = rest.pop() if rest and isinstance(rest[-1], dict) else {}
            x = model.node(kind, x, *rest, **attributes)
        return x

    return opset, add


def size_of(model, x, axis):
    size = model.node("Gather", model.node("Shape", x), axis)
    return model.node("Unsqueeze", size, [0])


def channel_shuffle(model):
    """ShuffleNet's, as PyTorch exports it for a dynamic batch."""
    x = model.input(IMAGE, dynamic=[0])
    n, c, h, w = (size_of(model, x, axis) for axis in range(4))
    grouped = model.node("Concat", n, [2], model.node("Div", c, [2]), h, w, axis=0)
    x = model.node("Transpose", model.node("Reshape", x, grouped), perm=[0, 2, 1, 3, 4])
    return model.node("Reshape", x, model.node("Concat", n, [-1], h, w, axis=0))


def chunk(model):
    """PyTorch's x.chunk(2, 1)[1]."""
    x = model.input(IMAGE, dynamic=[0])
    half = model.node("Div", model.node("Add", size_of(model, x, 1), [1]), [2])
    return model.node("Slice", x, half, model.node("Mul", half, [2]), [1])


def interpolate(model):
    """PyTorch's interpolate(x, scale_factor=1.5), with sizes worked out in floats."""
    x = model.input(IMAGE)
    shape = model.node("Shape", x)
    sizes = model.node("Cast", model.node("Slice", shape, [2], [END]), to=1)
    sizes = model.node("Cast", model.node("Floor", model.node("Mul", sizes, 1.5)), to=7)
    sizes = model.node("Concat", model.node("Slice", shape, [0], [2]), sizes, axis=0)
    return model.node("Resize", x, "", "", sizes)


def expand(model):
    """PyTorch's x.expand(-1, -1, 3, 5)."""
    one = helper.make_tensor("", TensorProto.INT64, [1], [1])
    sizes = model.constant([-1, -1, 3, 5])
    ones = model.node("ConstantOfShape", model.node("Shape", sizes), value=one)
    kept = model.node("Equal", sizes, model.node("Mul", ones, -1))
    return model.node("Expand", (2, 4, 1, 1), model.node("Where", kept, ones, sizes))


def computed_pad(model):
    """PyTorch's F.pad(x, (1, 2, 0, 3)), whose amounts are reordered by the graph."""
    zero = helper.make_tensor("", TensorProto.INT64, [1], [0])
    rest = model.node("ConstantOfShape", [4], value=zero)
    pads = model.node(
        "Concat", model.node("Constant", value_ints=[1, 2, 0, 3]), rest, axis=0
    )
    pads = model.node(
        "Slice", model.node("Reshape", pads, [-1, 2]), [-1], [-END], [0], [-1]
    )
    pads = model.node("Reshape", model.node("Transpose", pads, perm=[1, 0]), [-1])
    x = model.node("Pad", IMAGE, model.node("Cast", pads, to=7))
    return model.node("AveragePool", x, **HALVE)


def quantized_concat(model):
    a, b = (model.input(IMAGE, np.uint8) for _ in range(2))
    return model.node(
        "com.microsoft.QLinearConcat", *UNSIGNED, a, *UNSIGNED, b, *UNSIGNED, axis=1
    )


def dynamically_quantized(model):
    """A convolution as ONNX Runtime's quantize_dynamic leaves it."""
    x, scale, zero = model.node("DynamicQuantizeLinear", IMAGE, outputs=3)
    sums = model.node("ConvInteger", x, WEIGHTS.astype(np.uint8), zero)
    scale = model.node("Mul", scale, 0.5)
    return model.node("Mul", model.node("Cast", sums, to=1), scale)


def repeated_initializer(model):
    amounts = model.constant([0] * 8)
    model.constant([0, 0, 1, 2, 0, 0, 2, 0])
    model.graph.initializer[-1].name = amounts
    return model.node("MaxPool", model.node("Pad", IMAGE, amounts), **HALVE)


def unpool(shape=(2, 3, 6, 4), dynamic=(), to_shape=False, **window):
    def add(model):
        x = model.input(shape, dynamic=dynamic)
        y, indices = model.node("MaxPool", x, outputs=2, **window)
        sizes = [model.node("Shape", x)] if to_shape else []
        return model.node("MaxUnpool", y, indices, *sizes, **window)

    return 19, add


def unpool_across_planes(model):
    indices = model.input(np.array([[[7, 4], [0, 2]]]))
    return model.node("MaxUnpool", (1, 2, 2), indices, kernel_shape=[2], strides=[2])


def squared_l2(model):
    x = model.input(IMAGE, dynamic=[0, 2])
    mean = model.node("AveragePool", model.node("Mul", x, x), **HALVE)
    return model.node("Sqrt", mean)


def torch_lp(model):
    mean = model.node("AveragePool", model.node("Pow", IMAGE, 2.0), **HALVE)
    magnitude = model.node("Relu", model.node("Abs", mean))
    signed = model.node("Mul", model.node("Sign", mean), magnitude)
    return model.node("Pow", model.node("Mul", signed, 4.0), 0.5)


def mixed_pool(model):
    """Two branches whose dynamic sizes must be seen to agree."""
    x = model.input(IMAGE, dynamic=[0, 2, 3])
    high = model.node("MaxPool", x, kernel_shape=[3, 3], pads=[1] * 4)
    mean = model.node("AveragePool", x, kernel_shape=[5, 3], auto_pad="SAME_UPPER")
    return model.node("Sum", high, model.node("Sub", 1.0, mean), x)


def unsorted(model):
    first = len(model.graph.node)
    y = model.node("Neg", model.node("MaxPool", model.node("Abs", IMAGE), **HALVE))
    nodes = [model.graph.node.pop() for _ in model.graph.node[first:]]
    model.graph.node.extend(nodes)
    return y


WEIGHTS = np.ones((6, 4, 3, 2), np.float32)
CODES = (*UNSIGNED, WEIGHTS.astype(np.uint8), *UNSIGNED, *UNSIGNED)
UP = [1.0, 1.0, 2.0, 1.5]

# Graphs with opaque nodes, whose sizes but for the batch can all be known.
SHAPES = [
    chain(7, ("Upsample", {"scales": UP})),
    chain(7, ("Slice", {"starts": [1, -3], "ends": [3, END], "axes": [1, 3]})),
    chain(7, ("Unsqueeze", {"axes": [0, 3]}), ("Squeeze", {"axes": [0]})),
    chain(7, ("Split", {"axis": 2, "split": [2, 5], "outputs": 2})),
    chain(7, ("ReduceSum", {"axes": [1], "keepdims": 0})),
    chain(7, ("TopK", {"k": 2, "axis": 2, "outputs": 2})),
    chain(9, ("Upsample", UP)),
    chain(10, ("Resize", [1.0, 1.0, 0.7, 0.5]), shape=(1, 1, 10, 7)),
    chain(11, ("Resize", np.float32([]), UP)),
    chain(11, ("Resize", np.float32([]), np.float32([]), [2, 4, 3, 9])),
    chain(19, ("Conv", WEIGHTS, {"dilations": [2, 1], "strides": [1, 2]}), dynamic=[0]),
    chain(19, ("Conv", WEIGHTS, {"auto_pad": "SAME_LOWER", "strides": [2, 4]})),
    chain(19, ("ConvTranspose", (4, 3, 3, 3), {"group": 2, "strides": [2, 3]})),
    chain(19, ("Reshape", [0, -1, 3, 2]), dynamic=[0]),
    chain(19, ("Reshape", [-1, 8, 21]), dynamic=[0]),
    chain(19, "Flatten", ("Gemm", (5, 168), {"transB": 1}), dynamic=[0]),
    chain(19, ("Pad", [0, 0, -1, 2, 0, 0, 1, -3])),
    chain(19, ("MaxRoiPool", np.zeros((3, 5), np.float32), {"pooled_shape": [2, 3]})),
    chain(19, ("com.microsoft.FusedConv", WEIGHTS, {"activation": "Relu"})),
    chain(19, ("QLinearConv", *CODES), dtype=np.uint8),
    chain(
        19, ("com.microsoft.QLinearAveragePool", *UNSIGNED * 2, HALVE), dtype=np.uint8
    ),
    chain(
        19,
        ("com.microsoft.QLinearGlobalAveragePool", *UNSIGNED * 2, {"channels_last": 1}),
        ("com.microsoft.QLinearAdd", *UNSIGNED, np.uint8([[1], [2]]), *UNSIGNED * 2),
        dtype=np.uint8,
    ),
    (19, quantized_concat),
    (19, dynamically_quantized),
    (19, channel_shuffle),
    (19, chunk),
    (19, interpolate),
    (19, expand),
]

MAX, AVERAGE = ("MaxPool", HALVE), ("AveragePool", HALVE)
INDEXED = {**HALVE, "pads": [1, 0, 0, 1], "outputs": 2}
CUBE = {"kernel_shape": [2, 2, 3], "outputs": 2, "storage_order": 1}
TO_LAST, TO_FIRST = ({"perm": perm} for perm in ([0, 2, 3, 1], [0, 3, 1, 2]))

# Graphs in which every node can be computed.
VALUES = [
    chain(7, ("Pad", {"pads": [0, 0, 1, 0, 0, 0, 2, 1], "value": -1.5}), MAX),
    chain(7, AVERAGE, ("Clip", {"min": 0.0, "max": 1.0}), "Dropout"),
    chain(7, ("ReduceMean", {"axes": [2, 3], "keepdims": 0})),
    chain(7, ("ReduceMax", {"axes": [-1, -2]})),
    chain(7, ("GlobalLpPool", {"p": 3})),
    chain(7, ("GlobalLpPool", {"p": 3}), dynamic=[2, 3]),
    chain(11, MAX, ("Clip", "", 2.0), "Tanh"),
    chain(11, ("MaxPool", {**HALVE, "auto_pad": "VALID", "ceil_mode": 1})),
    chain(
        11,
        ("Unsqueeze", {"axes": [2]}),
        ("MaxPool", {"kernel_shape": [1, 2]}),
        ("Squeeze", {"axes": [2]}),
        shape=(2, 3, 5),
        dynamic=[0, 2],
    ),
    chain(19, ("MaxPool", INDEXED)),
    chain(19, ("MaxPool", INDEXED), dynamic=[0, 1, 2, 3]),
    chain(19, ("MaxPool", CUBE), shape=(2, 2, 3, 4, 5), dynamic=[3]),
    chain(
        19, ("Pad", [1, 2], np.int8(-7), [-1]), MAX, ("Clip", np.int8(0)), dtype=np.int8
    ),
    chain(19, "GlobalAveragePool", "Flatten", dynamic=[0, 2, 3]),
    chain(19, "GlobalMaxPool", ("Cast", {"to": 10}), ("Cast", {"to": 11})),
    chain(19, "ReduceMean"),
    chain(19, ("ReduceMean", {"noop_with_empty_axes": 1}), MAX),
    chain(19, ("ReduceMean", [1, -1]), dtype=np.int32),
    chain(19, ("ReduceMax", [1, 2], {"keepdims": 0}), dynamic=[0, 1, 2]),
    chain(19, ("ReduceMax", [1]), dynamic=[2]),
    chain(19, ("ReduceMax", [3], {"keepdims": 0}), dynamic=[3]),
    chain(19, ("Pow", np.int64(2)), AVERAGE, ("Pow", [[0.5]]), ("Min", 2.0, 2.5)),
    chain(
        19,
        ("Div", 3.0),
        "Sign",
        AVERAGE,
        ("Max", np.ones((2, 4, 3, 3), np.float32) / 4),
    ),
    chain(19, ("Transpose", TO_FIRST), MAX, ("Transpose", TO_LAST), dynamic=[0, 1]),
    chain(
        19,
        ("DequantizeLinear", *SIGNED),
        MAX,
        ("QuantizeLinear", *SIGNED),
        dtype=np.int8,
    ),
    chain(
        19,
        ("QuantizeLinear", 0.03),
        ("Pad", [1, 1], np.uint8(200), [2]),
        MAX,
        ("DequantizeLinear", *UNSIGNED),
    ),
    chain(19, MAX, ("DequantizeLinear", *UNSIGNED), dtype=np.uint8),
    chain(19, MAX, ("DequantizeLinear", *SIGNED), dtype=np.int8),
    chain(
        19,
        ("QuantizeLinear", 1.0, np.int8(0)),
        ("MaxPool", {"kernel_shape": [1]}),
        shape=np.float32([[[0.5, 1.5, 2.5, -0.5, -1.5, 300]]]),
    ),
    unpool(**HALVE),
    unpool(dynamic=[0, 2, 3], **HALVE),
    unpool((2, 3, 7, 5), to_shape=True, **HALVE),
    unpool((2, 3, 7, 5), dynamic=[0], to_shape=True, **HALVE),
    unpool((2, 2, 7), dynamic=[2], kernel_shape=[3], strides=[2], pads=[1, 1]),
    (19, unpool_across_planes),
    (19, computed_pad),
    (19, squared_l2),
    (19, torch_lp),
    (19, mixed_pool),
    (19, unsorted),
    (19, repeated_initializer),
]
