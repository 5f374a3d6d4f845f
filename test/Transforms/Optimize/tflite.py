# RUN: %python %s
"""Optimizes .tflite models, and compares LiteRT's results before and after."""

import re
import subprocess

import numpy as np
from tflite_models import Model, operator_names, options, random_values, run

AVERAGE, MAX = "AVERAGE_POOL_2D", "MAX_POOL_2D"
HALVES = {"size": (2, 2), "strides": (2, 2)}


def tool(data, *command):
    return subprocess.check_output(command, input=data)


def optimize(model, rng, *passes):
    """Returns the IR after `passes`, and the operators of its export."""
    original = model.serialize()
    ir = tool(original, "pool-translate", "--import-tflite")
    ir = tool(ir, "pool-opt", "--mlir-print-debuginfo", *passes)
    exported = tool(ir, "pool-translate", "--export-tflite")
    inputs = [
        random_values(rng, np.abs(model.shape(x)), dtype)
        for x, dtype in zip(model.graph.inputs, model.dtypes, strict=True)
    ]
    pairs = zip(run(exported, *inputs), run(original, *inputs), strict=True)
    for number, (actual, expected) in enumerate(pairs):
        scale = np.abs(expected).max() if expected.dtype == np.float32 else 0
        np.testing.assert_allclose(
            actual, expected, 0, 1e-5 * scale, err_msg=f"output {number}", strict=True
        )
    return ir.decode(), operator_names(exported)


class Chains(Model):
    def __init__(self):
        super().__init__()
        self.dtypes = []

    def start(self, shape, dtype=np.float32, quant=None):
        self.dtypes.append(dtype)
        return self.input(shape, dtype, quant)

    def power(self, x, exponent):
        return self.op("POW", [x, self.constant(exponent, np.float32)])

    def scale(self, x, factor):
        inputs = [x, self.constant(factor, np.float32)]
        return self.op("MUL", inputs, table=options("MulOptions"))


def ring(model, x):
    return model.pad(x, [[0, 0], [1, 1], [1, 1], [0, 0]])


# Each leaves one op, and exports to these operators.
SINGLE_POOLS = [
    (
        lambda m, x: m.power(m.pool(AVERAGE, m.power(x, 2), **HALVES), 0.5),
        "pool.l2",
        ["L2_POOL_2D"],
    ),
    (
        lambda m, x: m.op(
            "SQRT", [m.pool(AVERAGE, m.op("SQUARE", [x]), **HALVES, activation="RELU")]
        ),
        "pool.l2",
        ["L2_POOL_2D"],
    ),
    (lambda m, x: m.op("RELU6", [m.pool(AVERAGE, x, **HALVES)]), "pool.avg", [AVERAGE]),
    (lambda m, x: m.pool(AVERAGE, ring(m, x), (3, 3)), "pool.avg", ["PAD", AVERAGE]),
    (lambda m, x: m.pool(MAX, m.pool(MAX, x, **HALVES), **HALVES), "pool.max", [MAX]),
]


def check_single_pools(rng):
    for index, (build, op, operators) in enumerate(SINGLE_POOLS):
        inputs = [([1, 8, 12, 3],), ([-1, 8, 12, 3],)]
        if op != "pool.l2":
            inputs += [([1, 8, 12, 3], t, (0.1, 7)) for t in (np.int8, np.uint8)]
        for arguments in inputs:
            model = Chains()
            model.output(build(model, model.start(*arguments)))
            ir, exported = optimize(model, rng, "--pool-optimize")
            assert re.findall(r"%\w+ = ([\w.]+)", ir) == [op], (index, ir)
            assert exported == operators, (index, exported)


def check_remark_names_the_tensor():
    model = Chains()
    squares = model.op("SQUARE", [model.start([1, 4, 4, 1])])
    mean = model.pool(AVERAGE, squares, **HALVES, activation="RELU6")
    model.output(model.op("SQRT", [mean], model.like(mean, name="block/root")))
    ir = tool(model.serialize(), "pool-translate", "--import-tflite")
    command = ["pool-opt", "--pool-optimize=remarks"]
    remarks = subprocess.run(command, input=ir, capture_output=True, check=True).stderr
    assert b'"block/root"): missed FuseL2: the average has a RELU6' in remarks, remarks


def add_step(model, rng, x, is_float):
    def pool(op, x):
        size = [rng.integers(1, min(n, 5) + 1) for n in model.shape(x)[1:3]]
        strides = size if rng.random() < 0.4 else rng.integers(1, 3, 2)
        padding = rng.choice(["SAME", "VALID"])
        activation = rng.choice(["NONE"] * 5 + ["RELU", "RELU6", "RELU_N1_TO_1"])
        return model.pool(op, x, size, strides, padding, activation)

    def transposed(x):
        y = pool(rng.choice([AVERAGE, MAX]), model.transpose(x, [0, 2, 3, 1]))
        return model.transpose(y, [0, 3, 1, 2])

    def lp(x):
        y = model.power(model.op("ABS", [x]), 3)
        y = model.pool(AVERAGE, ring(model, y), (2, 2))
        return model.power(model.scale(y, 4), 1 / 3)

    def max_in_floats(x):
        y = model.op("DEQUANTIZE", [x], model.tensor(model.shape(x)))
        y = pool(MAX, y)
        return model.op("QUANTIZE", [y], model.like(x, model.shape(y)))

    steps = [
        lambda x: pool(AVERAGE, x),
        lambda x: pool(MAX, x),
        lambda x: pool(MAX, x),
        lambda x: model.op(rng.choice(["RELU", "RELU6", "RELU_N1_TO_1"]), [x]),
        lambda x: ring(model, x),
        lambda x: model.reduce(rng.choice(["MEAN", "REDUCE_MAX"]), x, [1, 2], True),
        transposed,
    ]
    if is_float:
        steps += [
            lambda x: model.scale(x, rng.choice([4, -0.5])),
            lambda x: model.op("SQRT", [pool(AVERAGE, model.op("SQUARE", [x]))]),
            lambda x: pool("L2_POOL_2D", x),
            lp,
        ]
    else:
        steps.append(max_in_floats)
    return steps[rng.integers(len(steps))](x)


def check_random_chains(rng, *passes):
    model = Chains()
    for _ in range(100):
        dtype = rng.choice([np.float32, np.float32, np.int8, np.uint8])
        quant = None if dtype == np.float32 else (0.1, 7)
        shape = [rng.choice([1, -1]), *rng.integers(4, 13, 3)]
        values = [model.start(shape, dtype, quant)]
        for _ in range(rng.integers(2, 6)):
            x = values[-1]
            if rng.random() < 0.2 and len(values) > 1:
                model.output(x)
                x = rng.choice(values)
            values.append(add_step(model, rng, x, quant is None))
        model.output(values[-1])
    _, exported = optimize(model, rng, *passes)
    assert exported != operator_names(model.serialize())


generator = np.random.default_rng(0)
check_single_pools(generator)
check_remark_names_the_tensor()
check_random_chains(generator, "--canonicalize")
check_random_chains(generator, "--pool-decompose-l2")
check_random_chains(generator, "--pool-optimize")
check_random_chains(generator, "--pool-optimize=fast-math=false")
check_random_chains(generator, "--pool-optimize=per-tap-cost")
