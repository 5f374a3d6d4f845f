# RUN: %python %s %t
"""The TOSA for random pools is valid, and under upstream's lowering it gives the
interpreter's values."""

import sys
from dataclasses import replace

from upstream_lowering import Program, tool

FLOATS = ["f32", "f32", "f16", "bf16"]
ALL = [*FLOATS, "i8", "i16", "quantized i8", "quantized u8", "quantized i16"]


def random_element(program, kind):
    """Returns a type, and the one that stores it."""
    if not kind.startswith("quantized"):
        return kind, kind
    codes = kind.split()[1]
    point = {"i8": program.number(-128, 127), "u8": program.number(0, 255), "i16": 0}
    scale = program.pick(0.5, 0.013, 0.0471, 0.11)
    return f"!quant.uniform<{codes}:f32, {scale}:{point[codes]}>", "i" + codes[1:]


def random_axis(program, padding, ceil_mode, may_be_empty):
    """Returns an input size, a window along it and the number of windows."""
    size, stride = program.number(1, 4), program.number(1, 3)
    extent = program.number(size, 9)
    if padding.startswith("same"):
        return extent, size, stride, None, -(-extent // stride)
    most = 0 if padding == "valid" else size - 1 + 2 * may_be_empty
    pads = [program.number(0, most), program.number(0, most)]
    last = (extent + sum(pads) - size + ceil_mode * (stride - 1)) // stride
    last -= ceil_mode and last * stride >= extent + pads[0]
    return extent, size, stride, pads, last + 1


def random_window(program, name, rank):
    flags = "count_include_pad" * (name in ("avg", "l2") and program.pick(0, 1))
    flags += "ignore_nan" * (name in ("max", "min") and program.pick(0, 1))
    padding = program.pick("valid", "same", "same_lower", "explicit", "explicit")
    ceil_mode = padding in ("valid", "explicit") and program.pick(True, False)
    may_be_empty = name in ("sum", "lp") or flags == "count_include_pad"
    axes = [random_axis(program, padding, ceil_mode, may_be_empty) for _ in range(rank)]
    inputs, size, strides, pads, outputs = map(list, zip(*axes, strict=True))
    window = (
        f"window<size = {size}, strides = {strides}, "
        f"padding = {pads if padding == 'explicit' else padding}"
        f"{', ceil_mode' * ceil_mode}> {flags}"
    )
    power = f"p = {program.pick(1.0, 2.0, 3.0)} " * (name == "lp")
    return inputs, outputs, power + window


def random_geometry(program, name, kind):
    """Returns the shapes of the input and the result, and the op's settings."""
    if name == "mean":
        shape = [program.number(1, 6) for _ in range(program.number(1, 4))]
        axes = [program.number(0, len(shape) - 1) for _ in range(2)]
        keep = program.pick(True, False)
        sizes = [1 if axis in axes else size for axis, size in enumerate(shape)]
        result = [size for axis, size in enumerate(sizes) if keep or axis not in axes]
        return shape, result, f"axes = {axes}{' keep_dims' * keep}"

    rank = program.number(1, 2 if "avg" in name and kind not in FLOATS else 3)
    if name.startswith("adaptive"):
        outputs = [program.number(1, 3) for _ in range(rank)]
        inputs = [size * program.number(1, 3) for size in outputs]
        settings = f"output_size = {outputs}"
    else:
        inputs, outputs, settings = random_window(program, name, rank)
    n, c = program.number(1, 2), program.number(1, 5)
    if program.pick(True, False):
        return [n, c, *inputs], [n, c, *outputs], settings + " channels_first"
    return [n, *inputs, c], [n, *outputs, c], settings


def add_pool(program, name, kind):
    inputs, outputs, settings = random_geometry(program, name, kind)
    element, storage = random_element(program, kind)
    x = program.argument(program.data(inputs, storage), storage)
    if element != storage:
        x = program.cast("quant.scast", x, element=element)
    if name == "mean":
        element = program.pick(element, random_element(program, kind)[0])
    y = replace(x, shape=tuple(outputs), element=element)
    clamp = program.pick("", "", "", "clamp<0.0, inf>", "clamp<-1.0, 2.0>")
    text = f"pool.{name} {x.name} {settings} {clamp} : {x.type} -> {y.type}"
    y = replace(y, name=program.emit(text))
    if element != storage and program.pick(True, False, False):
        real = replace(y, element="f32")
        text = f"pool.dequantize {y.name} : {y.type} -> {real.type}"
        y = replace(real, name=program.emit(text))
    elif element != storage:
        y = program.cast("quant.scast", y, element=storage)
    program.finish_case(y)


program = Program(1, sys.argv[1])
for name in ("avg", "max", "min", "mean", "adaptive_avg", "adaptive_max"):
    for kind in ALL * (1 if name.startswith("adaptive") else 3):
        add_pool(program, name, kind)
for name in ("sum", "l2", "lp"):
    for kind in FLOATS * 2:
        add_pool(program, name, kind)

converted = tool("pool-opt", "--convert-pool-to-tosa", text=program.text())
tool(
    "mlir-opt",
    "--tosa-attach-target=profiles=pro_int,pro_fp extensions=int16,bf16",
    "--tosa-validate=strict-op-spec-alignment",
    text=converted,
)
expected = program.run_pool(program.text(), "reference")
program.compare(program.run_upstream(converted), expected)
