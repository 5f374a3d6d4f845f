// RUN: pool-opt %s --convert-pool-to-linalg -o %t.mlir
// RUN: FileCheck %s --check-prefix=IR < %t.mlir
// RUN: mlir-opt %t.mlir --convert-elementwise-to-linalg --one-shot-bufferize=bufferize-function-boundaries \
// RUN:   --convert-linalg-to-loops --expand-strided-metadata --lower-affine --convert-scf-to-cf \
// RUN:   --convert-to-llvm --reconcile-unrealized-casts \
// RUN: | mlir-runner --entry-point-result=void \
// RUN:   --shared-libs=%llvm_lib_dir/libmlir_runner_utils.so,%llvm_lib_dir/libmlir_c_runner_utils.so \
// RUN: | FileCheck %s

!codes = !quant.uniform<u8:f32, 0.5:3>
func.func private @printMemrefF32(tensor<*xf32>)

// IR-LABEL: @average
// IR: tensor.pad
// IR: linalg.fill
// IR: linalg.generic {{.*}} ["parallel", "parallel", "parallel", "reduction"]
func.func @average(%x: tensor<1x4x1xf32>) -> tensor<1x4x1xf32> {
  %0 = pool.quantize %x : tensor<1x4x1xf32> -> tensor<1x4x1x!codes>
  %1 = pool.avg %0 window<size = [3], padding = same> : tensor<1x4x1x!codes> -> tensor<1x4x1x!codes>
  %2 = pool.dequantize %1 : tensor<1x4x1x!codes> -> tensor<1x4x1xf32>
  return %2 : tensor<1x4x1xf32>
}

// A pad of this size must not be made.
// IR-LABEL: @huge_window
// IR-NOT: tensor.pad
// IR: scf.for
func.func @huge_window(%x: tensor<1x4x1xf32>) -> tensor<1x4x1xf32> {
  %0 = pool.sum %x window<size = [1000000000000], padding = same> : tensor<1x4x1xf32> -> tensor<1x4x1xf32>
  return %0 : tensor<1x4x1xf32>
}

func.func @print(%x: tensor<1x4x1xf32>) {
  %row = tensor.collapse_shape %x [[0, 1, 2]] : tensor<1x4x1xf32> into tensor<4xf32>
  %unranked = tensor.cast %row : tensor<4xf32> to tensor<*xf32>
  call @printMemrefF32(%unranked) : (tensor<*xf32>) -> ()
  return
}

func.func @main() {
  %x = arith.constant dense<[[[1.0], [2.5], [100.0], [120.0]]]> : tensor<1x4x1xf32>
  // The codes are 5, 8, 203 and 243, and average to 7, 72, 151 and 223.
  // CHECK: [2, 34.5, 74, 110]
  %0 = call @average(%x) : (tensor<1x4x1xf32>) -> tensor<1x4x1xf32>
  call @print(%0) : (tensor<1x4x1xf32>) -> ()
  // CHECK: [223.5, 223.5, 223.5, 223.5]
  %1 = call @huge_window(%x) : (tensor<1x4x1xf32>) -> tensor<1x4x1xf32>
  call @print(%1) : (tensor<1x4x1xf32>) -> ()
  return
}
