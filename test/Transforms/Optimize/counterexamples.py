# RUN: %python %s
"""Programs that a tempting rewrite gets wrong, run after every rule has had its try.

Each case is a chain of steps on one row of values. Its name ends with what the wrong
rewrite would give, and the expected values are worked out from the ops' definitions.
"""

import math
import subprocess

import numpy as np
from pool_tools import element_type, run

CODE = element_type(np.int8, (1.0, 5))
COARSE = element_type(np.int8, (2.0, 5))


class Row:
    """Writes ops on a row of known size, each of which reads the one before."""

    def __init__(self, values, element="f32"):
        self.input = np.array(values, np.float32 if element == "f32" else np.int8)
        self.input = self.input.reshape(1, -1, 1)
        self.size, self.element, self.value = len(values), element, "%x"
        self.argument, self.lines = self.type(), []

    def type(self):
        return f"tensor<1x{self.size}x1x{self.element}>"

    def define(self, text):
        self.lines.append(f"%{len(self.lines)} = {text}")
        return f"%{len(self.lines) - 1}"

    def op(self, text, size=None, element=None, arrow="->"):
        """In `text`, {} is the operand."""
        before = self.type()
        self.size, self.element = size or self.size, element or self.element
        text = text.replace("{}", self.value)
        types = before if text.startswith(("arith", "math")) else None
        self.value = self.define(
            f"{text} : {types or f'{before} {arrow} {self.type()}'}"
        )
        return self

    def pool(self, kind, size, window, settings=""):
        return self.op(f"pool.{kind} {{}} window<{window}> {settings}", size)

    def constant(self, op, value):
        splat = self.define(f"arith.constant dense<{value}> : {self.type()}")
        return self.op(f"{op} {{}}, {splat}")

    def square(self):
        return self.op("arith.mulf {}, {}")

    def root(self):
        return self.op("math.sqrt {}")

    def relu(self):
        return self.constant("arith.maximumf", 0.0)

    def zero_pad(self, before, after):
        if self.element == "f32":
            fill = self.define("arith.constant 0.0 : f32")
        else:
            code = self.define("arith.constant 5 : i8")
            fill = self.define(f"quant.scast {code} : i8 to {self.element}")
        text = (
            f"tensor.pad {{}} low[0, {before}, 0] high[0, {after}, 0] {{ "
            f"^bb0(%n: index, %w: index, %c: index): "
            f"tensor.yield {fill} : {self.element} }}"
        )
        return self.op(text, self.size + before + after, arrow="to")

    def indices(self):
        self.lines.append(
            f"%both:2 = pool.max_with_indices {self.value} window<size = [{self.size}]>"
            f" : {self.type()} -> tensor<1x1x1xf32>, tensor<1x1x1xi64>"
        )
        self.size, self.element, self.value = 1, "i64", "%both#1"
        return self


PAIR, HALVES = "size = [2]", "size = [2], strides = [2]"
SAME = "size = [2], padding = same"

CASES = {
    "a product of two values is no square: 3.54": (
        Row([3, 4])
        .constant("arith.mulf", "[[[4.0], [1.5]]]")
        .pool("avg", 1, PAIR)
        .root(),
        [3],
    ),
    "codes between the square and the average: 0.5": (
        Row([0.5, 0.5])
        .square()
        .op("pool.quantize {}", element=CODE)
        .pool("avg", 1, PAIR)
        .op("pool.dequantize {}", element="f32")
        .root(),
        [0],
    ),
    "RELU6 on the average of squares: 4": (
        Row([4, 4]).square().pool("avg", 1, PAIR, "clamp<0, 6>").root(),
        [math.sqrt(6)],
    ),
    "RELU6 on the squares: 4": (
        Row([4, 4])
        .square()
        .constant("arith.minimumf", 6.0)
        .pool("avg", 1, PAIR)
        .root(),
        [math.sqrt(6)],
    ),
    "a norm from a partial window: 5, 4": (
        Row([3, 4]).pool("l2", 2, SAME).constant("arith.mulf", math.sqrt(2)),
        [5, 4 * math.sqrt(2)],
    ),
    "an odd power: 1.26": (
        Row([-1, 1])
        .constant("math.powf", 3.0)
        .pool("sum", 1, PAIR)
        .constant("math.powf", 1 / 3),
        [0],
    ),
    "tanh is no clamp: 1": (
        Row([1, 3]).pool("avg", 1, PAIR).op("math.tanh {}"),
        [math.tanh(2)],
    ),
    "RELU after a clamp to [-1, 1]: -1 or 3": (
        Row([-3, -3, 3, 3]).pool("avg", 2, HALVES, "clamp<-1, 1>").relu(),
        [0, 1],
    ),
    "a RELU that rescales: 5, 13": (
        Row([1, 1, 13, 9], CODE)
        .pool("max", 2, HALVES)
        .op("pool.dequantize {}", element="f32")
        .relu()
        .op("pool.quantize {}", element=COARSE),
        [5, 9],
    ),
    "RELU before an average: 0": (Row([-1, 1]).relu().pool("avg", 1, PAIR), [0.5]),
    "a negative scale before a maximum: -4": (
        Row([1, 2]).constant("arith.mulf", -2.0).pool("max", 1, PAIR),
        [-2],
    ),
    "magnitudes before a maximum: 1": (
        Row([-2, 1]).op("math.absf {}").pool("max", 1, PAIR),
        [2],
    ),
    "hard swish before a maximum: -0.375": (
        Row([-3, -1.5])
        .constant("arith.addf", 3.0)
        .relu()
        .constant("arith.minimumf", 6.0)
        .op("arith.mulf {}, %x")
        .constant("arith.divf", 6.0)
        .pool("max", 1, PAIR),
        [0],
    ),
    "RELU moves the index: 1": (Row([-2, -1]).relu().indices(), [0]),
    "an offset with counted padding: 11": (
        Row([1, 2])
        .constant("arith.addf", 10.0)
        .pool("avg", 1, "size = [3], padding = [[0, 1]]", "count_include_pad"),
        [23 / 3],
    ),
    "a zero pad is not SAME: 1.5, 2": (
        Row([1, 2]).zero_pad(0, 1).pool("avg", 2, PAIR),
        [1.5, 1],
    ),
    "a zero pad before a maximum: -1, -2": (
        Row([-1, -2]).zero_pad(0, 1).pool("max", 2, PAIR),
        [-1, 0],
    ),
    "a quantized pad holds the zero point: -1, -2": (
        Row([-1, -2], CODE).zero_pad(0, 1).pool("max", 2, PAIR),
        [-1, 5],
    ),
    "even padding is not SAME: 3, 4": (
        Row([1, 2, 3, 4]).pool(
            "max", 2, "size = [3], strides = [2], padding = [[1, 1]]"
        ),
        [2, 4],
    ),
    "holes between windows: 9": (
        Row([1, 9, 2]).pool("max", 2, "size = [1], strides = [2]").pool("max", 1, PAIR),
        [2],
    ),
    "a dropped tail: 4, 9": (
        Row([1, 2, 3, 4, 9]).pool("max", 2, HALVES).pool("max", 2, SAME),
        [4, 4],
    ),
    "two SAME windows of 2 are no SAME window of 3: 9, 9, 3, 3": (
        Row([9, 1, 2, 3]).pool("max", 4, SAME).pool("max", 4, SAME),
        [9, 3, 3, 3],
    ),
    "overlapping averages weigh 1, 2, 1: 1.33": (
        Row([0, 4, 0]).pool("avg", 2, PAIR).pool("avg", 1, PAIR),
        [2],
    ),
    "SAME averages do not add up: 2, 1.5, 1.5, 0": (
        Row([6, 0, 0, 0])
        .pool("avg", 4, "size = [3], padding = same")
        .pool("avg", 4, "size = [3], padding = same"),
        [2.5, 5 / 3, 2 / 3, 0],
    ),
    "integer averages round twice: 0": (
        Row([0, 1, 0, 0], "i8").pool("avg", 2, HALVES).pool("avg", 1, HALVES),
        [1],
    ),
    "SAME with a full window has many outputs: 3": (
        Row([1, 2, 6]).pool("avg", 3, "size = [3], padding = same"),
        [1.5, 3, 4],
    ),
    "a quantized mean rounds otherwise: 6": (
        Row([6, 5, 5, 5], CODE).pool("avg", 1, "size = [4]"),
        [5],
    ),
    "a norm of one element: -2": (Row([-2]).pool("l2", 1, "size = [1]"), [2]),
    "counted padding with overhang: 1, 3, 1.33": (
        Row([1, 2, 3, 4]).pool(
            "avg",
            3,
            "size = [3], strides = [2], padding = [[1, 1]], ceil_mode",
            "count_include_pad",
        ),
        [1, 3, 2],
    ),
    "an average through floats: 2": (
        Row([1, 2], CODE)
        .op("pool.dequantize {}", element="f32")
        .pool("avg", 1, PAIR)
        .op("pool.quantize {}", element=CODE),
        [1],
    ),
    "adaptive windows that overlap: 1, 2, 3": (
        Row([1, 2, 3, 4, 5]).op("pool.adaptive_avg {} output_size = [3]", 3),
        [1.5, 3, 4.5],
    ),
}


def module_of(rows):
    """Returns a function per row, and a main function that calls them all."""
    text = "".join(
        f"func.func @row{n}(%x: {row.argument}) -> {row.type()} {{\n"
        + "\n".join(row.lines)
        + f"\nreturn {row.value} : {row.type()}\n}}\n"
        for n, row in enumerate(rows)
    )
    arguments = ", ".join(f"%x{n}: {row.argument}" for n, row in enumerate(rows))
    types = ", ".join(row.type() for row in rows)
    calls = "".join(
        f"%y{n} = call @row{n}(%x{n}) : ({row.argument}) -> {row.type()}\n"
        for n, row in enumerate(rows)
    )
    results = ", ".join(f"%y{n}" for n in range(len(rows)))
    main = f"func.func @main({arguments}) -> ({types})"
    return f"{text}{main} {{\n{calls}return {results} : {types}\n}}\n"


rows = [row for row, _ in CASES.values()]
for flags in ("fast-math=false", "", "per-tap-cost"):
    optimized = subprocess.check_output(
        ["pool-opt", "--canonicalize", f"--pool-optimize={flags}"],
        input=module_of(rows),
        text=True,
    )
    inputs = [row.input for row in rows]
    results = run(optimized, *inputs, engine="reference", outputs=len(rows))
    for (name, (_, expected)), result in zip(CASES.items(), results, strict=True):
        np.testing.assert_allclose(result.ravel(), expected, rtol=1e-6, err_msg=name)
