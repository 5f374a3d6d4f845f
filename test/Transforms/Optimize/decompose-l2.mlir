// RUN: pool-opt %s --pool-decompose-l2 | FileCheck %s

// An L2 pool becomes a square, an average and a root.

!x = tensor<1x8x1xf32>
!y = tensor<1x?x1xf32>

// CHECK-LABEL: @plain(
// CHECK-NEXT: %[[SQUARE:.*]] = arith.mulf %arg0, %arg0
// CHECK-NEXT: %[[MEAN:.*]] = pool.avg %[[SQUARE]] window<size = [3], padding = same> count_include_pad :
// CHECK-NEXT: %[[ROOT:.*]] = math.sqrt %[[MEAN]] {model.index = 7 : i64}
// CHECK-NEXT: return %[[ROOT]]
func.func @plain(%x: !x) -> !x {
  %0 = pool.l2 %x window<size = [3], padding = same> count_include_pad clamp<0.0, inf> {model.index = 7} : !x -> !x
  return %0 : !x
}

// CHECK-LABEL: @clamp(
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: pool.avg {{.*}} strides = [2]> :
// CHECK-NEXT: %[[ROOT:.*]] = math.sqrt
// CHECK: %[[SIX:.*]] = tensor.splat
// CHECK-NEXT: arith.minimumf %[[ROOT]], %[[SIX]]
func.func @clamp(%x: !y) -> !y {
  %0 = pool.l2 %x window<size = [2], strides = [2]> clamp<0.0, 6.0> : !y -> !y
  return %0 : !y
}

// CHECK-LABEL: @half(
// CHECK-NEXT: arith.extf
// CHECK-NEXT: arith.mulf {{.*}} : tensor<1x8x1xf32>
// CHECK-NEXT: pool.avg
// CHECK-NEXT: math.sqrt
// CHECK-NEXT: arith.truncf
func.func @half(%x: tensor<1x8x1xf16>) -> tensor<1x4x1xf16> {
  %0 = pool.l2 %x window<size = [2], strides = [2]> : tensor<1x8x1xf16> -> tensor<1x4x1xf16>
  return %0 : tensor<1x4x1xf16>
}
