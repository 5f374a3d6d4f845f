"""Writes layers as MLIR."""

import json
from collections.abc import Collection

from .layers import SCALE, Layer, Shape


def _tensor(shape: Shape, element: str, unknown: Collection[int] = ()) -> str:
    sizes = ("?" if dim in unknown else str(size) for dim, size in enumerate(shape))
    return f"tensor<{'x'.join(sizes)}x{element}>"


def _function(source: str, results: str, body: list[str], returned: str) -> str:
    lines = [f"func.func @kernel(%x: {source}) -> ({results}) {{", *body]
    return "\n  ".join([*lines, f"return {returned} : {results}"]) + "\n}\n"


def _pool(layer: Layer, operand: str) -> str:
    """Returns the op that importing the layer from a model gives."""
    if layer.op == "mean":
        return f"pool.mean {operand} axes = {list(layer.spatial_dims)} keep_dims"
    renamed = {"max-indices": "max_with_indices", "square-avg-sqrt": "avg"}
    padding = json.dumps(layer.padding).strip('"')
    return (
        f"pool.{renamed.get(layer.op, layer.op)} {operand} window<"
        f"size = {list(layer.window)}, strides = {list(layer.strides)}, "
        f"padding = {padding}>"
        + " channels_first" * layer.channels_first
        + " ignore_nan" * (layer.op.startswith("max") and not layer.quantized)
    )


def pool_source(layer: Layer, unknown: Collection[int] = ()) -> str:
    """Returns @kernel in the pool dialect, with the `unknown` sizes dynamic."""
    element = layer.type
    if layer.quantized:
        element = f"!quant.uniform<{element}:f32, {SCALE}:{layer.zero_point}>"
    source = _tensor(layer.input, element, unknown)
    if layer.op == "mean":
        unknown = set(unknown) - set(layer.spatial_dims)
    result = _tensor(layer.output, element, unknown)

    if layer.op == "max-indices":
        results = f"{result}, {_tensor(layer.output, 'i64', unknown)}"
        body = [f"%y, %i = {_pool(layer, '%x')} : {source} -> {results}"]
        return _function(source, results, body, "%y, %i")
    if layer.op == "square-avg-sqrt":
        body = [
            f"%square = arith.mulf %x, %x : {source}",
            f"%mean = {_pool(layer, '%square')} : {source} -> {result}",
            f"%y = math.sqrt %mean : {result}",
        ]
    else:
        body = [f"%y = {_pool(layer, '%x')} : {source} -> {result}"]
    return _function(source, result, body, "%y")


def tosa_source(layer: Layer) -> str:
    """Returns @kernel in TOSA, for an f32 NHWC max or average pool."""

    def array(values: Collection[int]) -> str:
        return f"array<i64: {', '.join(map(str, values))}>"

    source, result = _tensor(layer.input, "f32"), _tensor(layer.output, "f32")
    pads = [pad for axis in layer.axes for pad in (axis.before, axis.after)]
    window = (
        f"kernel = {array(layer.window)}, stride = {array(layer.strides)}, "
        f"pad = {array(pads)}"
    )
    if layer.op == "max":
        body = [f"%y = tosa.max_pool2d %x {{{window}}} : ({source}) -> {result}"]
    else:
        zero = "tensor<1xf32>"
        body = [
            f'%zero = "tosa.const"() {{values = dense<0.0> : {zero}}} : () -> {zero}',
            f"%y = tosa.avg_pool2d %x, %zero, %zero {{{window}, acc_type = f32}}"
            f" : ({source}, {zero}, {zero}) -> {result}",
        ]
    return _function(source, result, body, "%y")
