# REQUIRES: models
# RUN: %python %s %models
"""Real models have the pools that their index lists, and those pass --check."""

import json
import re
import subprocess
import sys
from pathlib import Path

import onnx
from onnx_models import import_onnx, parse_type

OPS = {"MaxPool": "max", "AveragePool": "avg", "GlobalAveragePool": "mean"}
POOL = re.compile(r"= pool\.(max|avg|mean) .* : (\S+) -> (\S+)")

folder = Path(sys.argv[1])
entries = json.loads((folder / "index.json").read_text())
entries = [entry for entry in entries if entry["name"].endswith(".onnx")]
assert entries


def known(shape):
    return [size if isinstance(size, int) else None for size in shape]


for entry in entries:
    path = folder / entry["name"]
    wanted = [
        (OPS[layer["op"]], known(layer["input_shape"]), known(layer["output_shape"]))
        for layer in entry["pooling"]
    ]
    stripped = onnx.load(path)
    del stripped.graph.value_info[:]
    for source in path, stripped.SerializeToString():
        found = [
            (op, parse_type(x)[0], parse_type(y)[0])
            for op, x, y in POOL.findall(import_onnx(source))
        ]
        assert found == wanted, (path, found)
    subprocess.run(["pool-run", path, "--check"], check=True)
