# RUN: %python %s
"""A bad file gets one message with its place and cause."""

import numpy as np
import tflite_checks as check
from tflite_models import Model, options


def expect(data, message):
    (line,) = check.refusal("--import-tflite", data).splitlines()
    assert line.startswith("<stdin>") and message in line, line


def make_model():
    model = Model()
    x = model.input([1, 4, 4, 2], name="image")
    model.output(
        model.op("RESHAPE", [x], table=options("ReshapeOptions", newShape=[77]))
    )
    return model


def expect_edit(select, field, value, message):
    model = make_model()
    setattr(select(model), field, value)
    expect(model.serialize(), message)


def tensor(model):
    return model.graph.tensors[0]


def operator(model):
    return model.graph.operators[0]


def root(model):
    return model.root


good = make_model().serialize()
expect(good[:-20], "cut short or damaged")
expect(b"\0" * 64, "this is not a TFLite model")
expect(b"PK\3\4" + b"\0" * 64, "this is an archive")
shape = np.int32([1, 77]).tobytes()
expect(good.replace(shape, np.int32([9999, 77]).tobytes()), "its options are damaged")

expect_edit(tensor, "buffer", 9, "subgraph 0: tensor 0 ('image'): it uses buffer 9")
expect_edit(tensor, "shape", [1] * 33, "its rank of 33 is above the limit of 32")
expect_edit(tensor, "shape", [2**30] * 3, "more than the limit of 2^56 elements")
expect_edit(tensor, "shape", [-2], "it has the size -2")
expect_edit(
    operator, "inputs", [5], "operator 0: an input is tensor 5, but there are 2"
)
expect_edit(operator, "opcodeIndex", 1, "it has operator code 1, but there are 1")
expect_edit(root, "version", 2, "schema version 2")
expect_edit(root, "subgraphs", [], "the model has no subgraph")
signature = options("SignatureDef", subgraphIndex=1)
expect_edit(root, "signatureDefs", [signature], "signature 0: it is for subgraph 1")
buffer = options("Buffer", offset=100, size=2**64 - 50)
expect_edit(root, "buffers", [buffer], "is the file cut short?")


class Shared:
    """Is written once, however often it is listed."""

    def __init__(self, table):
        self.table, self.offset = table, None

    def Pack(self, builder):
        self.offset = self.offset or self.table.Pack(builder)
        return self.offset


model = make_model()
tensor(model).name = "n" * 100_000
model.graph.tensors = [Shared(tensor(model))] * 1000
expect(model.serialize(), "unfolds to more than 16 times its size")
