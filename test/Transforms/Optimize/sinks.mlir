// RUN: pool-opt %s --pool-optimize='remarks fast-math=false' --verify-diagnostics | FileCheck %s

// Ops that move behind a pool. A function without an "applied" remark is unchanged.

!x = tensor<1x8x1xf32>
!y = tensor<1x?x1xf32>
!h = tensor<1x4x1xf32>
!code = !quant.uniform<i8:f32, 0.5:5>
!q = tensor<1x8x1x!code>
!r = tensor<1x?x1x!code>
!other = tensor<1x?x1x!quant.uniform<i8:f32, 0.25:5>>

// CHECK-LABEL: @scale_behind_max(
// CHECK-NEXT: %[[MAX:.*]] = pool.max %arg0
// CHECK-NEXT: %[[THREE:.*]] = arith.constant dense<3.000000e+00> : tensor<1x4x1xf32>
// CHECK-NEXT: arith.mulf %[[THREE]], %[[MAX]]
func.func @scale_behind_max(%x: !x) -> !h {
  %three = arith.constant dense<3.0> : !x
  %0 = arith.mulf %three, %x : !x
  // expected-remark @below {{applied SinkMonotone}}
  %1 = pool.max %0 window<size = [2], strides = [2]> : !x -> !h
  return %1 : !h
}

// CHECK-LABEL: @root_behind_min(
// CHECK-NEXT: math.absf
// CHECK-NEXT: pool.min
// CHECK-NEXT: math.sqrt
func.func @root_behind_min(%x: !x) -> !h {
  %0 = math.absf %x : !x
  %1 = math.sqrt %0 : !x
  // expected-remark @below {{applied SinkMonotone}}
  %2 = pool.min %1 window<size = [2], strides = [2]> : !x -> !h
  return %2 : !h
}

func.func @monotone_blocked(%x: !x) -> (!y, !y, !y, !y, !y, !x, !y, !r) {
  %three = arith.constant dense<3.0> : !x
  %minus = arith.constant dense<-3.0> : !x
  %0 = arith.mulf %x, %minus : !x
  // expected-remark @below {{missed SinkMonotone: the factor is not positive}}
  %1 = pool.max %0 window<size = [2], strides = [2]> : !x -> !y
  %2 = arith.addf %x, %three : !x
  // expected-remark @below {{missed SinkMonotone: the result is no smaller than the input}}
  %3 = pool.max %2 window<size = [3], padding = same> : !x -> !y
  %4 = arith.addf %x, %three : !x
  // expected-remark @below {{missed SinkMonotone: the pool's clamp stands in between}}
  %5 = pool.max %4 window<size = [2], strides = [2]> clamp<0.0, 6.0> : !x -> !y
  %6 = math.sqrt %x : !x
  // expected-remark @below {{missed SinkMonotone: the root's argument may be negative}}
  %7 = pool.max %6 window<size = [2], strides = [2]> : !x -> !y
  %8 = arith.addf %x, %three : !x
  // expected-remark @below {{missed SinkMonotone: the elementwise result is also needed elsewhere}}
  %9 = pool.max %8 window<size = [2], strides = [2]> : !x -> !y
  %10 = math.absf %x : !x
  %11 = pool.max %10 window<size = [2], strides = [2]> : !x -> !y
  %12 = pool.quantize %x : !x -> !q
  // expected-remark @below {{missed SinkMonotone: a NaN would hide its window}}
  %13 = pool.max %12 window<size = [2], strides = [2]> : !q -> !r
  return %1, %3, %5, %7, %9, %8, %11, %13 : !y, !y, !y, !y, !y, !x, !y, !r
}

func.func @root_of_nan(%x: !x) -> !h {
  %0 = math.absf %x : !x
  %1 = math.sqrt %0 : !x
  // expected-remark @below {{missed SinkMonotone: a window of nothing but NaN may give NaN}}
  %2 = pool.max %1 window<size = [2], strides = [2]> ignore_nan : !x -> !h
  return %2 : !h
}

// CHECK-LABEL: @scale_behind_average(
// CHECK-NEXT: pool.avg %arg0
// CHECK-NEXT: arith.constant
// CHECK-NEXT: arith.divf
func.func @scale_behind_average(%x: !x) -> !h {
  %minus = arith.constant dense<-3.0> : !x
  %0 = arith.divf %x, %minus : !x
  // expected-remark @below {{applied SinkAffine}}
  %1 = pool.avg %0 window<size = [2], strides = [2]> : !x -> !h
  return %1 : !h
}

func.func @half_type(%x: tensor<1x8x1xf16>) -> tensor<1x4x1xf16> {
  %three = arith.constant dense<3.0> : tensor<1x8x1xf16>
  %0 = arith.mulf %x, %three : tensor<1x8x1xf16>
  // expected-remark @below {{missed SinkAffine: a half type would round the result twice}}
  %1 = pool.avg %0 window<size = [2], strides = [2]> : tensor<1x8x1xf16> -> tensor<1x4x1xf16>
  return %1 : tensor<1x4x1xf16>
}

func.func @offset_blocked(%x: !x) -> (!y, !y, !y, !y) {
  %three = arith.constant dense<3.0> : !x
  %0 = arith.addf %x, %three : !x
  // expected-remark @below {{missed SinkAffine: the offset may cancel most of the sum's digits, which needs 'fast-math'}}
  %1 = pool.avg %0 window<size = [2], strides = [2]> : !x -> !y
  %2 = arith.addf %x, %three : !x
  // expected-remark @below {{missed SinkAffine: the padding that is counted would get the offset too}}
  %3 = pool.avg %2 window<size = [3], strides = [2], padding = same> count_include_pad : !x -> !y
  %4 = arith.addf %x, %three : !x
  // expected-remark @below {{missed SinkAffine: a window may lie outside the input}}
  %5 = pool.avg %4 window<size = [2], strides = [2], padding = [[2, 0]]> : !x -> !y
  %6 = arith.addf %x, %three : !x
  %7 = pool.sum %6 window<size = [2], strides = [2]> : !x -> !y
  return %1, %3, %5, %7 : !y, !y, !y, !y
}

// CHECK-LABEL: @max_of_codes(
// CHECK-NEXT: pool.max %arg0 window<size = [2], strides = [2]> clamp<0.0, 6.0> : {{.*}} -> tensor<1x?x1x!quant
// CHECK-NEXT: return
func.func @max_of_codes(%x: !q) -> !r {
  %0 = pool.dequantize %x : !q -> !x
  %1 = pool.max %0 window<size = [2], strides = [2]> clamp<0.0, 6.0> : !x -> !y
  // expected-remark @below {{applied PoolCodes}}
  %2 = pool.quantize %1 : !y -> !r
  return %2 : !r
}

// CHECK-LABEL: @rescaled_max(
// CHECK-NEXT: pool.max %arg0
// CHECK-NEXT: pool.dequantize
// CHECK-NEXT: pool.quantize
func.func @rescaled_max(%x: !q) -> !other {
  %0 = pool.dequantize %x : !q -> !x
  // expected-remark @below {{applied SinkMonotone}}
  %1 = pool.max %0 window<size = [2], strides = [2]> : !x -> !y
  // expected-remark @below {{missed PoolCodes: the two sides are quantized differently}}
  %2 = pool.quantize %1 : !y -> !other
  return %2 : !other
}

func.func @codes_blocked(%x: !q) -> (!r, !r, !r, !y) {
  %real = pool.dequantize %x : !q -> !x
  %0 = pool.avg %real window<size = [2], strides = [2]> : !x -> !y
  // expected-remark @below {{missed PoolCodes: a result may change by one, which needs 'change-codes'}}
  %1 = pool.quantize %0 : !y -> !r
  // expected-remark @below {{missed SinkMonotone: the pool's clamp stands in between}}
  %2 = pool.max %real window<size = [2], strides = [2]> clamp<0.0, 1.25> : !x -> !y
  // expected-remark @below {{missed PoolCodes: a result may change by one, which needs 'change-codes'}}
  %3 = pool.quantize %2 ties_to_even : !y -> !r
  // expected-remark @below {{missed SinkMonotone: the elementwise result is also needed elsewhere}}
  %4 = pool.min %real window<size = [2], strides = [2]> : !x -> !y
  // expected-remark @below {{missed PoolCodes: the float pool is also needed elsewhere}}
  %5 = pool.quantize %4 : !y -> !r
  return %1, %3, %5, %4 : !r, !r, !r, !y
}

func.func @dequantized_empty_window(%x: !q) -> !y {
  %0 = pool.dequantize %x : !q -> !x
  // expected-remark @below {{missed SinkMonotone: a window may lie outside the input}}
  %1 = pool.max %0 window<size = [2], padding = [[2, 0]]> : !x -> !y
  return %1 : !y
}
