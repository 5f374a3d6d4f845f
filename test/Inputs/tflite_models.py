"""Builds .tflite models with LiteRT's own schema, and runs them on LiteRT.

    model = Model()
    x = model.input([1, 4, 4, 3], np.int8, quant=(0.5, 3))
    model.output(model.pool("MAX_POOL_2D", x, size=(2, 2), strides=(2, 2)))
    (y,) = run(model.serialize(), codes)

A tensor is its index, and `quant` is (scale, zero point). A size of -1 is dynamic.
"""

from pathlib import Path

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

TYPES = {
    np.dtype(name.lower()): getattr(schema.TensorType, name)
    for name in "FLOAT16 FLOAT32 FLOAT64 INT8 INT16 INT32 INT64 UINT8 BOOL".split()  # noqa: SIM905
}
DTYPES = {code: dtype for dtype, code in TYPES.items()}
OPERATOR_NAMES = {
    code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()
}


def options(table, **fields):
    """Returns an options table: options("MulOptions", fusedActivationFunction=1)."""
    result = getattr(schema, table + "T")()
    for name, value in fields.items():
        assert hasattr(result, name), name
        setattr(result, name, value)
    return result


def activation_code(name):
    return getattr(schema.ActivationFunctionType, name)


class Model:
    """A model of one subgraph. `graph` and `root` are open to direct edits."""

    def __init__(self):
        self.graph = schema.SubGraphT()
        self.graph.tensors, self.graph.operators = [], []
        self.graph.inputs, self.graph.outputs = [], []
        self.root = schema.ModelT()
        self.root.version = 3
        self.root.subgraphs = [self.graph]
        self.root.buffers = [schema.BufferT()]
        self.root.operatorCodes, self.root.metadata = [], []

    def buffer(self, data):
        buffer = schema.BufferT()
        buffer.data = np.frombuffer(data, np.uint8)
        self.root.buffers.append(buffer)
        return len(self.root.buffers) - 1

    def metadata(self, name, data):
        entry = schema.MetadataT()
        entry.name, entry.buffer = name, self.buffer(data)
        self.root.metadata.append(entry)

    def tensor(self, shape, dtype=np.float32, quant=None, name=None):
        index = len(self.graph.tensors)
        tensor = schema.TensorT()
        tensor.name = name or f"t{index}"
        tensor.type = TYPES[np.dtype(dtype)]
        tensor.hasRank = True
        tensor.shape = [abs(size) for size in shape]
        if -1 in shape:
            tensor.shapeSignature = list(shape)
        if quant:
            tensor.quantization = schema.QuantizationParametersT()
            tensor.quantization.scale = list(np.atleast_1d(quant[0]))
            tensor.quantization.zeroPoint = list(np.atleast_1d(quant[1]))
        self.graph.tensors.append(tensor)
        return index

    def shape(self, x):
        tensor = self.graph.tensors[x]
        return list(tensor.shapeSignature or tensor.shape)

    def like(self, x, shape=None, quant=None, name=None):
        """Adds a tensor that is as `x` in whatever is not given."""
        tensor = self.graph.tensors[x]
        if quant is None and tensor.quantization:
            quant = tensor.quantization.scale, tensor.quantization.zeroPoint
        shape = self.shape(x) if shape is None else shape
        return self.tensor(shape, DTYPES[tensor.type], quant, name)

    def input(self, shape, dtype=np.float32, quant=None, name=None):
        self.graph.inputs.append(self.tensor(shape, dtype, quant, name))
        return self.graph.inputs[-1]

    def output(self, *tensors):
        self.graph.outputs += tensors

    def constant(self, value, dtype=None, quant=None, name=None):
        value = np.asarray(value, dtype)
        index = self.tensor(value.shape, value.dtype, quant, name)
        self.graph.tensors[index].buffer = self.buffer(value.tobytes())
        return index

    def _opcode(self, name, version):
        code = getattr(schema.BuiltinOperator, name, schema.BuiltinOperator.CUSTOM)
        custom = name if code == schema.BuiltinOperator.CUSTOM else None
        codes = self.root.operatorCodes
        for index, known in enumerate(codes):
            key = known.builtinCode, known.customCode, known.version
            if key == (code, custom, version):
                return index
        entry = schema.OperatorCodeT()
        entry.builtinCode, entry.deprecatedBuiltinCode = code, min(code, 127)
        entry.customCode, entry.version = custom, version
        codes.append(entry)
        return len(codes) - 1

    def op(self, name, inputs, output=None, table=None, version=1):
        """Adds an operator, custom if `name` is no built-in. Returns its output,
        which is a tensor or a list of them, by default one like the first input."""
        output = self.like(inputs[0]) if output is None else output
        operator = schema.OperatorT()
        operator.opcodeIndex = self._opcode(name, version)
        operator.inputs = list(inputs)
        operator.outputs = output if isinstance(output, list) else [output]
        if table is not None:
            kind = type(table).__name__[:-1]
            if hasattr(schema.BuiltinOptions, kind):
                operator.builtinOptionsType = getattr(schema.BuiltinOptions, kind)
                operator.builtinOptions = table
            else:
                operator.builtinOptions2Type = getattr(schema.BuiltinOptions2, kind)
                operator.builtinOptions2 = table
        self.graph.operators.append(operator)
        return output

    def pool(
        self, op, x, size, strides=(1, 1), padding="VALID", activation="NONE", **like
    ):
        """Adds AVERAGE_POOL_2D, MAX_POOL_2D or L2_POOL_2D; height comes first."""
        shape = self.shape(x)
        for axis, k, s in zip((1, 2), size, strides, strict=True):
            if shape[axis] != -1:
                shape[axis] = (shape[axis] - (1 if padding == "SAME" else k)) // s + 1
        table = options(
            "Pool2DOptions",
            padding=getattr(schema.Padding, padding),
            filterHeight=size[0],
            filterWidth=size[1],
            strideH=strides[0],
            strideW=strides[1],
            fusedActivationFunction=activation_code(activation),
        )
        return self.op(op, [x], self.like(x, shape, **like), table)

    def reduce(self, op, x, axes, keep_dims=False, **like):
        """Adds MEAN, REDUCE_MAX or their like."""
        sizes = self.shape(x)
        reduced = {axis % len(sizes) for axis in np.atleast_1d(axes)}
        shape = [
            1 if axis in reduced else size
            for axis, size in enumerate(sizes)
            if keep_dims or axis not in reduced
        ]
        inputs = [x, self.constant(axes, np.int32)]
        table = options("ReducerOptions", keepDims=keep_dims)
        return self.op(op, inputs, self.like(x, shape, **like), table)

    def pad(self, x, amounts, value=None):
        """Adds PAD, or PADV2 with a `value`; `amounts` has a pair per axis."""
        shape = [
            size if size == -1 else size + sum(pair)
            for size, pair in zip(self.shape(x), amounts, strict=True)
        ]
        inputs = [x, self.constant(amounts, np.int32)]
        if value is not None:
            inputs.append(self.like(x, []))
            fill = self.graph.tensors[inputs[-1]]
            fill.buffer = self.buffer(np.array(value, DTYPES[fill.type]).tobytes())
        return self.op("PAD" if value is None else "PADV2", inputs, self.like(x, shape))

    def transpose(self, x, permutation):
        shape = [self.shape(x)[axis] for axis in permutation]
        inputs = [x, self.constant(permutation, np.int32)]
        return self.op("TRANSPOSE", inputs, self.like(x, shape))

    def conv(self, x, weights):
        """Adds a float CONV_2D with SAME padding and no bias."""
        bias = self.constant(np.zeros(len(weights)), np.float32)
        inputs = [x, self.constant(weights, np.float32), bias]
        output = self.like(x, self.shape(x)[:3] + [len(weights)])
        table = options("Conv2DOptions", strideW=1, strideH=1)
        return self.op("CONV_2D", inputs, output, table)

    def serialize(self, identifier=b"TFL3"):
        return pack(self.root, identifier)

    def save(self, path):
        Path(path).write_bytes(self.serialize())
        return path


def pack(root, identifier=b"TFL3"):
    builder = flatbuffers.Builder(1024)
    builder.Finish(root.Pack(builder), identifier)
    return bytes(builder.Output())


def unpack(data):
    return schema.ModelT.InitFromPackedBuf(data, 0)


def operator_names(data, subgraph=0):
    """Returns the names of a serialized model's operators, in order."""
    root = unpack(data)
    names = [
        OPERATOR_NAMES[max(code.builtinCode, code.deprecatedBuiltinCode)]
        for code in root.operatorCodes
    ]
    return [names[op.opcodeIndex] for op in root.subgraphs[subgraph].operators]


def load(data, kernels=OpResolverType.BUILTIN_REF):
    return Interpreter(model_content=data, experimental_op_resolver_type=kernels)


def run(data, *inputs, kernels=OpResolverType.BUILTIN_REF):
    """Returns a serialized model's outputs, by default on the reference kernels."""
    interpreter = load(data, kernels)
    details = interpreter.get_input_details()
    for detail, value in zip(details, inputs, strict=True):
        if tuple(detail["shape"]) != value.shape:
            interpreter.resize_tensor_input(detail["index"], value.shape, strict=True)
    interpreter.allocate_tensors()
    for detail, value in zip(details, inputs, strict=True):
        interpreter.set_tensor(detail["index"], value)
    interpreter.invoke()
    return [
        interpreter.get_tensor(detail["index"])
        for detail in interpreter.get_output_details()
    ]


def random_values(rng, shape, dtype):
    """Returns normal floats, or integers from the whole range of their type."""
    if np.issubdtype(dtype, np.integer):
        limits = np.iinfo(dtype)
        return rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)
    return np.asarray(4 * rng.standard_normal(shape)).astype(dtype)
