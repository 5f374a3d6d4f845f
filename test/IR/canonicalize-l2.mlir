// RUN: pool-opt %s --canonicalize --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

!in = tensor<1x4x4x2xf32>
!out = tensor<1x2x2x2xf32>

// The new op takes over the root's tensor, with its name and attributes.
// CHECK-LABEL: @fuses
// CHECK-NEXT: pool.l2 %arg0 window<size = [3, 3], strides = [2, 2], padding = same> {model.index = 7 : i64} : {{.*}} loc("root")
// CHECK-NEXT: return
func.func @fuses(%x: !in) -> !out {
  %0 = arith.mulf %x, %x : !in loc("square")
  %1 = pool.avg %0 window<size = [3, 3], strides = [2, 2], padding = same> : !in -> !out loc("mean")
  %2 = math.sqrt %1 fastmath<fast> {model.index = 7, undotted} : !out loc("root")
  return %2 : !out
}

// CHECK-LABEL: @keeps_layout_and_divisor
// CHECK-NEXT: pool.l2 %arg0 window<size = [3], padding = same> channels_first count_include_pad :
// CHECK-NEXT: return
func.func @keeps_layout_and_divisor(%x: tensor<?x2x?xf64>) -> tensor<?x2x?xf64> {
  %0 = arith.mulf %x, %x : tensor<?x2x?xf64>
  %1 = pool.avg %0 window<size = [3], padding = same> channels_first count_include_pad : tensor<?x2x?xf64> -> tensor<?x2x?xf64>
  %2 = math.sqrt %1 : tensor<?x2x?xf64>
  return %2 : tensor<?x2x?xf64>
}

// CHECK-LABEL: @shared_square_stays
// CHECK-NEXT: %[[SQUARE:.*]] = arith.mulf
// CHECK-NEXT: %[[L2:.*]] = pool.l2 %arg0
// CHECK-NEXT: return %[[SQUARE]], %[[L2]]
func.func @shared_square_stays(%x: !in) -> (!in, !out) {
  %0 = arith.mulf %x, %x : !in
  %1 = pool.avg %0 window<size = [3, 3]> : !in -> !out
  %2 = math.sqrt %1 : !out
  return %0, %2 : !in, !out
}

// CHECK-LABEL: @near_misses
// CHECK-NOT: pool.l2
// CHECK-COUNT-7: math.sqrt
// CHECK-NOT: pool.l2
func.func @near_misses(%x: !in, %y: !in, %z: !out) -> (!out, !out, !out, !out, !out, !out, !out, !out) {
  %square = arith.mulf %x, %x : !in

  %product = arith.mulf %x, %y : !in
  %of_product = pool.avg %product window<size = [3, 3]> : !in -> !out
  %0 = math.sqrt %of_product : !out

  %max = pool.max %square window<size = [3, 3]> : !in -> !out
  %1 = math.sqrt %max : !out

  %clamped = pool.avg %square window<size = [3, 3]> clamp<0.0, 6.0> : !in -> !out
  %2 = math.sqrt %clamped : !out

  %shared = pool.avg %square window<size = [3, 3]> : !in -> !out
  %3 = math.sqrt %shared : !out

  %of_argument = pool.avg %x window<size = [3, 3]> : !in -> !out
  %4 = math.sqrt %of_argument : !out

  %5 = math.sqrt %z : !out

  %constant = arith.constant dense<2.0> : tensor<1x400x400x2xf32>
  %of_constant = pool.avg %constant window<size = [399, 399]> : tensor<1x400x400x2xf32> -> !out
  %6 = math.sqrt %of_constant : !out
  return %0, %1, %2, %3, %4, %5, %6, %shared : !out, !out, !out, !out, !out, !out, !out, !out
}
