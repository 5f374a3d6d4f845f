# RUN: %python %s
"""Outlining keeps the values of random graphs of pools, sums and foreign ops."""

import random
import subprocess

import numpy as np
from pool_tools import run

TYPE = "tensor<1x6x2xi32>"
GRAPHS, OPS = 4, 14


def window_max(x):
    padded = np.pad(x, ((0, 0), (1, 1), (0, 0)), mode="edge")
    return np.maximum.reduce([padded[:, shift : shift + 6] for shift in range(3)])


def add_graph(rng, lines, values):
    """Appends ops that read the input and each other, and returns their names."""
    names = ["%x"]
    for _ in range(OPS):
        a, b, name = rng.choice(names[-4:]), rng.choice(names), f"%v{len(lines)}"
        text, values[name] = rng.choice(
            [
                (
                    f"pool.max {a} window<size = [3], padding = same> : !t -> !t",
                    window_max(values[a]),
                ),
                (f"arith.subi {a}, {b} : !t", values[a] - values[b]),
                (
                    f"linalg.add ins({a}, {b} : !t, !t) outs(%empty : !t) -> !t",
                    values[a] + values[b],
                ),
            ]
        )
        lines.append(f"{name} = {text}")
        names.append(name)
    return names[1:]


rng = random.Random(1)
x = np.random.default_rng(1).integers(-99, 99, (1, 6, 2), dtype=np.int32)
lines, values = ["%empty = tensor.empty() : !t"], {"%x": x}
results = [
    name for _ in range(GRAPHS) for name in rng.sample(add_graph(rng, lines, values), 3)
]
types = ", ".join(["!t"] * len(results))
source = "\n".join(
    [f"!t = {TYPE}", f"func.func @main(%x: !t) -> ({types}) {{", *lines]
    + [f"return {', '.join(results)} : {types}", "}"]
)
outlined = subprocess.check_output(
    ["pool-opt", "--pool-outline"], input=source, text=True
)
main, *regions = outlined.split("func.func")[1:]
assert "pool.max" not in main
assert all("pool.max" in region and "linalg" not in region for region in regions)
actual = run(outlined, x, engine="linalg", outputs=len(results))
for name, result in zip(results, actual, strict=True):
    np.testing.assert_array_equal(result, values[name], name)
