# RUN: %python %s
"""Layers from public bug reports against other implementations, on every engine."""

import numpy as np
import tflite_models
from numpy.lib.stride_tricks import sliding_window_view
from pool_tools import ENGINES, Op, element_type, run_ops

rng = np.random.default_rng(0)
CASES = []


def case(name, text, x, shape, expected, indices=None, **fields):
    results = [np.asarray(expected, x.dtype).reshape(shape)]
    if indices is not None:
        results.append(np.reshape(indices, shape))
    CASES.append((name, Op(f"pool.{text}", x, **fields), results))


def random_case(name, text, x, shape, size, stride, pads, **fields):
    """Gets the values from NumPy, given the padding that the windows come to."""
    first = 2 if "channels_first" in text else 1
    axes = tuple(range(first, first + x.ndim - 2))
    amounts = [pads if axis in axes else (0, 0) for axis in range(x.ndim)]
    padded = np.pad(x.astype(np.float64), amounts, constant_values=np.nan)
    windows = sliding_window_view(padded, [size] * len(axes), axes)
    steps = [slice(0, None, stride if axis in axes else 1) for axis in range(x.ndim)]
    reduce = np.nanmax if text.startswith("max") else np.nanmean
    expected = reduce(windows[tuple(steps)], tuple(range(-len(axes), 0)))
    assert expected.shape == shape, name
    case(name, text, x, shape, expected, **fields)


def normal(*shape):
    return rng.standard_normal(shape, np.float32)


def counting(*shape, start=0):
    return np.arange(start, start + np.prod(shape), dtype=np.float32).reshape(shape)


def window(rank, size, stride, padding="valid", ceil=False):
    if not isinstance(padding, str):
        padding = [list(padding)] * rank
    return (
        f"window<size = {[size] * rank}, strides = {[stride] * rank}, "
        f"padding = {padding}{', ceil_mode' * ceil}>"
    )


def litert_mean(x, quant, axes):
    model = tflite_models.Model()
    codes = model.input(x.shape, x.dtype, quant)
    model.output(model.reduce("MEAN", codes, axes, keep_dims=True))
    return tflite_models.run(model.serialize(), x)[0]


# fmt: off
FIRST = "channels_first"
COUNTED = "channels_first count_include_pad"

random_case("3-D ceil mode drops a window",
            f"max %x {window(3, 3, 3, (1, 1), True)} {FIRST}",
            normal(1, 2, 3, 6, 5), (1, 2, 2, 3, 2), 3, 3, (1, 2))
random_case("2-D ceil mode drops a window",
            f"avg %x {window(2, 2, 2, (1, 1), True)} {FIRST}",
            normal(1, 3, 7, 7), (1, 3, 4, 4), 2, 2, (1, 0))
random_case("1-D ceil mode drops a window",
            f"max %x {window(1, 2, 2, (1, 1), True)} {FIRST}",
            -1 - abs(normal(1, 3, 7)), (1, 3, 4), 2, 2, (1, 0))

for opset in (18, 19):
    case(f"the overhang is not counted, as reported at opset {opset}",
         f"avg %x {window(2, 3, 2, (1, 1), True)} {COUNTED}",
         counting(1, 1, 4, 4, start=1), (1, 1, 3, 3),
         [14 / 9, 30 / 9, 2, 57 / 9, 11, 6, 4.5, 7.5, 4])
case("an overhang without padding", f"avg %x {window(2, 2, 2, ceil=True)} {COUNTED}",
     counting(1, 1, 3, 3), (1, 1, 2, 2), [2, 3.5, 6.5, 8])
case("SAME padding is counted",
     f"avg %x window<size = [5, 1], padding = same_lower> {COUNTED}",
     counting(1, 1, 6, 2), (1, 1, 6, 2),
     [1.2, 1.8, 2.4, 3.2, 4, 5, 6, 7, 5.6, 6.4, 4.8, 5.4])
case("uneven padding is counted", f"avg %x {window(2, 2, 1, (0, 1))} {COUNTED}",
     np.ones((1, 1, 2, 2), np.float32), (1, 1, 2, 2), [1, 0.5, 0.5, 0.25])

case("padding larger than the window", f"avg %x {window(1, 2, 2, (2, 3))} {COUNTED}",
     counting(1, 1, 5, start=1), (1, 1, 5), [0, 1.5, 3.5, 2.5, 0])
random_case("a 1x1 window with a stride", f"max %x {window(2, 1, 2)} ignore_nan",
            normal(1, 4, 4, 3), (1, 2, 2, 3), 1, 2, (0, 0))
random_case("a stride larger than the window", f"avg %x {window(2, 2, 3, 'same')}",
            normal(1, 7, 7, 3), (1, 3, 3, 3), 2, 3, (0, 1))
random_case("a stride leaves a remainder", f"max %x {window(2, 2, 2)} ignore_nan",
            normal(1, 60, 59, 5), (1, 30, 29, 5), 2, 2, (0, 0))
random_case("dynamic sizes", f"max %x {window(2, 3, 2, (1, 1))} {FIRST}",
            normal(1, 64, 9, 12), (1, 64, 5, 6), 3, 2, (1, 1), dynamic_axes=(0, 2, 3))
random_case("padding only at the end", f"avg %x {window(2, 2, 1, (0, 1))} {FIRST}",
            normal(1, 1, 4, 4), (1, 1, 4, 4), 2, 1, (0, 1))

case("ties round away from zero", f"avg %x {window(2, 2, 2)}",
     np.int8([1, -1, 1, -1, 0, 0, 0, 0]).reshape(1, 2, 2, 2), (1, 1, 1, 2), [1, -1],
     element=element_type(np.int8, (1, 0)))
case("an i16 sum", f"avg %x {window(2, 17, 1)}",
     np.full((1, 17, 17, 1), 32767, np.int16), (1, 1, 1, 1), [32767],
     element=element_type(np.int16, (1, 0)))
pixels, quant = tflite_models.random_values(rng, (1, 3, 3, 3), np.int8), (9 / 255, -128)
case("a quantized mean over channels", "mean %x axes = [3] keep_dims",
     pixels, (1, 3, 3, 1), litert_mean(pixels, quant, [3]),
     element=element_type(np.int8, quant))
case("an f16 sum", f"adaptive_avg %x output_size = [1, 1] {FIRST}",
     np.ones((1, 1, 64, 64), np.float16), (1, 1, 1, 1), [1])
random_case("padding never wins", f"max %x {window(2, 3, 2, (1, 1))} {FIRST}",
            -1 - abs(normal(1, 3, 5, 5)), (1, 3, 3, 3), 3, 2, (1, 1))

case("L2 is a root mean square", f"l2 %x {window(2, 2, 2)}",
     np.float32([3, 4, 0, 0]).reshape(1, 2, 2, 1), (1, 1, 1, 1), [2.5])
case("Lp is a norm", f"lp %x p = 2.0 {window(2, 2, 2)} {FIRST}",
     np.float32([3, 4, 0, 0]).reshape(1, 1, 2, 2), (1, 1, 1, 1), [5])
case("L2 does not count padding", f"l2 %x {window(2, 2, 2, 'same')}",
     np.full((1, 3, 3, 1), 2, np.float32), (1, 2, 2, 1), [2] * 4)

# An index counts within its plane, so column-major ones come from transposed planes.
planes = counting(2, 3, 2, 4)
case("row-major indices", f"max_with_indices %x {window(2, 2, 2)} {FIRST}",
     planes, (2, 3, 1, 2), planes[..., 1, 1::2], indices=[5, 7] * 6)
case("column-major indices", f"max_with_indices %x {window(2, 2, 2)} {FIRST}",
     planes.swapaxes(2, 3), (2, 3, 2, 1), planes[..., 1, 1::2], indices=[3, 7] * 6)
# fmt: on

assert len(CASES) == 24
for engine in ENGINES:
    results = run_ops([op for _, op, _ in CASES], engine)
    for (name, op, expected), actual in zip(CASES, results, strict=True):
        rounds = op.x.dtype == np.float32 and not op.text.startswith("pool.max")
        for got, wanted in zip(actual, expected, strict=True):
            np.testing.assert_allclose(
                got,
                wanted,
                rtol=1e-6 * rounds,
                atol=1e-6 * rounds,
                err_msg=f"{name}, on {engine}",
                strict=True,
            )
