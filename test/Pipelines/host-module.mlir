// RUN: pool-opt %s --pool-to-llvm | mlir-runner -O3 | FileCheck %s
// RUN: pool-opt %s --pool-to-llvm=engine=linalg | mlir-runner | FileCheck %s

// The convolution adds neighbours: 1 2 4 8 16 gives 3 6 12 24. Their pairs
// average to 4.5 and 18.
func.func @layer(%x: tensor<1x5x1xf32>) -> tensor<1x2x1xf32> {
  %filter = arith.constant dense<1.0> : tensor<2x1x1xf32>
  %zeros = arith.constant dense<0.0> : tensor<1x4x1xf32>
  %sums = linalg.conv_1d_nwc_wcf
      ins(%x, %filter : tensor<1x5x1xf32>, tensor<2x1x1xf32>)
      outs(%zeros : tensor<1x4x1xf32>) -> tensor<1x4x1xf32>
  %y = pool.avg %sums window<size = [2], strides = [2]>
      : tensor<1x4x1xf32> -> tensor<1x2x1xf32>
  return %y : tensor<1x2x1xf32>
}

// 4.5 * 18, by way of the host's own buffer, bf16, and a function of libm that
// LLVM has no intrinsic for: the cube root of 81 + 44.
// CHECK: 5.000000e+00
func.func @main() -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %x = arith.constant dense<[[[1.0], [2.0], [4.0], [8.0], [16.0]]]>
      : tensor<1x5x1xf32>
  %y = call @layer(%x) : (tensor<1x5x1xf32>) -> tensor<1x2x1xf32>
  %first = tensor.extract %y[%c0, %c0, %c0] : tensor<1x2x1xf32>
  %second = tensor.extract %y[%c0, %c1, %c0] : tensor<1x2x1xf32>
  %product = arith.mulf %first, %second : f32
  %short = arith.truncf %product : f32 to bf16
  %cell = memref.alloc() : memref<bf16>
  memref.store %short, %cell[] : memref<bf16>
  %loaded = memref.load %cell[] : memref<bf16>
  memref.dealloc %cell : memref<bf16>
  %addend = arith.constant 44.0 : bf16
  %cube = arith.addf %loaded, %addend : bf16
  %wide = arith.extf %cube : bf16 to f32
  %root = math.cbrt %wide : f32
  return %root : f32
}
