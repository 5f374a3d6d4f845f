// RUN: pool-opt %s --canonicalize | FileCheck %s

// Pools of small constants fold.

!y = tensor<1x?x1xf32>
!h = tensor<1x4x1xf32>

// CHECK-LABEL: @average(
// CHECK-NEXT: arith.constant dense<{{\[\[}}[3.000000e+00], [2.500000e+00], [1.000000e+00], [3.000000e+00]]]>
// CHECK-NEXT: return
func.func @average() -> !h {
  %x = arith.constant dense<[[[1.0], [7.0], [-2.0], [4.0]]]> : !h
  %0 = pool.avg %x window<size = [2], padding = same> clamp<0.0, 3.0> : !h -> !h
  return %0 : !h
}

// CHECK-LABEL: @l2(
// CHECK-NEXT: arith.constant dense<5.000000e+00>
// CHECK-NEXT: return
func.func @l2() -> tensor<1x1x1xf32> {
  %x = arith.constant dense<[[[1.0], [7.0], [-2.0], [4.0]]]> : !h
  %0 = pool.l2 %x window<size = [2], strides = [4]> : !h -> tensor<1x1x1xf32>
  return %0 : tensor<1x1x1xf32>
}

// CHECK-LABEL: @integer_splat(
// CHECK-NEXT: arith.constant dense<{{\[\[}}[-128], [-100]]]>
// CHECK-NEXT: return
func.func @integer_splat() -> tensor<1x2x1xi8> {
  %x = arith.constant dense<-100> : tensor<1x2x1xi8>
  %0 = pool.sum %x window<size = [2], padding = same> : tensor<1x2x1xi8> -> tensor<1x2x1xi8>
  return %0 : tensor<1x2x1xi8>
}

// CHECK-LABEL: @half_mean(
// CHECK-NEXT: arith.constant dense<1.500000e+00> : tensor<f16>
// CHECK-NEXT: return
func.func @half_mean() -> tensor<f16> {
  %x = arith.constant dense<[1.0, 2.0]> : tensor<2xf16>
  %0 = pool.mean %x axes = [0] : tensor<2xf16> -> tensor<f16>
  return %0 : tensor<f16>
}

// CHECK-LABEL: @empty_batch(
// CHECK-NEXT: arith.constant dense<> : tensor<0x2x1xf32>
// CHECK-NEXT: return
func.func @empty_batch() -> tensor<0x2x1xf32> {
  %x = arith.constant dense<> : tensor<0x4x1xf32>
  %0 = pool.max %x window<size = [2], strides = [2]> : tensor<0x4x1xf32> -> tensor<0x2x1xf32>
  return %0 : tensor<0x2x1xf32>
}

// CHECK-LABEL: @indices(
// CHECK-NEXT: arith.constant dense<{{\[\[}}[1], [3]]]>
// CHECK-NEXT: return
func.func @indices() -> tensor<1x2x1xi64> {
  %x = arith.constant dense<[[[1.0], [7.0], [-2.0], [4.0]]]> : !h
  %0:2 = pool.max_with_indices %x window<size = [2], strides = [2]> : !h -> tensor<1x2x1xf32>, tensor<1x2x1xi64>
  return %0#1 : tensor<1x2x1xi64>
}

// CHECK-LABEL: @dynamic_result(
// CHECK: pool.max
func.func @dynamic_result() -> !y {
  %x = arith.constant dense<[[[1.0], [7.0], [-2.0], [4.0]]]> : !h
  %0 = pool.max %x window<size = [2], strides = [2]> : !h -> !y
  return %0 : !y
}

// CHECK-LABEL: @large_result(
// CHECK: pool.max
func.func @large_result() -> tensor<1x2003x1xf32> {
  %x = arith.constant dense<[[[1.0], [7.0], [-2.0], [4.0]]]> : !h
  %0 = pool.max %x window<size = [2], padding = [[2000, 0]]> : !h -> tensor<1x2003x1xf32>
  return %0 : tensor<1x2003x1xf32>
}

// CHECK-LABEL: @large_window(
// CHECK: pool.max
func.func @large_window() -> !h {
  %x = arith.constant dense<[[[1.0], [7.0], [-2.0], [4.0]]]> : !h
  %0 = pool.max %x window<size = [1000000000], padding = same> : !h -> !h
  return %0 : !h
}

// CHECK-LABEL: @large_input(
// CHECK: pool.mean
func.func @large_input() -> tensor<f32> {
  %x = arith.constant dense<1.0> : tensor<1025xf32>
  %0 = pool.mean %x axes = [0] : tensor<1025xf32> -> tensor<f32>
  return %0 : tensor<f32>
}
