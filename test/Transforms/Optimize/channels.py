# RUN: %python %s
"""Compares values across the rules on ops that only the compiled engines run."""

import subprocess

import numpy as np
from pool_tools import run, tensor_type

rng = np.random.default_rng(0)


def of(shape):
    return tensor_type(shape, "f32")


def pool(n, kind, shape):
    """Returns a pool of %in{n} with a random window, and its shape."""
    size, strides = rng.integers(1, 4, 2).tolist(), rng.integers(2, 4, 2).tolist()
    result = [shape[0], *(-(-shape[1 + a] // strides[a]) for a in (0, 1)), shape[3]]
    window = f"window<size = {size}, strides = {strides}, padding = same>"
    return f"%y{n} = pool.{kind} %in{n} {window} : {of(shape)} -> {of(result)}", result


def concatenation(n, shape):
    axis = rng.choice([0, 3, 3, 1])
    joined = [size * (1 + (index == axis)) for index, size in enumerate(shape)]
    text, result = pool(n, rng.choice(["avg", "max", "l2"]), joined)
    return [
        f"%other{n} = arith.negf %x{n} : {of(shape)}",
        f"%in{n} = tensor.concat dim({axis}) %x{n}, %other{n}"
        f" : ({of(shape)}, {of(shape)}) -> {of(joined)}",
        text,
    ], result


def per_channel(n, shape):
    axis = rng.choice([3, 3, 3, 1])
    values = rng.choice([0.5, 2.0, 3.0, 3.0, -1.0], shape[axis]).tolist()
    vector, others = of([shape[axis]]), [a for a in range(4) if a != axis]
    text, result = pool(n, rng.choice(["avg", "max", "min"]), shape)
    return [
        f"%values{n} = arith.constant dense<{values}> : {vector}",
        f"%empty{n} = tensor.empty() : {of(shape)}",
        f"%wide{n} = linalg.broadcast ins(%values{n} : {vector})"
        f" outs(%empty{n} : {of(shape)}) dimensions = {others}",
        f"%in{n} = arith.{rng.choice(['mulf', 'addf'])} %x{n}, %wide{n} : {of(shape)}",
        text,
    ], result


shapes = [[1, *rng.integers(3, 6, 2).tolist(), 2] for _ in range(12)]
cases = [(concatenation, per_channel)[n % 2](n, s) for n, s in enumerate(shapes)]
arguments = ", ".join(f"%x{n}: {of(shape)}" for n, shape in enumerate(shapes))
body = "\n".join(line for lines, _ in cases for line in lines)
types = ", ".join(of(result) for _, result in cases)
names = ", ".join(f"%y{n}" for n in range(len(cases)))
header = f"func.func @main({arguments}) -> ({types})"
source = f"{header} {{\n{body}\nreturn {names} : {types}\n}}"

command = ["pool-opt", "--pool-optimize=remarks"]
process = subprocess.run(
    command, input=source, capture_output=True, text=True, check=True
)
for rule in ("SinkConcat", "SinkMonotone", "SinkAffine"):
    assert f"applied {rule}" in process.stderr, rule

inputs = [rng.standard_normal(shape, np.float32) for shape in shapes]
before, after = (
    run(text, *inputs, engine="linalg", outputs=len(cases), flags=["--no-optimize"])
    for text in (source, process.stdout)
)
for actual, expected in zip(after, before, strict=True):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-5, strict=True)
