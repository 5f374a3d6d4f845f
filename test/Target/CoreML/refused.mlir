// RUN: echo kept > %t
// RUN: not pool-translate --export-coreml %s -o %t 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not error:
// RUN: grep -x kept %t

// RUN: echo 'func.func @a() { return } func.func @b() { return }' \
// RUN:   | not pool-translate --export-coreml 2>&1 \
// RUN:   | FileCheck %s --check-prefix ENTRY
// ENTRY: it needs a function named 'main', or just one

!x = tensor<1x6x2xf32>
!y = tensor<1x?x2xf32>
!cube = tensor<1x?x?x?x2xf32>
!q = tensor<1x6x2x!quant.uniform<i8:f32, 0.5>>

// CHECK: error: cannot export 'func.func' to Core ML: its layers compute in f32 or f16, not tensor<2xf64> (argument 3)
func.func @main(%x: !x, %y: !y, %cube: !cube, %wide: tensor<2xf64>) -> !y {
  // CHECK: [[@LINE+1]]:8: error: cannot export 'pool.max' to Core ML: its pooling layers have no dilation
  %0 = pool.max %x window<size = [2], dilations = [2]> : !x -> !y
  // CHECK: error: {{.*}} ceil mode needs static spatial sizes
  %1 = pool.max %y window<size = [2], strides = [2], ceil_mode> : !y -> !y
  // CHECK: error: {{.*}} a window may lie wholly in the padding
  %2 = pool.avg %x window<size = [2], padding = [[2, 0]]> : !x -> !y
  // CHECK: error: {{.*}} 'same_lower' padding in three dimensions
  %3 = pool.avg %cube window<size = [2, 2, 2], padding = same_lower> : !cube -> !cube
  // CHECK: error: {{.*}} the output size 4 is not known to divide axis 1
  %4 = pool.adaptive_avg %x output_size = [4] : !x -> !y
  // CHECK: error: {{.*}} have no indices
  %5:2 = pool.max_with_indices %x window<size = [2]> : !x -> !y, tensor<1x5x2xi64>
  // CHECK: error: {{.*}} it takes tensors of rank 1 to 5, not tensor<f32>
  %6 = pool.mean %x axes = [0, 1, 2] : !x -> tensor<f32>
  // CHECK: error: cannot export 'pool.quantize' {{.*}} compute in f32 or f16
  %7 = pool.quantize %x : !x -> !q
  // CHECK: error: {{.*}} 'CONV_2D' is neither a pool nor elementwise
  %8 = pool.opaque "CONV_2D"(%x) : (!x) -> !x
  // CHECK: error: cannot export 'math.erf' to Core ML: no layer is known for it
  %9 = math.erf %8 : !x
  // CHECK: error: {{.*}} it only adds or drops axes of 1
  %10 = tensor.collapse_shape %y [[0], [1, 2]] : !y into tensor<1x?xf32>
  // CHECK: error: {{.*}} the window's numbers exceed 2^31 - 1
  %11 = pool.max %x window<size = [1], strides = [4294967296]> : !x -> !y
  // An op that only follows a refused one is not reported.
  %12 = pool.max %9 window<size = [2]> : !x -> !y
  return %12 : !y
}
