"""Evaluates a NeuralNetwork .mlmodel as Apple's layer descriptions define it.

coremltools parses the file, so every field is read by Apple's own name for it.
The evaluator also asserts the rules that Apple's validator states for each layer.
"""

import math

import numpy as np
from coremltools.proto import FeatureTypes_pb2, Model_pb2, NeuralNetwork_pb2
from google.protobuf.unknown_fields import UnknownFieldSet

Array = FeatureTypes_pb2.ArrayFeatureType
DTYPES = {Array.FLOAT32: np.float32, Array.FLOAT16: np.float16}


def assert_no_unknown_field(message):
    assert len(UnknownFieldSet(message)) == 0, message
    for field, value in message.ListFields():
        if field.message_type:
            for each in value if field.is_repeated else [value]:
                assert_no_unknown_field(each)


def parse(data):
    model = Model_pb2.Model.FromString(data)
    assert_no_unknown_field(model)
    return model


def enum_name(message, field):
    values = message.DESCRIPTOR.fields_by_name[field].enum_type.values_by_number
    return values[getattr(message, field)].name


def same_padding(sizes, kernel, strides, is_top_heavy=False):
    for size, k, s in zip(sizes, kernel, strides, strict=True):
        total = max(0, (math.ceil(size / s) - 1) * s + k - size)
        yield (total - total // 2, total // 2)[:: 1 if is_top_heavy else -1]


def slide(x, kind, kernel, strides, pads, excludes_padding):
    rank, pads = len(kernel), list(pads)
    assert all(max(pad) < k for pad, k in zip(pads, kernel, strict=True))
    counts = [
        (size + sum(pad) - k) // s + 1
        for size, pad, k, s in zip(x.shape[-rank:], pads, kernel, strides, strict=True)
    ]
    assert min(counts) > 0
    result = np.empty([*x.shape[:-rank], *counts])
    for position in np.ndindex(*counts):
        window = (
            slice(max(o * s - pad[0], 0), o * s - pad[0] + k)
            for o, s, pad, k in zip(position, strides, pads, kernel, strict=True)
        )
        taps = x[(..., *window)].reshape(*x.shape[:-rank], -1)
        if kind == "MAX":
            value = taps.max(-1)
        elif kind == "L2":
            value = np.sqrt((taps**2).sum(-1))
        else:
            divisor = taps.shape[-1] if excludes_padding else math.prod(kernel)
            value = taps.sum(-1) / divisor
        result[(..., *position)] = value
    return result


def pooling(p, x):
    assert x.ndim >= 4
    kernel, strides = p.kernelSize or [3, 3], p.stride or [1, 1]
    padding = p.WhichOneof("PoolingPaddingType")
    assert padding in ("valid", "same")
    if p.globalPooling:
        kernel, strides, pads = x.shape[-2:], [1, 1], [(0, 0)] * 2
    elif padding == "same":
        is_top_heavy = enum_name(p.same, "asymmetryMode") == "TOP_LEFT_HEAVY"
        pads = same_padding(x.shape[-2:], kernel, strides, is_top_heavy)
    else:
        borders = p.valid.paddingAmounts.borderAmounts
        pads = [(b.startEdgeSize, b.endEdgeSize) for b in borders] or [(0, 0)] * 2
    assert len(kernel) == 2
    kind = enum_name(p, "type")
    return slide(x, kind, kernel, strides, pads, p.avgPoolExcludePadding)


def pooling3d(p, x):
    assert x.ndim == 5
    kernel = p.kernelDepth, p.kernelHeight, p.kernelWidth
    strides = p.strideDepth, p.strideHeight, p.strideWidth
    pads = [
        (p.customPaddingFront, p.customPaddingBack),
        (p.customPaddingTop, p.customPaddingBottom),
        (p.customPaddingLeft, p.customPaddingRight),
    ]
    assert enum_name(p, "paddingType") == "CUSTOM" or not np.any(pads)
    if enum_name(p, "paddingType") == "SAME":
        pads = same_padding(x.shape[-3:], kernel, strides)
    return slide(x, enum_name(p, "type"), kernel, strides, pads, p.countExcludePadding)


def activation(p, x):
    return {
        "linear": lambda: p.linear.alpha * x + p.linear.beta,
        "ReLU": lambda: np.maximum(x, 0),
        "tanh": lambda: np.tanh(x),
    }[p.WhichOneof("NonlinearityType")]()


def unary(p, x):
    function = {
        "SQRT": np.sqrt,
        "POWER": lambda value: value**p.alpha,
        "EXP": np.exp,
        "ABS": np.abs,
    }[enum_name(p, "type")]
    return function((p.scale or 1) * x + p.shift)


def reduce(function):
    return lambda p, x: function(x, tuple(p.axes), keepdims=p.keepDims)


LAYERS = {
    "pooling": pooling,
    "pooling3d": pooling3d,
    "activation": activation,
    "unary": unary,
    "clip": lambda p, x: np.clip(x, p.minVal, p.maxVal),
    "transpose": lambda p, x: x.transpose(p.axes),
    "squeeze": lambda p, x: x.squeeze(tuple(p.axes)),
    "expandDims": lambda p, x: np.expand_dims(x, tuple(p.axes)),
    "reshapeStatic": lambda p, x: x.reshape(p.targetShape),
    "loadConstantND": lambda p: np.reshape(p.data.floatValue, p.shape),
    "constantPad": lambda p, x: np.pad(
        x, np.int64(p.padAmounts).reshape(x.ndim, 2), constant_values=p.value
    ),
    "reduceMean": reduce(np.mean),
    "reduceMax": reduce(np.max),
    "addBroadcastable": lambda _, a, b: a + b,
    "subtractBroadcastable": lambda _, a, b: a - b,
    "multiplyBroadcastable": lambda _, a, b: a * b,
    "divideBroadcastable": lambda _, a, b: a / b,
    "powBroadcastable": lambda _, a, b: a**b,
    "maxBroadcastable": lambda _, a, b: np.maximum(a, b),
    "minBroadcastable": lambda _, a, b: np.minimum(a, b),
}


def check_feature(model, feature, shape):
    array = feature.type.multiArrayType
    assert array.dataType == Array.FLOAT32 or model.specificationVersion >= 7
    if array.HasField("shapeRange"):
        for size, bounds in zip(shape, array.shapeRange.sizeRanges, strict=True):
            assert size >= bounds.lowerBound
            assert bounds.upperBound < 0 or size <= bounds.upperBound
    elif array.shape:
        assert tuple(array.shape) == shape, (feature, shape)


def kinds(model):
    return [layer.WhichOneof("layer") for layer in model.neuralNetwork.layers]


def evaluate(model, *inputs):
    network = model.neuralNetwork
    assert network.arrayInputShapeMapping == NeuralNetwork_pb2.EXACT_ARRAY_MAPPING
    assert model.specificationVersion >= (5 if "pooling3d" in kinds(model) else 4)
    assert len({layer.name for layer in network.layers}) == len(network.layers) > 0
    blobs = {}
    for feature, x in zip(model.description.input, inputs, strict=True):
        assert feature.name not in blobs and feature.type.multiArrayType.shape
        check_feature(model, feature, x.shape)
        blobs[feature.name] = x.astype(np.float64)
    for layer, kind in zip(network.layers, kinds(model), strict=True):
        (name,) = layer.output
        assert name not in blobs, name
        operands = [blobs[each] for each in layer.input]
        blobs[name] = LAYERS[kind](getattr(layer, kind), *operands)
        assert 1 <= blobs[name].ndim <= 5
    results = []
    for feature in model.description.output:
        assert any(feature.name in layer.output for layer in network.layers)
        result = blobs.pop(feature.name)
        check_feature(model, feature, result.shape)
        results.append(result.astype(DTYPES[feature.type.multiArrayType.dataType]))
    return results
