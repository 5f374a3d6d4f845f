"""LiteRT, with XNNPACK or with only its built-in kernels."""

import copy
import importlib.metadata
import itertools
import time
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from ..layers import SCALE, Array, Layer, Shape
from ..timing import Runner, Unsupported
from ..workload import Workload

_TENSOR_TYPES = {
    "f32": schema.TensorType.FLOAT32,
    "f16": schema.TensorType.FLOAT16,
    "i8": schema.TensorType.INT8,
    "u8": schema.TensorType.UINT8,
    "i16": schema.TensorType.INT16,
}
_POOL_OPERATORS = {
    "max": schema.BuiltinOperator.MAX_POOL_2D,
    "avg": schema.BuiltinOperator.AVERAGE_POOL_2D,
    "l2": schema.BuiltinOperator.L2_POOL_2D,
    "mean": schema.BuiltinOperator.MEAN,
}


class ModelBuilder:
    """Builds a chain of operators. The first tensor is the input."""

    def __init__(self) -> None:
        self._graph = schema.SubGraphT(
            tensors=[], operators=[], inputs=[0], outputs=[0]
        )
        self._model = schema.ModelT(
            version=3,
            subgraphs=[self._graph],
            operatorCodes=[],
            buffers=[schema.BufferT()],
        )

    def add_tensor(self, tensor: Any, data: Array | None = None) -> int:
        tensor.buffer = 0
        if data is not None and len(data):
            tensor.buffer = len(self._model.buffers)
            self._model.buffers.append(schema.BufferT(data=data.view(np.uint8)))
        self._graph.tensors.append(tensor)
        return len(self._graph.tensors) - 1

    def append(self, code: int, result: Any, *constants: int, **options: Any) -> None:
        inputs = [*self._graph.outputs, *constants]
        self._graph.outputs = [self.add_tensor(result)]
        codes = self._model.operatorCodes
        self._graph.operators.append(
            schema.OperatorT(len(codes), inputs, self._graph.outputs, **options)
        )
        codes.append(schema.OperatorCodeT(deprecatedBuiltinCode=code, builtinCode=code))

    def serialize(self) -> bytes:
        builder = flatbuffers.Builder()
        builder.Finish(self._model.Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())


def _tensor(layer: Layer, shape: Shape) -> Any:
    tensor = schema.TensorT(shape=list(shape), type=_TENSOR_TYPES[layer.type])
    if layer.quantized:
        tensor.quantization = schema.QuantizationParametersT(
            scale=[SCALE], zeroPoint=[layer.zero_point]
        )
    return tensor


def _mean_model(layer: Layer) -> bytes:
    model = ModelBuilder()
    model.add_tensor(_tensor(layer, layer.input))
    axes = np.array(layer.spatial_dims, np.int32)
    constant = schema.TensorT(shape=[axes.size], type=schema.TensorType.INT32)
    model.append(
        _POOL_OPERATORS["mean"],
        _tensor(layer, layer.output),
        model.add_tensor(constant, axes),
        builtinOptionsType=schema.BuiltinOptions.ReducerOptions,
        builtinOptions=schema.ReducerOptionsT(keepDims=True),
    )
    return model.serialize()


def _pool_model(own: Layer) -> bytes:
    layer = own.in_layout(channels_first=False)
    if not layer or len(layer.window) > 2 or layer.op == "max-indices":
        raise Unsupported
    if not isinstance(layer.padding, str):
        raise Unsupported
    # A one-dimensional pool is a two-dimensional one of height 1.
    unit = (1,) * (2 - len(layer.window))
    source = layer.input[:1] + unit + layer.input[1:]
    result = layer.output[:1] + unit + layer.output[1:]
    options = schema.Pool2DOptionsT(getattr(schema.Padding, layer.padding.upper()))
    options.filterHeight, options.filterWidth = unit + layer.window
    options.strideH, options.strideW = unit + layer.strides

    model = ModelBuilder()
    model.add_tensor(_tensor(layer, source))
    is_chain = layer.op == "square-avg-sqrt"
    if is_chain:
        model.append(schema.BuiltinOperator.SQUARE, _tensor(layer, source))
    model.append(
        _POOL_OPERATORS["avg" if is_chain else layer.op],
        _tensor(layer, result),
        builtinOptionsType=schema.BuiltinOptions.Pool2DOptions,
        builtinOptions=options,
    )
    if is_chain:
        model.append(schema.BuiltinOperator.SQRT, _tensor(layer, result))
    return model.serialize()


def extract_pools(content: bytes) -> list[bytes]:
    """Returns a model of its own for each pool and mean in a model's main graph.

    A model with a loop gives none, since that might never end on made-up input.
    """
    try:
        # LiteRT verifies the file.
        Interpreter(model_content=content)
    except (RuntimeError, ValueError) as error:
        raise Unsupported(str(error)) from error
    source = schema.ModelT.InitFromPackedBuf(content, 0)
    graph = source.subgraphs[0]
    codes = [
        max(entry.builtinCode, entry.deprecatedBuiltinCode)
        for entry in source.operatorCodes or []
    ]
    if schema.BuiltinOperator.WHILE in codes:
        return []

    def add(model: ModelBuilder, index: int) -> int:
        tensor = graph.tensors[index]
        return model.add_tensor(copy.copy(tensor), source.buffers[tensor.buffer].data)

    models = []
    for operator in graph.operators or []:
        code = codes[operator.opcodeIndex]
        if code not in _POOL_OPERATORS.values():
            continue
        model = ModelBuilder()
        _, *constants = [add(model, index) for index in operator.inputs]
        model.append(
            code,
            copy.copy(graph.tensors[operator.outputs[0]]),
            *constants,
            builtinOptionsType=operator.builtinOptionsType,
            builtinOptions=operator.builtinOptions,
        )
        models.append(model.serialize())
    return models


class ModelRunner:
    """Runs a model in the interpreter's own buffers, which are 64-byte aligned."""

    def __init__(self, model: bytes, xnnpack: bool, overhead: float) -> None:
        plain = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
        self._overhead = overhead
        try:
            self._interpreter = Interpreter(
                model_content=model,
                num_threads=1,
                experimental_op_resolver_type=OpResolverType.AUTO if xnnpack else plain,
            )
            self._interpreter.allocate_tensors()
            for detail in self._interpreter.get_input_details():
                self._interpreter.tensor(detail["index"])().fill(0)
            self._interpreter.invoke()
        except (RuntimeError, ValueError) as error:
            raise Unsupported(str(error)) from error

    def set_input(self, data: Array) -> None:
        detail = self._interpreter.get_input_details()[0]
        self._interpreter.set_tensor(detail["index"], data.reshape(detail["shape"]))

    def run(self) -> list[Array]:
        self._interpreter.invoke()
        details = self._interpreter.get_output_details()
        return [self._interpreter.get_tensor(detail["index"]) for detail in details]

    def time(self, repeats: int) -> float:
        # The public invoke() spends a microsecond on checks first.
        invoke = self._interpreter._interpreter.Invoke
        start = time.perf_counter_ns()
        for _ in itertools.repeat(None, repeats):
            invoke()
        elapsed = (time.perf_counter_ns() - start) / 1000
        return max(elapsed - self._overhead * repeats, 0.001)


class LiteRT:
    """The wheel does not export the interpreter's C API.

    So calls come from Python, and the time of calling an empty model is taken off.
    """

    def __init__(self, xnnpack: bool) -> None:
        self.version = importlib.metadata.version("ai-edge-litert")
        self._xnnpack = xnnpack
        empty = ModelBuilder()
        empty.add_tensor(schema.TensorT(shape=[1]))
        runner = ModelRunner(empty.serialize(), xnnpack, overhead=0)
        self._overhead = min(runner.time(200) for _ in range(50)) / 200

    def load(self, model: bytes) -> ModelRunner:
        return ModelRunner(model, self._xnnpack, self._overhead)

    def prepare(self, work: Workload) -> list[Runner]:
        build = _mean_model if work.layer.op == "mean" else _pool_model
        try:
            runner = self.load(build(work.layer))
        except Unsupported:
            return []
        runner.set_input(work.input)
        return [runner]
