# RUN: %python %s
"""The rarer parts of the formats come back as they were."""

import io
import struct
import zipfile

import flatbuffers
import numpy as np
import tflite_checks as check
import tflite_models as tfl
from tflite_models import options, schema

CLEAN_UP = "--canonicalize", "--cse", "--pool-optimize"


def assert_survives(model, *passes):
    data = model if isinstance(model, bytes) else model.serialize()
    copy = check.round_trip(data, *passes)
    check.assert_same_model(data, copy)
    return copy


def make_chain():
    """Returns a model that --canonicalize changes."""
    model = tfl.Model()
    x = model.op("SQUARE", [model.input([1, 4, 4, 2])])
    model.output(model.op("SQRT", [model.pool("AVERAGE_POOL_2D", x, (2, 2))]))
    return model


def get_metadata(data):
    root = tfl.unpack(data)
    entries = root.metadata or []
    return {m.name.decode(): bytes(root.buffers[m.buffer].data) for m in entries}


def test_every_options_table():
    """Each field of each table in LiteRT's schema has a value of its own."""
    model = tfl.Model()
    x = model.input([2])
    unions = vars(schema.BuiltinOptions) | vars(schema.BuiltinOptions2)
    for kind in (name for name in unions if name.endswith("Options")):
        table = options(kind)
        for number, (name, default) in enumerate(vars(table).items()):
            is_vector = hasattr(
                getattr(schema, kind), f"{name[0].upper()}{name[1:]}Length"
            )
            scalar = "text" if default is None else type(default)(4 * number + 40)
            setattr(table, name, [1, 0, 1] if is_vector else scalar)
        model.output(model.op("TANH", [x], table=table))
    assert_survives(model)
    bytecode = check.import_model(model.serialize(), "--emit-bytecode")
    assert bytecode.startswith(b"ML\xefR")
    copy = check.export(check.optimize(bytecode, "--emit-bytecode"))
    check.assert_same_model(model.serialize(), copy)


class FutureOptions:
    """A table with a number and a string in a nested table."""

    def Pack(self, builder):
        text = builder.CreateString("from the future")
        builder.StartObject(1)
        builder.PrependUOffsetTRelativeSlot(0, text, 0)
        inner = builder.EndObject()
        builder.StartObject(2)
        builder.PrependInt64Slot(0, 1 << 40, 0)
        builder.PrependUOffsetTRelativeSlot(1, inner, 0)
        return builder.EndObject()


def test_unknown_operator_and_options():
    model = tfl.Model()
    model.output(model.op("TANH", [model.input([2])]))
    model.root.operatorCodes[0].builtinCode = 999
    model.root.operatorCodes[0].deprecatedBuiltinCode = 127
    model.graph.operators[0].builtinOptionsType = 180
    model.graph.operators[0].builtinOptions = FutureOptions()
    copy = assert_survives(model)
    assert len(check.round_trip(copy)) == len(copy)
    table = schema.Model.GetRootAs(copy).Subgraphs(0).Operators(0).BuiltinOptions()
    assert table.GetSlot(4, 0, flatbuffers.number_types.Int64Flags) == 1 << 40
    inner = flatbuffers.table.Table(copy, table.Indirect(table.Pos + table.Offset(6)))
    assert inner.String(inner.Pos + inner.Offset(4)) == b"from the future"


def test_tensors():
    model = tfl.Model()
    x = model.input([-1, 4], name='odd "name"\n\x00é')
    model.graph.tensors[x].shape = [7, 4]
    # Equal codes with different scales must not be merged.
    weights = [
        model.constant(np.ones((2, 4)), np.int8, ([scale, 2], [0, 0]))
        for scale in (0.5, 0.25)
    ]
    sparse = model.constant([1, 2, 3], np.float32)
    model.graph.tensors[sparse].shape = [4, 4]
    rows = options("DimensionMetadata", denseSize=4)
    columns = options(
        "DimensionMetadata",
        format=1,
        arraySegmentsType=schema.SparseIndexVector.Uint16Vector,
        arraySegments=options("Uint16Vector", values=[0, 1, 1, 2, 3]),
        arrayIndicesType=schema.SparseIndexVector.Int32Vector,
        arrayIndices=options("Int32Vector", values=[0, 3, 1]),
    )
    model.graph.tensors[sparse].sparsity = options(
        "SparsityParameters", traversalOrder=[0, 1], dimMetadata=[rows, columns]
    )
    others = []
    for code in range(24):
        others.append(model.constant(np.arange(code + 1), np.uint8))
        model.graph.tensors[others[-1]].type = code
    model.graph.tensors[others[14]].variantTensors = [
        options("VariantSubType", shape=[2], type=2, hasRank=True)
    ]
    external = model.tensor([8])
    model.graph.tensors[external].externalBuffer = 5
    model.root.externalBufferGroups = [options("ExternalBufferGroup", name="w.bin")]
    model.root.externalBuffers = [options("ExternalBuffer", id=5, offset=8, length=32)]
    model.constant([1, 2], np.int32, name="unused")
    model.buffer(b"unused")
    y = model.op("Mine", [x, -1, *weights, sparse, *others, external, -1], version=3)
    model.graph.tensors[y].quantization = options(
        "QuantizationParameters", min=[-np.inf], max=[0.1]
    )
    operator = model.graph.operators[0]
    operator.customOptions, operator.debugMetadataIndex = list(range(250)) * 2, 4
    operator.intermediates = [model.tensor([0], np.int16, (0.5, 0))]
    model.output(y, x, y, weights[0])
    assert_survives(model)
    assert_survives(model, *CLEAN_UP)


def test_constant_shared_with_an_opaque_operator():
    for metadata in ("mine", "COMPRESSION_METADATA"):
        model = tfl.Model()
        model.metadata(metadata, b"data")
        x = model.input([1, 4, 4, 2])
        mean = model.reduce("MEAN", x, [1, 2])
        inputs = model.graph.operators[0].inputs
        for name in ("SUM", "REDUCE_MAX", "REDUCE_MIN"):
            model.output(model.op(name, inputs, model.like(mean)))
        model.output(mean)
        assert_survives(model)


def test_wrong_or_missing_stored_shapes():
    model = tfl.Model()
    x = model.op("Mine", [model.input([1, 4, 4, 2])])
    pooled = [model.pool("MAX_POOL_2D", each, (2, 2)) for each in (0, x)]
    model.graph.tensors[pooled[0]].shape = [1, 9]
    model.graph.tensors[x].shape, model.graph.tensors[x].hasRank = [], False
    model.output(*pooled)
    assert check.import_model(model.serialize()).count(b"= pool.max ") == 2
    assert_survives(model)


def test_scale_mismatch_and_widened_exponent():
    model = tfl.Model()
    codes = model.input([1, 4, 4, 2], np.int8, (0.5, 3))
    pooled = model.pool(
        "AVERAGE_POOL_2D", codes, (2, 2), activation="RELU6", quant=(0.1, -9)
    )
    two = model.op("DEQUANTIZE", [model.constant(2, np.float16)], model.tensor([]))
    model.output(pooled, model.op("POW", [model.input([3]), two]))
    assert_survives(model)
    inputs = np.arange(-64, 64, 4, np.int8).reshape(1, 4, 4, 2), np.float32([1, 2, 3])
    after = tfl.run(check.round_trip(model.serialize(), *CLEAN_UP), *inputs)
    for pair in zip(after, tfl.run(model.serialize(), *inputs), strict=True):
        check.assert_close(*pair)


def test_state_is_neither_removed_nor_merged():
    model = tfl.Model()
    x, state = model.input([2]), model.tensor([2])
    model.graph.tensors[state].isVariable = True
    model.op("ADD", [x, state], state)
    model.op("SQUARE", [state])
    model.op("ADD", [x, state], state)
    for name in ("RANDOM_UNIFORM", "RANDOM_UNIFORM", "Mine", "ASSIGN_VARIABLE"):
        model.op(name, [x])
    model.output(state)
    assert_survives(model, *CLEAN_UP)


def test_data_after_the_flatbuffer():
    model = make_chain()
    weights = model.constant([0], np.float32)
    model.graph.tensors[weights].shape = [100]
    model.output(model.op("Mine", [weights]))
    payload = np.arange(100, dtype=np.float32).tobytes()
    model.root.buffers[-1] = options("Buffer", offset=2048, size=400)
    model.graph.operators[-1].largeCustomOptionsOffset = 2448
    model.graph.operators[-1].largeCustomOptionsSize = 7
    flat = model.serialize().ljust(2048, b"\0") + payload + b"options"

    appended, alone = io.BytesIO(flat), io.BytesIO()
    for file in (appended, alone):
        with zipfile.ZipFile(file, "a") as archive:
            archive.writestr("labels.txt", "cat\ndog\n")
            archive.writestr("vocabulary.txt", "word\n" * 100)
            archive.comment = b"a comment"
    for data in (appended.getvalue(), flat + alone.getvalue()):
        copy = assert_survives(data)
        # Unlike Python, the Task library takes offsets from the file's start.
        (directory,) = struct.unpack_from("<I", copy, copy.rindex(b"PK\5\6") + 16)
        (entry,) = struct.unpack_from("<I", copy, directory + 42)
        assert copy[entry : entry + 4] == b"PK\3\4"
        assert tfl.unpack(copy).buffers[-1].offset % 16 == 0


def test_stale_metadata():
    model = make_chain()
    stale = "OfflineMemoryAllocation", "model_control_dependencies", "ONE_op_table"
    for name in (*stale, "TFLITE_METADATA", "mine"):
        model.metadata(name, name.encode())
    assert_survives(model)
    ir = check.optimize(check.import_model(model.serialize()), "--canonicalize")
    process = check.call("pool-translate", "--export-tflite", data=ir)
    assert set(get_metadata(process.stdout)) == {"TFLITE_METADATA", "mine"}
    for name in stale:
        assert f"warning: dropped the metadata '{name}'" in process.stderr.decode()


def test_minimum_runtime_rises_with_new_operators():
    model = tfl.Model()
    model.output(model.pool("L2_POOL_2D", model.input([1, 4, 4, 2]), (2, 2)))
    model.metadata("min_runtime_version", b"1.5.0".ljust(16, b"\0"))
    after = check.round_trip(model.serialize(), "--pool-decompose-l2")
    # SQUARE came with TFLite 1.12.
    assert get_metadata(after)["min_runtime_version"] == b"1.12.0".ljust(16, b"\0")


def test_tensor_numbers_in_other_data_stay_right():
    model = make_chain()
    scales = model.constant([0.5], np.float16, name="scales")
    weights = model.constant(np.ones((1, 32)), np.int8, name="weights")
    model.graph.tensors[weights].quantization = options(
        "QuantizationParameters",
        detailsType=schema.QuantizationDetails.BlockwiseQuantization,
        details=options("BlockwiseQuantization", scales=scales, blockShape=[1, 32]),
    )
    model.output(model.op("Mine", [weights], model.tensor([1])))
    assert_survives(model)
    after = check.round_trip(model.serialize(), *CLEAN_UP)
    assert tfl.operator_names(after) == ["L2_POOL_2D", "CUSTOM"]
    tensors = tfl.unpack(after).subgraphs[0].tensors
    assert tensors[tensors[weights].quantization.details.scales].name == b"scales"


def test_signature_follows_a_renumbered_output():
    model = make_chain()
    ports = [
        options("TensorMap", name=n, tensorIndex=i) for n, i in (("x", 0), ("y", 3))
    ]
    model.root.signatureDefs = [
        options("SignatureDef", inputs=ports[:1], outputs=ports[1:], signatureKey="rms")
    ]
    runner = tfl.load(check.round_trip(model.serialize(), *CLEAN_UP))
    result = runner.get_signature_runner("rms")(x=np.full((1, 4, 4, 2), -3, np.float32))
    check.assert_close(result["y"], np.full((1, 3, 3, 2), 3, np.float32))


def test_circle():
    model = make_chain()
    model.root.version = 0
    as_tflite = check.export(check.import_model(model.serialize(b"CIR0")))
    assert check.describe(as_tflite) == check.describe(make_chain().serialize())
    model.output(model.op("TANH", [0]))
    code = model.root.operatorCodes[-1]
    code.deprecatedBuiltinCode, code.builtinCode = -2, 0
    ir = check.import_model(assert_survives(model.serialize(b"CIR0")))
    assert b'pool.opaque "INSTANCE_NORM"' in ir
    assert "only Circle has this operator" in check.refusal("--export-tflite", ir)


def test_models_that_cannot_be_laid_out_again():
    model = make_chain()
    model.metadata("LiteRtStamp", b"npu")
    ir = check.import_model(model.serialize())
    assert "compiled for an NPU" in check.refusal("--export-tflite", ir)

    class FutureBuffer:
        def Pack(self, builder):
            builder.StartObject(4)
            builder.PrependInt32Slot(3, 1, 0)
            return builder.EndObject()

    model = make_chain()
    model.root.buffers.append(FutureBuffer())
    ir = check.import_model(model.serialize())
    assert "'buffer' table has a field" in check.refusal("--export-tflite", ir)


for name, test in list(globals().items()):
    if name.startswith("test_"):
        test()
