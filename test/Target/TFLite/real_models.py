# REQUIRES: models
# RUN: %python %s %models
"""Real models import with their pooling, and come back with nothing lost."""

import json
import re
import sys
from pathlib import Path

import numpy as np
import tflite_checks as check
import tflite_models as tfl
from ai_edge_litert.interpreter import OpResolverType

OPS = {
    "AVERAGE_POOL_2D": "avg",
    "L2_POOL_2D": "l2",
    "MAX_POOL_2D": "max",
    "MEAN": "mean",
    "REDUCE_MAX": "adaptive_max",
}
KERNELS = {
    "reference_kernels": OpResolverType.BUILTIN_REF,
    "default_xnnpack": OpResolverType.BUILTIN,
}


def check_layers(ir, layers):
    found = re.findall(rf"= pool\.({'|'.join(OPS.values())}) ", ir)
    assert found == [OPS[layer["op"]] for layer in layers if layer["op"] in OPS]
    opaque = re.findall(r'pool\.opaque "(\w+)"\([^)]*\) (?:stateful )?reason', ir)
    assert [f"CUSTOM:{name}" for name in opaque] == [
        layer["op"] for layer in layers if layer["op"] not in OPS
    ]


def run(model, kernels):
    """Runs twice, so that state counts too."""
    rng = np.random.default_rng(1)
    interpreter = tfl.load(model, kernels)
    interpreter.allocate_tensors()
    results = []
    for _ in range(2):
        for port in interpreter.get_input_details():
            shape, dtype = port["shape"], port["dtype"]
            # An int32 input is an index or a count.
            value = (
                np.ones(shape, dtype)
                if dtype == np.int32
                else tfl.random_values(rng, shape, dtype)
            )
            interpreter.set_tensor(port["index"], value)
        interpreter.invoke()
        ports = interpreter.get_output_details()
        results += [(p["name"], interpreter.get_tensor(p["index"])) for p in ports]
    return results


def check_model(model, entry):
    ir = check.import_model(model)
    check_layers(ir.decode(), entry["pooling"])
    copy = check.export(check.optimize(ir), check.format_of(model))
    check.assert_same_model(model, copy)
    passes = "--pool-infer-shapes", "--pool-optimize", "--canonicalize", "--cse"
    optimized = check.export(check.optimize(ir, *passes), check.format_of(model))

    kernels = next((KERNELS[k] for k in KERNELS if k in entry["runs_on"]), None)
    if kernels is None:
        return
    results = (run(each, kernels) for each in (model, copy, optimized))
    for (name, before), copied, rewritten in zip(*results, strict=True):
        assert name == copied[0] == rewritten[0]
        assert before.tobytes() == copied[1].tobytes()
        check.assert_close(rewritten[1], before, name)


folder = Path(sys.argv[1])
entries = json.loads((folder / "index.json").read_text())
entries = [entry for entry in entries if entry["name"].endswith(("tflite", "circle"))]
assert entries
for entry in entries:
    print(entry["name"], flush=True)
    check_model((folder / entry["name"]).read_bytes(), entry)
