"""ONNX Runtime, through the C API of the library in its wheel."""

import contextlib
import ctypes
import importlib.metadata
import itertools
import math
import weakref
from ctypes import c_size_t, c_void_p
from typing import Any

import numpy as np
from onnx import NodeProto, helper, numpy_helper

from ..harness import Harness, NativeRunner
from ..layers import SCALE, Array, Layer
from ..timing import Runner, Unsupported
from ..workload import Workload

# The wheel has no header. These are places in `struct OrtApi`, which only grows.
_API_VERSION = 8
_SLOTS = {
    "GetErrorMessage": 2,
    "CreateEnv": 3,
    "DisableTelemetryEvents": 6,
    "CreateSessionFromArray": 8,
    "CreateSessionOptions": 10,
    "SetSessionGraphOptimizationLevel": 23,
    "SetIntraOpNumThreads": 24,
    "CreateRunOptions": 39,
    "CreateTensorWithDataAsOrtValue": 49,
    "CreateCpuMemoryInfo": 69,
    "RunWithBinding": 133,
    "CreateIoBinding": 134,
    "BindInput": 136,
    "BindOutput": 137,
    "ReleaseSession": 95,
    "ReleaseSessionOptions": 100,
}
_LOG_ONLY_FATAL = 4
# The highest level blocks the channels, which pays only for some layers.
_OPTIMIZATION_LEVELS = (1, 99)
# AveragePool is many times slower from opset 19 on.
_OPSETS = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]


def _window(layer: Layer) -> dict[str, Any]:
    pads = [axis.before for axis in layer.axes] + [axis.after for axis in layer.axes]
    return {"kernel_shape": layer.window, "strides": layer.strides, "pads": pads}


def _quantized_nodes(layer: Layer) -> list[NodeProto]:
    def contributed(op: str, inputs: list[str], **attributes: Any) -> list[NodeProto]:
        return [
            helper.make_node(op, inputs, ["y"], domain="com.microsoft", **attributes)
        ]

    inputs = ["x", "scale", "zero", "scale", "zero"]
    last = int(not layer.channels_first)
    if layer.op == "mean":
        return contributed("QLinearGlobalAveragePool", inputs, channels_last=last)
    window = _window(layer)
    if layer.op == "avg":
        return contributed("QLinearAveragePool", inputs, channels_last=last, **window)
    if last:
        return contributed("NhwcMaxPool", ["x"], **window) if layer.op == "max" else []
    return _channels_first_nodes(layer)


def _channels_first_nodes(layer: Layer) -> list[NodeProto]:
    node = helper.make_node
    if layer.op == "mean":
        return [node("GlobalAveragePool", ["x"], ["y"])]
    window = _window(layer)
    return {
        "max": [node("MaxPool", ["x"], ["y"], **window)],
        "max-indices": [node("MaxPool", ["x"], ["y", "indices"], **window)],
        "avg": [node("AveragePool", ["x"], ["y"], **window)],
        "square-avg-sqrt": [
            node("Mul", ["x", "x"], ["square"]),
            node("AveragePool", ["square"], ["mean"], **window),
            node("Sqrt", ["mean"], ["y"]),
        ],
    }.get(layer.op, [])


def _graphs(layer: Layer) -> list[list[NodeProto]]:
    """Returns each list of nodes that computes the layer in its own layout."""
    if layer.quantized:
        return [_quantized_nodes(layer)]
    graphs = [_channels_first_nodes(layer)] if layer.channels_first else []
    if layer.op == "mean":
        axes = layer.spatial_dims
        graphs.append([helper.make_node("ReduceMean", ["x"], ["y"], axes=axes)])
    return graphs


def _serialize(
    layer: Layer, nodes: list[NodeProto], tensors: dict[str, Array]
) -> bytes:
    source, *results = [
        helper.make_tensor_value_info(
            name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape
        )
        for name, array in tensors.items()
    ]
    constants = [
        numpy_helper.from_array(np.array(SCALE, np.float32), "scale"),
        numpy_helper.from_array(np.array(layer.zero_point, layer.dtype), "zero"),
    ]
    graph = helper.make_graph(nodes, "layer", [source], results, constants)
    model = helper.make_model(graph, opset_imports=_OPSETS, ir_version=8)
    serialized: bytes = model.SerializeToString()
    return serialized


class _PlaneIndices:
    """Converts ONNX's indices, which count through the whole tensor, when checking."""

    def __init__(self, runner: NativeRunner, layer: Layer) -> None:
        self._runner = runner
        self._plane = math.prod(axis.extent for axis in layer.axes)

    def run(self) -> list[Array]:
        values, indices = self._runner.run()
        return [values, indices % self._plane]

    def time(self, repeats: int) -> float:
        return self._runner.time(repeats)


class OnnxRuntime:
    def __init__(self, harness: Harness) -> None:
        wheel = importlib.metadata.distribution("onnxruntime")
        self.version = wheel.version
        path = wheel.locate_file(f"onnxruntime/capi/libonnxruntime.so.{self.version}")
        table = ctypes.POINTER(c_void_p)
        get_base = ctypes.CDLL(str(path)).OrtGetApiBase
        get_base.restype = table
        self._api = ctypes.CFUNCTYPE(table, ctypes.c_uint32)(get_base()[0])(
            _API_VERSION
        )
        self._harness = harness
        self._environment = self._create("CreateEnv", _LOG_ONLY_FATAL, b"benchmark")
        self._call("DisableTelemetryEvents", self._environment)
        self._memory = self._create("CreateCpuMemoryInfo", 0, 0)
        self._run_options = self._create("CreateRunOptions")

    def _function(self, name: str, result: Any = c_void_p) -> Any:
        return ctypes.CFUNCTYPE(result)(self._api[_SLOTS[name]])

    def _call(self, name: str, *arguments: Any) -> None:
        if status := self._function(name)(*arguments):
            message = self._function("GetErrorMessage", ctypes.c_char_p)
            raise Unsupported(message(c_void_p(status)).decode())

    def _create(self, name: str, *arguments: Any) -> c_void_p:
        created = c_void_p()
        self._call(name, *arguments, ctypes.byref(created))
        return created

    def _open_session(self, model: bytes, level: int) -> c_void_p:
        options = self._create("CreateSessionOptions")
        try:
            self._call("SetIntraOpNumThreads", options, 1)
            self._call("SetSessionGraphOptimizationLevel", options, level)
            arguments = self._environment, model, c_size_t(len(model)), options
            session = self._create("CreateSessionFromArray", *arguments)
        finally:
            self._function("ReleaseSessionOptions", None)(options)
        release = self._function("ReleaseSession", None)
        weakref.finalize(session, release, c_void_p(session.value))
        return session

    def _bind(self, session: c_void_p, tensors: dict[str, Array]) -> c_void_p:
        binding = self._create("CreateIoBinding", session)
        for name, array in tensors.items():
            value = self._create(
                "CreateTensorWithDataAsOrtValue",
                *(self._memory, array.ctypes, c_size_t(array.nbytes)),
                *(array.ctypes.shape_as(ctypes.c_int64), c_size_t(array.ndim)),
                int(helper.np_dtype_to_tensor_dtype(array.dtype)),
            )
            function = "BindInput" if name == "x" else "BindOutput"
            self._call(function, binding, name.encode(), value)
        return binding

    def _prepare_graph(
        self, layer: Layer, nodes: list[NodeProto], level: int, work: Workload
    ) -> Runner:
        tensors = {"x": work.input.reshape(layer.input)}
        for name, output in zip(("y", "indices"), work.outputs, strict=False):
            tensors[name] = output.reshape(layer.output)
        session = self._open_session(_serialize(layer, nodes, tensors), level)
        arguments = session, self._run_options, self._bind(session, tensors)
        self._call("RunWithBinding", *arguments)
        call = (self._function("RunWithBinding"), *arguments)
        runner = self._harness.bind([call], work.outputs)
        return _PlaneIndices(runner, layer) if "indices" in tensors else runner

    def prepare(self, work: Workload) -> list[Runner]:
        views = filter(None, map(work.layer.in_layout, (False, True)))
        graphs = [(view, nodes) for view in views for nodes in _graphs(view) if nodes]
        runners = []
        for (view, nodes), level in itertools.product(graphs, _OPTIMIZATION_LEVELS):
            with contextlib.suppress(Unsupported):
                runners.append(self._prepare_graph(view, nodes, level, work))
        return runners
