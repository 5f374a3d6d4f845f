// RUN: pool-opt %s --pool-optimize='remarks change-codes' --verify-diagnostics | FileCheck %s

// The rules that an option must ask for.

!x = tensor<1x8x1xf32>
!y = tensor<1x?x1xf32>
!h = tensor<1x4x1xf32>
!code = !quant.uniform<i8:f32, 0.5:5>
!q = tensor<1x8x1x!code>
!r = tensor<1x?x1x!code>
!p = tensor<1x10x1xf32>

// CHECK-LABEL: @stacked_codes(
// CHECK-NEXT: pool.avg %arg0 window<size = [4], strides = [4]> :
// CHECK-NEXT: return
func.func @stacked_codes(%x: !q) -> !r {
  %0 = pool.avg %x window<size = [2], strides = [2]> : !q -> !r
  // expected-remark @below {{applied MergeSums}}
  %1 = pool.avg %0 window<size = [2], strides = [2]> : !r -> !r
  return %1 : !r
}

// CHECK-LABEL: @lowest_finite(
// CHECK-NEXT: pool.max %arg0 window<size = [3], padding = same> :
// CHECK-NEXT: return
func.func @lowest_finite(%x: !x) -> !y {
  %fill = arith.constant -3.40282347E+38 : f32
  %0 = tensor.pad %x low[0, 1, 0] high[0, 1, 0] {
  ^bb0(%n: index, %w: index, %c: index):
    tensor.yield %fill : f32
  } : !x to !p
  // expected-remark @below {{applied FoldLosingPad}}
  // expected-remark @below {{applied SimplifyWindow}}
  %1 = pool.max %0 window<size = [3]> : !p -> !y
  return %1 : !y
}

// CHECK-LABEL: @average_of_codes(
// CHECK-NEXT: pool.avg %arg0
// CHECK-NEXT: return
func.func @average_of_codes(%x: !q) -> !r {
  %0 = pool.dequantize %x : !q -> !x
  %1 = pool.avg %0 window<size = [2], strides = [2]> : !x -> !y
  // expected-remark @below {{applied PoolCodes}}
  %2 = pool.quantize %1 : !y -> !r
  return %2 : !r
}

// CHECK-LABEL: @relu_before_max(
// CHECK-NEXT: pool.max %arg0 window<size = [2], strides = [2]> ignore_nan clamp<0.0, inf> :
// CHECK-NEXT: return
func.func @relu_before_max(%x: !x) -> !h {
  %zero = arith.constant dense<0.0> : !x
  %0 = arith.maximumf %x, %zero : !x
  // expected-remark @below {{applied SinkClamp}}
  %1 = pool.max %0 window<size = [2], strides = [2]> ignore_nan : !x -> !h
  return %1 : !h
}

// CHECK-LABEL: @offset(
// CHECK-NEXT: pool.avg %arg0
// CHECK-NEXT: arith.constant
// CHECK-NEXT: arith.subf
func.func @offset(%x: !x) -> !h {
  %three = arith.constant dense<3.0> : !x
  %0 = arith.subf %x, %three : !x
  // expected-remark @below {{applied SinkAffine}}
  %1 = pool.avg %0 window<size = [2], strides = [2]> : !x -> !h
  return %1 : !h
}

// CHECK-LABEL: @unit_max(
// CHECK-NEXT: return %arg0
func.func @unit_max(%x: !x) -> !x {
  // expected-remark @below {{applied ReplaceUnitPool}}
  %0 = pool.max %x window<size = [1]> ignore_nan : !x -> !x
  return %0 : !x
}
