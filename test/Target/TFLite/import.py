# RUN: %python %s | FileCheck %s
"""Which operators become which ops, and which stay opaque."""

# ruff: noqa: E501

import re

import numpy as np
import tflite_checks as check
from tflite_models import Model, options


def show(name, model):
    """Prints the IR without the records for export."""
    ir = check.import_model(model.serialize(), "--mlir-print-local-scope").decode()
    check.assert_same_model(model.serialize(), check.export(ir))
    print(f"== {name}", re.sub(r" options \{.*\} :", " :", ir), sep="\n")


# CHECK-LABEL: == pools
# CHECK: @main(%[[X:[a-z0-9_]+]]: tensor<?x8x9x3xf32> {pool.name = "x", pool.stored_shape = array<i64: 1, 8, 9, 3>
# CHECK: pool.avg %[[X]] window<size = [3, 2], strides = [1, 2], padding = same> clamp<0.0, 6.0> {{.*}} -> tensor<?x8x5x3xf32> loc("average")
# CHECK: pool.max %[[X]] window<size = [2, 2]> ignore_nan {pool.stored_shape = [array<i64: 1, 7, 8, 3>]
# CHECK: pool.l2 %[[X]] window<size = [2, 2]> clamp<-1.0, 1.0>
# CHECK: pool.mean %[[X]] axes = [-1, 1] {{.*}} -> tensor<?x9xf32>
# CHECK: pool.adaptive_max %[[X]] output_size = [1, 1] ignore_nan
# CHECK-NEXT: tensor.collapse_shape {{.*}} into tensor<?x3xf32>
# CHECK: pool.adaptive_max %[[X]] output_size = [1, 1] channels_first
# CHECK: pool.opaque "REDUCE_MAX"(%[[X]], %{{[a-z0-9_]+}}) :
model = Model()
x = model.input([-1, 8, 9, 3], name="x")
model.pool("AVERAGE_POOL_2D", x, (3, 2), (1, 2), "SAME", "RELU6", name="average")
model.pool("MAX_POOL_2D", x, (2, 2), activation="TANH")
model.pool("L2_POOL_2D", x, (2, 2), activation="RELU_N1_TO_1")
model.reduce("MEAN", x, [-1, 1])
model.reduce("REDUCE_MAX", x, [2, 1])
model.reduce("REDUCE_MAX", x, [2, -1], keep_dims=True)
model.reduce("REDUCE_MAX", x, [0])
show("pools", model)

# CHECK-LABEL: == neighbours
# CHECK-COUNT-2: arith.mulf %arg0, %arg0
# CHECK: math.sqrt %arg0
# CHECK: math.absf %arg0
# CHECK: %[[HALF:[a-z0-9_]+]] = arith.constant dense<5.000000e-01> : tensor<2x4xf32>
# CHECK: math.powf %arg0, %[[HALF]]
# CHECK: %[[RAISED:[a-z0-9_]+]] = arith.maximumf %arg0
# CHECK: arith.minimumf %[[RAISED]]
# CHECK: tensor.pad %arg0 low[0, 1] high[0, 2]
# CHECK: linalg.transpose ins(%arg0 {{.*}} permutation = [1, 0]
# CHECK: pool.opaque "MUL"(%arg0, %{{[a-z0-9_]+}})
# CHECK: %[[CODES:[a-z0-9_]+]] = pool.quantize %arg0 {{.*}}!quant.uniform<u8:f32, 5.000000e-01:130>
# CHECK: quant.scast %[[CODES]]
# CHECK: arith.constant dense<-126>
# CHECK-NEXT: arith.maxui
# CHECK: pool.dequantize
# CHECK: pool.opaque "RELU"(%[[CODES]])
model = Model()
x = model.input([2, 4])
model.op("SQUARE", [x])
model.op("MUL", [x, x], table=options("MulOptions"))
model.op("SQRT", [x])
model.op("ABS", [x])
model.op("POW", [x, model.constant(0.5, np.float32)])
model.op("RELU6", [x])
model.pad(x, [[0, 0], [1, 2]])
model.transpose(x, [1, 0])
model.op("MUL", [x, model.constant([1, 2, 3, 4], np.float32)])
codes = model.op("QUANTIZE", [x], model.tensor([2, 4], np.uint8, (0.5, 130)))
model.op("DEQUANTIZE", [model.op("RELU", [codes])], model.like(x))
model.op("RELU", [codes], model.like(codes, quant=(0.25, 0)))
show("neighbours", model)

# CHECK-LABEL: == opaque pools
# CHECK: reason "its window of 5 does not fit the size 4 of axis 1"
# CHECK: reason "its window of 2x2 or its strides of 0x1 are not positive"
# CHECK: reason "its options are missing or unknown"
# CHECK: reason "it pools i64 to i64"
# CHECK: reason "it pools i8 to i8"
# CHECK: reason "tensor 'per channel' is not a dense value with at most one valid scale"
# CHECK: reason "its input has rank 1, not 4"
# CHECK: reason "its axes are not a constant"
# CHECK: reason "axis 4 is out of range for rank 4"
# CHECK: pool.opaque "MaxPool3D"(%arg0) stateful reason "it is a custom operator
# CHECK: "REDUCE_WINDOW"(%arg0) reason "general reductions of windows
# CHECK: "STABLEHLO_REDUCE_WINDOW"(%arg0) reason "general reductions of windows
model = Model()
x = model.input([1, 4, 4, 2])
model.pool("MAX_POOL_2D", x, (5, 1))
model.pool("MAX_POOL_2D", x, (2, 2))
model.graph.operators[-1].builtinOptions.strideH = 0
model.op("MAX_POOL_2D", [x])
model.pool("MAX_POOL_2D", model.input([1, 4, 4, 2], np.int64), (2, 2))
model.pool("L2_POOL_2D", model.input([1, 4, 4, 2], np.int8), (2, 2))
codes = model.input([1, 4, 4, 2], np.int8, ([1, 2], [0, 0]), "per channel")
model.pool("MAX_POOL_2D", codes, (2, 2))
axes = model.input([1], np.int32)
model.op("MAX_POOL_2D", [axes], table=options("Pool2DOptions"))
model.op("MEAN", [x, axes])
model.reduce("MEAN", x, [4])
model.op("MaxPool3D", [x])
model.op("REDUCE_WINDOW", [x])
model.op("STABLEHLO_REDUCE_WINDOW", [x])
show("opaque pools", model)
