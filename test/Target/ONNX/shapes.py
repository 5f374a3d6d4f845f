# RUN: %python %s %t.onnx
"""Shapes behind opaque nodes, against ONNX's node tests and ONNX Runtime."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnx_cases
from onnx_models import Model, add_node_test, import_onnx, node_tests, result_types
from pool_tools import element_type

# Outputs that have no rule: statistics, and sizes that depend on a ratio or a crop.
MAY_BE_UNKNOWN = "training_mode", "not_larger", "not_smaller", "crop"


def check(name, imported, expected, may_be_unknown=lambda axis: False):
    shape, element = imported
    if shape is None:
        assert may_be_unknown(None), name
        return
    assert len(shape) == expected.ndim, (name, shape, expected.shape)
    for axis, (size, actual) in enumerate(zip(shape, expected.shape, strict=True)):
        is_excused = size is None and may_be_unknown(axis)
        assert size == actual or is_excused, (name, shape, expected.shape)
    if expected.dtype.isbuiltin == 1 and expected.dtype.kind in "fiu":
        wanted = element_type(expected.dtype)
        assert element == wanted or "quant" in element, (name, element, wanted)


def test_node_tests():
    model, expected = Model(onnx.defs.onnx_opset_version()), []
    for case in node_tests(*onnx_cases.NODE_TEST_MODULES):
        takes_sizes = case.model.graph.node[0].op_type == "ConstantOfShape"
        first = 0 if takes_sizes else 1
        if any(np.asarray(x).dtype.kind in "SU" for x in case.data_sets[0][0]):
            continue
        outputs = add_node_test(model, case, lambda index, _, n=first: index >= n)
        expected += [(case.name, output) for output in outputs]
    assert len(expected) > 300
    types = result_types(import_onnx(model.serialize()))
    for imported, (name, output) in zip(types, expected, strict=True):
        is_excused = any(part in name for part in MAY_BE_UNKNOWN)
        check(name, imported, output, lambda _, answer=is_excused: answer)


def test_exported_graphs():
    for model in onnx_cases.build_by_opset(onnx_cases.SHAPES):
        types = result_types(import_onnx(model.serialize()))
        for info, imported, output in zip(
            model.graph.output, types, model.run(), strict=True
        ):
            check((model.opset, info.name), imported, output, lambda axis: axis == 0)


def test_declarations():
    model, wanted = Model(opset=11), []

    def expect(x, shape, element="f32"):
        model.output(x)
        wanted.append((shape, element))

    def pool(x):
        return model.node("MaxPool", x, **onnx_cases.HALVE)

    def unknown(declared=None, dtype=np.float32):
        x = model.node("custom.Layer", (1, 2, 8, 8))
        if declared is not None:
            model.declare(x, declared, dtype)
        return x

    expect(pool(unknown([1, 5, 6, 4], np.float16)), [1, 5, 3, 2], "f16")
    expect(pool(unknown(["n", 5, -1, 0])), [None, 5, None, None])
    expect(pool(unknown([])), [None] * 4)
    expect(pool(model.node("Relu", unknown())), [None] * 4)
    expect(model.node("GlobalAveragePool", unknown()), [None, None, 1, 1])

    y = model.node("Relu", unknown())
    model.declare(y, [1, 5, 6, 4])
    expect(pool(y), [1, 5, 3, 2])

    # A later pool tells earlier readers of its input the rank.
    x = unknown()
    expect(model.node("ReduceMean", x, axes=[-1], keepdims=0), [None] * 2)
    expect(model.node("GlobalMaxPool", x), [None, None, 1])
    expect(model.node("MaxPool", x, kernel_shape=[2]), [None] * 3)

    # Shape inference before opset 22 keeps a window that starts in the padding.
    window = {"kernel_shape": [2], "strides": [2], "pads": [1, 1], "ceil_mode": 1}
    y = model.node("MaxPool", (1, 1, 5), **window)
    z = model.node("custom.Layer", y)
    model.declare(y, [1, 1, 4])
    model.declare(z, [1, 1, 4])
    expect(y, [1, 1, 3])
    expect(z, [None] * 3)

    # Someone made the input dynamic, and left the declarations as they were.
    y = model.node("Conv", model.input([1, 2, 8, 8], dynamic=[2, 3]), (3, 2, 1, 1))
    model.declare(y, [1, 3, 8, 8])
    expect(pool(y), [1, 3, None, None])

    y = model.node("Reshape", (1, 32), model.input([4], np.int64))
    model.declare(y, [1, 2, 4, 4])
    expect(pool(y), [1, 2, 2, 2])

    text = import_onnx(model.serialize())
    assert result_types(text) == wanted, result_types(text)
    assert "reason" not in text and '"Relu"' not in text


def test_given_shapes():
    model = Model()
    x = model.input([1, 2, 8, 8], dynamic=[0, 2, 3])
    x = model.node("Conv", x, np.ones((3, 2, 1, 1), np.float32), strides=[2, 2])
    path = Path(sys.argv[1])
    path.write_bytes(model.output(model.node("GlobalMaxPool", x)).serialize())
    command = ["pool-run", path, "--engine", "reference", "--shape"]
    assert b"2x3x10x7xf32" in subprocess.check_output([*command, "2x2x20x13"])
    wrong = subprocess.run([*command, "2x5x20x13"], capture_output=True)
    assert b"input 't1' cannot have the shape [2, 5, 20, 13]" in wrong.stderr


test_node_tests()
test_exported_graphs()
test_declarations()
test_given_shapes()
