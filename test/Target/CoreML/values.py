# RUN: %python %s
"""Exported networks, read by Apple's schema, compute what the interpreter does."""

import random
import subprocess

import numpy as np
import pool_tools
from coreml_evaluator import evaluate, kinds, parse
from pool_tools import Op

choices = random.Random(5)
numbers = np.random.default_rng(5)


def sample(*shape, dtype=np.float32):
    return numbers.uniform(-4, 4, shape).astype(dtype)


def export(text):
    command = ["pool-translate", "--export-coreml"]
    return parse(subprocess.check_output(command, input=text.encode()))


def check(text, inputs, labels, tolerance=1e-5):
    model = export(text)
    expected = pool_tools.run(text, *inputs, engine="reference", outputs=len(labels))
    for label, result, wanted in zip(
        labels, evaluate(model, *inputs), expected, strict=True
    ):
        np.testing.assert_allclose(
            result, wanted, tolerance, tolerance, err_msg=str(label), strict=True
        )
    return model


def check_ops(ops, **options):
    return check(pool_tools.function_of(ops), [op.x for op in ops], ops, **options)


def random_pool():
    rank = choices.randint(1, 3)
    kind = choices.choice(["avg", "l2", "max", "min", "sum", "lp"])
    is_dynamic, is_first, counts = (choices.random() < p for p in (0.3, 0.5, 0.5))
    counts = counts and kind in ("avg", "l2")
    size = [choices.randint(1, 4) for _ in range(rank)]
    strides = [choices.randint(1, 4) for _ in range(rank)]
    # Only an average that leaves padding out needs a tap in every window.
    excess = -1 if kind in ("avg", "l2") and not counts else 1
    pads = [[choices.randint(0, k + excess) for _ in "ab"] for k in size]
    lower = "same" if is_dynamic and rank == 3 else "same_lower"
    padding = choices.choice(["valid", "same", lower, pads, pads])
    ceil = ", ceil_mode" if not is_dynamic and choices.random() < 0.5 else ""
    text = " ".join(
        [
            f"pool.{kind} %x",
            f"p = {choices.choice([1.0, 2.0, 2.0, 2.5])}" * (kind == "lp"),
            f"window<size = {size}, strides = {strides}, padding = {padding}{ceil}>",
            "channels_first" * is_first,
            "count_include_pad" * counts,
            choices.choice(["", "", "clamp<0.0, inf>", "clamp<-1.0, 2.0>"]),
        ]
    )
    sizes = [k + choices.randint(0, 4) for k in size]
    x = sample(2, 3, *sizes) if is_first else sample(2, *sizes, 3)
    return Op(text, x, dynamic_axes=tuple(range(x.ndim)) if is_dynamic else ())


def test_random_windows():
    model = check_ops([random_pool() for _ in range(300)])
    # Core ML compiles a network for its default shapes, so those must work too.
    shapes = [each.type.multiArrayType.shape for each in model.description.input]
    assert max(map(max, shapes)) <= 8
    evaluate(model, *(sample(*shape) for shape in shapes))


def test_whole_axes():
    x = sample(2, 4, 6, 3)
    check_ops(
        [
            Op("pool.mean %x axes = [1, 2]", x, result_rank=2),
            Op("pool.mean %x axes = [2, 1] keep_dims", x, dynamic_axes=(1, 2)),
            Op("pool.mean %x axes = [-1, -2] clamp<0.0, 0.1>", x, result_rank=2),
            Op("pool.mean %x axes = [0, 3]", x, result_rank=2),
            Op("pool.mean %x axes = []", x),
            Op("pool.adaptive_max %x output_size = [1, 1]", x),
            Op("pool.adaptive_max %x output_size = [1] channels_first", x[0]),
            Op("pool.adaptive_avg %x output_size = [1, 1, 1]", x[None]),
            Op("pool.adaptive_avg %x output_size = [2, 3]", x),
        ]
    )


def test_layers():
    x = sample(1, 4, 4, 2)
    for text, layers in [
        ("pool.l2 %x window<size = [2, 2]> channels_first", ["pooling", "activation"]),
        ("pool.max %x window<size = [2, 2]>", ["transpose", "pooling", "transpose"]),
        ("pool.mean %x axes = [2, 3] keep_dims", ["pooling"]),
    ]:
        model = export(pool_tools.function_of([Op(text, x)]))
        assert (kinds(model), model.specificationVersion) == (layers, 4), kinds(model)
    half = Op("pool.avg %x window<size = [2, 2]>", x.astype(np.float16))
    assert check_ops([half], tolerance=1e-3).specificationVersion == 7


CHAIN = """
!x = tensor<2x5x4x3xf32>
!padded = tensor<2x6x6x4xf32>
!y = tensor<2x3x3x4xf32>
func.func @main(%x: !x {pool.name = "image"}, %other: !y {pool.name = "image"})
    -> (!y {pool.name = "max"}, !y {pool.name = "\\FF"}, !y, !x, tensor<4x18xf32>) {
  %fill = arith.constant -1.0 : f32
  %half = arith.constant dense<0.5> : !y
  %ramp = arith.constant dense<RAMP> : !y
  %first = pool.max %x window<size = [2, 2], padding = same> : !x -> !x
  %padded = tensor.pad %first low[0, 1, 0, 1] high[0, 0, 2, 0] {
  ^bb0(%n: index, %h: index, %w: index, %c: index):
    tensor.yield %fill : f32
  } : !x to !padded
  %squares = arith.mulf %padded, %padded : !padded
  %0 = pool.avg %squares window<size = [2, 2], strides = [2, 2]> : !padded -> !y
  %1 = math.sqrt %0 : !y
  %2 = arith.subf %half, %1 : !y
  %3 = arith.addf %2, %other : !y
  %4 = arith.maximumf %ramp, %3 : !y
  %5 = arith.minnumf %4, %1 : !y
  %6 = arith.divf %5, %half : !y
  %7 = math.absf %6 : !y
  %8 = math.powf %7, %half : !y
  %9 = math.powf %half, %8 : !y
  %10 = arith.mulf %half, %9 : !y
  %11 = arith.negf %10 : !y
  %12 = math.exp %11 : !y
  %13 = arith.subf %12, %half : !y
  %14 = math.tanh %3 : !y
  %15 = arith.minimumf %14, %half : !y
  %16 = arith.maxnumf %half, %3 : !y
  %17 = arith.addf %15, %16 : !y
  %empty = tensor.empty() : tensor<4x2x3x3xf32>
  %moved = linalg.transpose ins(%17 : !y) outs(%empty : tensor<4x2x3x3xf32>)
      permutation = [3, 0, 2, 1]
  %flat = tensor.collapse_shape %moved [[0], [1, 2, 3]]
      : tensor<4x2x3x3xf32> into tensor<4x18xf32>
  return %13, %13, %other, %first, %flat : !y, !y, !y, !x, tensor<4x18xf32>
}
"""

DYNAMIC = """
func.func @row(%x: tensor<?x5xf32>) -> tensor<?x4xf32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %n = tensor.dim %x, %c0 : tensor<?x5xf32>
  %zeros = tensor.splat %zero[%n] : tensor<?x5xf32>
  %0 = arith.maximumf %x, %zeros : tensor<?x5xf32>
  %1 = tensor.expand_shape %0 [[0], [1, 2]] output_shape [%n, 5, 1]
      : tensor<?x5xf32> into tensor<?x5x1xf32>
  %2 = pool.avg %1 window<size = [2]> : tensor<?x5x1xf32> -> tensor<?x4x1xf32>
  %3 = tensor.collapse_shape %2 [[0], [1, 2]] : tensor<?x4x1xf32> into tensor<?x4xf32>
  return %3 : tensor<?x4xf32>
}
"""


def test_neighbours():
    text = CHAIN.replace("RAMP", str(sample(2, 3, 3, 4).round().tolist()))
    model = check(text, [sample(2, 5, 4, 3), sample(2, 3, 3, 4)], range(5))
    features = [*model.description.input, *model.description.output]
    names = [feature.name for feature in features]
    assert names[:5] == ["image", "image_1", "max", "\ufffd", "output"], names
    # Nothing is transposed between the two pools.
    assert kinds(model)[:3] == ["transpose", "pooling", "constantPad"]
    check(DYNAMIC, [sample(3, 5)], ["row"])


test_random_windows()
test_whole_axes()
test_layers()
test_neighbours()
