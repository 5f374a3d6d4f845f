# RUN: %python %s %S/Inputs/neighbours.mlir %source_dir/examples/l2-chain.mlir
"""Functions that no importer made export to models that LiteRT runs."""

import sys
from pathlib import Path

import numpy as np
import pool_tools
import tflite_checks as check
import tflite_models as tfl

neighbours, example = (Path(each).read_text() for each in sys.argv[1:])

# Quarters are ties when they are quantized.
x = np.arange(-6, 6, 0.25, np.float32).reshape(2, 4, 6)
model = check.export(neighbours)
results = tfl.run(model, x, x)
codes = np.int8(np.rint(2 * x) + 3)
narrow = np.int8(np.clip(np.trunc(2 * x + np.copysign(0.5, x)) + 3, -5, 20))
relu = np.maximum(3 * x, 0)
pooled = np.stack([x[..., at : at + 3].mean(-1) for at in (0, 2, 4)], -1)
expected = [x, 3 * x, relu, 0 * x, (2 - x) / 2, codes, narrow, codes, x[:, 1, 1::3]]
expected += [np.hstack([x, relu]).reshape(2, 48), pooled, x, np.float32([1, 2])]
expected += [np.clip(3 * x, 0, 6)]
for index, pair in enumerate(zip(results, expected, strict=True)):
    check.assert_close(*pair, f"result {index}")
signature = tfl.load(model).get_signature_list()["serving_default"]
assert sorted(signature["inputs"]) == ["input_1", "x"]
assert len(signature["outputs"]) == 14

model = check.export(example)
assert tfl.operator_names(model) == ["SQUARE", "AVERAGE_POOL_2D", "SQRT"]
assert check.export("\ufeff" + example.replace("\n", "\r\n")) == model
assert check.format_of(check.export(example, "circle")) == "circle"


def get_operators(text, shape=(1, 8, 8, 4)):
    op = pool_tools.Op(text, np.zeros(shape, np.float32))
    return tfl.operator_names(check.export(pool_tools.function_of([op])))


# No sequence is longer than it has to be.
window = "%x window<size = [3, 3], strides = [2, 2], padding = {}>".format
assert get_operators(f"pool.avg {window([[0, 1]] * 2)} clamp<0.0, 6.0>") == [
    "AVERAGE_POOL_2D"
]
assert get_operators(f"pool.max {window([[1, 1]] * 2)}") == ["PADV2", "MAX_POOL_2D"]
assert get_operators(f"pool.l2 {window('same')} count_include_pad clamp<0.0, 1.0>") == [
    "PAD",
    "L2_POOL_2D",
    "RELU_0_TO_1",
]
assert get_operators("pool.max %x window<size = [2]> channels_first", (1, 4, 8)) == [
    "TRANSPOSE",
    "RESHAPE",
    "MAX_POOL_2D",
    "RESHAPE",
    "TRANSPOSE",
]
