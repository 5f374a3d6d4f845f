# RUN: %python %s
"""Random TFLite layers equal LiteRT's reference kernels, on every engine.

litert.py [SEED [REPEATS]]
"""

import sys

import numpy as np
import tflite_models
from pool_tools import ENGINES, run

SEED = int(sys.argv[1]) if len(sys.argv) > 1 else 0
REPEATS = int(sys.argv[2]) if len(sys.argv) > 2 else 1
ACTIVATIONS = ["NONE", "RELU", "RELU_N1_TO_1", "RELU6", "TANH", "SIGN_BIT"]
QUANTIZED = [np.int8, np.uint8, np.int16]
TYPES = {
    "AVERAGE_POOL_2D": [np.float32, *QUANTIZED],
    "MAX_POOL_2D": [np.float32, *QUANTIZED],
    "L2_POOL_2D": [np.float32],
    "MEAN": [np.float32, np.int32, *QUANTIZED],
}
rng = np.random.default_rng(SEED)


def draw_quantization(dtype):
    """LiteRT takes any zero point for 8 bits, and only 0 for 16."""
    if dtype not in QUANTIZED:
        return None
    limits = np.iinfo(dtype)
    scale = np.float32(2 ** rng.uniform(2, 6) / (limits.max - limits.min))
    if dtype == np.int16:
        return scale, 0
    anywhere = rng.integers(limits.min, limits.max)
    return scale, rng.choice([limits.min, limits.max, anywhere, anywhere])


def add_pool(model, op, dtype, activation):
    shape = [rng.integers(1, 3), *rng.integers(1, 14, 2), rng.choice([1, 3, 8, 17])]
    padding = rng.choice(["SAME", "VALID"])
    size = [rng.integers(1, 7 if padding == "SAME" else n + 1) for n in shape[1:3]]
    strides = rng.integers(1, 4, 2)
    quant = draw_quantization(dtype)
    x = model.input(shape, dtype, quant)
    model.output(model.pool(op, x, size, strides, padding, activation))
    return shape, f"{size} / {strides} {padding} {activation} {quant}"


def add_mean(model, dtype, variant):
    shape = list(rng.integers(1, 10, 4 if variant % 2 else rng.integers(1, 5)))
    rank = len(shape)
    axes = [1, 2] if variant % 2 else rng.integers(-rank, rank, rng.integers(1, 4))
    quant = draw_quantization(dtype)
    result = draw_quantization(dtype) if variant > 1 else quant
    x = model.input(shape, dtype, quant)
    keep_dims = bool(rng.integers(2))
    model.output(model.reduce("MEAN", x, axes, keep_dims, quant=result))
    return shape, f"axes {axes} {quant} to {result}"


def check(op):
    """Puts layers of every type and activation side by side in one model."""
    model, inputs, names = tflite_models.Model(), [], []
    for dtype in TYPES[op]:
        for variant, activation in enumerate(ACTIVATIONS):
            shape, settings = (
                add_mean(model, dtype, variant)
                if op == "MEAN"
                else add_pool(model, op, dtype, activation)
            )
            inputs.append(tflite_models.random_values(rng, shape, dtype))
            names.append(f"{op} of {np.dtype(dtype)} {inputs[-1].shape}, {settings}")
    data = model.serialize()
    expected = tflite_models.run(data, *inputs)
    for engine in ENGINES:
        actual = run(
            data, *inputs, engine=engine, outputs=len(inputs), suffix=".tflite"
        )
        for name, got, wanted in zip(names, actual, expected, strict=True):
            rounds = wanted.dtype == np.float32 and op != "MAX_POOL_2D"
            np.testing.assert_allclose(
                got,
                wanted,
                rtol=2e-6 * rounds,
                atol=4e-6 * rounds,
                err_msg=f"{name}, on {engine}",
                strict=True,
            )
    return len(names)


total = sum(check(op) for _ in range(REPEATS) for op in TYPES)
print(f"{total} layers equal LiteRT's on {', '.join(ENGINES)}")
