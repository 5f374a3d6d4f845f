# RUN: %python %s %t
"""pool-run takes a file with TOSA's pools among its other ops as it is, and also
the linalg that upstream makes of it."""

import sys

import numpy as np
from pool_tools import run
from upstream_lowering import Program, Tensor, tool

NETWORK = """
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %point = "tosa.const"() {values = dense<-3> : tensor<1xi8>} : () -> tensor<1xi8>
  %conv = tosa.conv2d %arg0, %arg1, %zero, %zero, %zero {acc_type = f32,
      dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>,
      stride = array<i64: 1, 1>} : (tensor<2x8x8x3xf32>, tensor<4x1x1x3xf32>,
      tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x8x8x4xf32>
  %relu = tosa.clamp %conv {min_val = -6.0 : f32, max_val = 20.0 : f32}
      : (tensor<2x8x8x4xf32>) -> tensor<2x8x8x4xf32>
  %max = tosa.max_pool2d %relu {kernel = array<i64: 3, 3>, stride = array<i64: 2, 2>,
      pad = array<i64: 0, 1, 1, 0>} : (tensor<2x8x8x4xf32>) -> tensor<2x4x4x4xf32>
  %codes = tosa.cast %max : (tensor<2x4x4x4xf32>) -> tensor<2x4x4x4xi8>
  %avg = tosa.avg_pool2d %codes, %point, %point {acc_type = i32,
      kernel = array<i64: 2, 2>, stride = array<i64: 1, 1>,
      pad = array<i64: 1, 0, 0, 1>}
      : (tensor<2x4x4x4xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<2x4x4x4xi8>
  %reals = tosa.cast %avg : (tensor<2x4x4x4xi8>) -> tensor<2x4x4x4xf32>
  %sum = tosa.add %reals, %max
      : (tensor<2x4x4x4xf32>, tensor<2x4x4x4xf32>) -> tensor<2x4x4x4xf32>
"""
TO_LINALG = "builtin.module(func.func(tosa-to-linalg-named, tosa-to-linalg))"

program = Program(1, sys.argv[1])
for shape in (2, 8, 8, 3), (4, 1, 1, 3):
    program.argument(program.data(shape, "f32"), "f32")
program.lines.append(NETWORK)
program.finish_case(Tensor("%sum", (2, 4, 4, 4), "f32"))
[expected] = program.run_upstream(program.text())

for tosa in program.text(), program.text().replace("tensor<2x", "tensor<?x"):
    for source in tosa, tool("mlir-opt", f"--pass-pipeline={TO_LINALG}", text=tosa):
        [actual] = run(source, *program.inputs)
        np.testing.assert_array_equal(actual, expected, err_msg=source)

        path = program.scratch / "network.mlir"
        path.write_text(source)
        regions = tool("pool-run", path, "--check")
        assert "max" in regions and "avg" in regions, regions
        tool("pool-compile", path, "-o", program.scratch / "network.o")
