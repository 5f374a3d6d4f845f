"""Builds .onnx models, imports them, and runs them on ONNX Runtime.

    model = Model(opset=19)
    model.output(model.node("MaxPool", model.input([1, 3, 8, 8]), kernel_shape=[2, 2]))
    text = import_onnx(model.serialize())

A tensor is its name. No type or shape is declared but those of the inputs.
"""

import re
import subprocess

import numpy as np
import onnx
from onnx import helper, numpy_helper


def data_type(dtype):
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


class Model:
    """`graph` is open to direct edits, and `feeds` has a value for each input."""

    def __init__(self, opset=19):
        self.opset = opset
        self.graph = onnx.GraphProto(name="graph")
        self.feeds = {}
        self.random = np.random.default_rng(opset)
        self.count = 0

    def new_name(self):
        self.count += 1
        return f"t{self.count}"

    def input(self, value, dtype=np.float32, dynamic=()):
        """Adds an input like the array `value`, or a random one of that shape."""
        if not isinstance(value, np.ndarray):
            is_float = np.dtype(dtype).kind == "f"
            value = self.random.uniform(-1, 1, value) * (4 if is_float else 127)
            value = (value if is_float else value.astype(np.int64)).astype(dtype)
        name = self.new_name()
        shape = [
            f"{name}_{axis}" if axis in dynamic else size
            for axis, size in enumerate(value.shape)
        ]
        self.graph.input.append(
            helper.make_tensor_value_info(name, data_type(value.dtype), shape)
        )
        self.feeds[name] = value
        return name

    def constant(self, value):
        """Adds an initializer. Python's floats become float32."""
        if not isinstance(value, np.ndarray | np.generic):
            value = np.asarray(value)
            value = value.astype(np.float32) if value.dtype == np.float64 else value
        name = self.new_name()
        self.graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def operand(self, value):
        """A tuple is the shape of a new input, and a number or a list a constant."""
        if isinstance(value, str):
            return value
        return self.input(value) if isinstance(value, tuple) else self.constant(value)

    def node(self, kind, *inputs, outputs=1, **attributes):
        """Adds a node, and returns its output or the list of them."""
        domain, _, kind = kind.rpartition(".")
        inputs = [self.operand(value) for value in inputs]
        names = [self.new_name() for _ in range(outputs)]
        self.graph.node.append(
            helper.make_node(kind, inputs, names, domain=domain, **attributes)
        )
        return names[0] if outputs == 1 else names

    def declare(self, name, shape, dtype=np.float32):
        self.graph.value_info.append(
            helper.make_tensor_value_info(name, data_type(dtype), shape)
        )

    def output(self, *names):
        self.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
        return self

    def proto(self):
        domains = sorted({node.domain for node in self.graph.node} - {""})
        opsets = [("", self.opset)] + [(domain, 1) for domain in domains]
        return helper.make_model(
            self.graph,
            ir_version=10,
            opset_imports=[helper.make_opsetid(*opset) for opset in opsets],
        )

    def serialize(self):
        return self.proto().SerializeToString()

    def run(self):
        """Returns ONNX Runtime's outputs for `feeds`."""
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = (
            onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        )
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        session = onnxruntime.InferenceSession(self.serialize(), options)
        return session.run(None, self.feeds)


def translate(source):
    """Imports a path or bytes, and returns the finished process."""
    is_path = not isinstance(source, bytes)
    process = subprocess.run(
        ["pool-translate", "--import-onnx", source if is_path else "-"],
        input=None if is_path else source,
        capture_output=True,
    )
    process.stdout = process.stdout.decode()
    process.stderr = process.stderr.decode(errors="replace")
    return process


def import_onnx(source):
    process = translate(source)
    assert process.returncode == 0 and not process.stderr, process.stderr
    return process.stdout


def parse_type(text):
    """Returns a type's shape, with None for what is unknown, and its element type."""
    match = re.fullmatch(r"tensor<((?:[\d?*]+x)*)(.*)>", text)
    if not match or match[1] == "*x":
        return None, match and match[2]
    sizes = match[1].split("x")[:-1]
    return [None if size == "?" else int(size) for size in sizes], match[2]


def result_types(text):
    """Returns the parsed types of the results of the imported function."""
    types = re.search(r"^ *return .*? : (.*) loc\(", text, re.MULTILINE)[1]
    return [parse_type(each) for each in re.split(r", (?=tensor<|none)", types)]


def node_tests(*modules):
    """Returns the onnx package's own test cases from these of its modules."""
    from importlib import import_module

    from onnx.backend.test.case import node

    for module in modules:
        import_module(f"{node.__name__}.{module}")
    return [case for case in node._NodeTestCases if "_expanded" not in case.name]


def add_node_test(model, case, is_constant=lambda index, value: False):
    """Adds the node of a test case to `model`, and returns its expected outputs."""
    (node,) = case.model.graph.node
    inputs, outputs = (
        [
            numpy_helper.to_array(value)
            if isinstance(value, onnx.TensorProto)
            else np.asarray(value)
            for value in values
        ]
        for values in case.data_sets[0]
    )
    names = {"": ""}
    for index, (info, value) in enumerate(
        zip(case.model.graph.input, inputs, strict=True)
    ):
        add = model.constant if is_constant(index, value) else model.input
        names[info.name] = add(value)
    for info in case.model.graph.output:
        names[info.name] = model.new_name()
        model.output(names[info.name])
    copy = model.graph.node.add()
    copy.CopyFrom(node)
    copy.input[:] = [names[name] for name in node.input]
    copy.output[:] = [names[name] for name in node.output]
    return outputs
