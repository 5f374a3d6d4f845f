# RUN: %python %s
"""Imported graphs compute what ONNX Runtime computes."""

import numpy as np
import onnx_cases
import pool_tools
from onnx_models import import_onnx

for model in onnx_cases.build_by_opset(onnx_cases.VALUES):
    assert "pool.opaque" not in import_onnx(model.serialize())
    expected = model.run()
    for engine in ("reference", "tuned"):
        results = pool_tools.run(
            model.serialize(),
            *model.feeds.values(),
            engine=engine,
            outputs=len(expected),
            suffix=".onnx",
        )
        for info, result, wanted in zip(
            model.graph.output, results, expected, strict=True
        ):
            np.testing.assert_allclose(
                result,
                wanted,
                rtol=1e-5,
                atol=1e-6,
                err_msg=f"{engine}, opset {model.opset}, {info.name}",
                strict=True,
            )
