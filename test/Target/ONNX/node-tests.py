# RUN: %python %s
"""Every pooling node test of the onnx package, through pool-run."""

import pkgutil

import numpy as np
import pool_tools
from onnx.backend.test.case import node
from onnx_models import Model, add_node_test, import_onnx, node_tests

modules = [each.name for each in pkgutil.iter_modules(node.__path__)]
cases = node_tests(*(name for name in modules if "pool" in name), "reducemean")
assert len(cases) >= 70, len(cases)


def is_parameter(case):
    """The tests give axes and output shapes at run time, where we need constants."""
    first = 2 if case.model.graph.node[0].op_type == "MaxUnpool" else 1
    return lambda index, _: index >= first


# One model holds them all, since starting a process takes longer than any of them.
model, expected = Model(opset=22), []
for case in cases:
    outputs = add_node_test(model, case, is_parameter(case))
    # This test's divisor counts the overhang of ceil mode. ONNX Runtime's and
    # PyTorch's do not, nor do ours, so ONNX Runtime gives the values.
    if case.name.endswith("large_count_include_pad_is_1_ceil_mode_is_True"):
        alone = Model(opset=22)
        add_node_test(alone, case)
        assert not np.allclose(alone.run(), outputs), "the exception can go"
        outputs = alone.run()
    expected += [(case, y) for y in outputs]
results = pool_tools.run(
    model.serialize(), *model.feeds.values(), outputs=len(expected), suffix=".onnx"
)
for result, (case, wanted) in zip(results, expected, strict=True):
    np.testing.assert_allclose(
        result, wanted, case.rtol, case.atol, err_msg=case.name, strict=True
    )

(case,) = (case for case in cases if case.name.endswith("with_output_shape"))
text = import_onnx(case.model.SerializeToString())
assert "its 'output_shape' is known only at run time" in text
