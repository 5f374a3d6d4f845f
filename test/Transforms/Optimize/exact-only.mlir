// RUN: pool-opt %s --pool-optimize='remarks exact-only fast-math change-codes' --verify-diagnostics | FileCheck %s

// Only rules that keep every bit apply, whatever else is allowed.

!x = tensor<1x8x1xf32>
!y = tensor<1x?x1xf32>
!h = tensor<1x4x1xf32>
!code = !quant.uniform<i8:f32, 0.5:5>
!q = tensor<1x8x1x!code>
!r = tensor<1x?x1x!code>

// CHECK-LABEL: @maxima(
// CHECK-NEXT: pool.max %arg0 window<size = [4], strides = [4]> :
// CHECK-NEXT: return
func.func @maxima(%x: !x) -> !y {
  %0 = pool.max %x window<size = [2], strides = [2]> : !x -> !y
  // expected-remark @below {{applied MergeExtrema}}
  %1 = pool.max %0 window<size = [2], strides = [2]> : !y -> !y
  return %1 : !y
}

func.func @averages(%x: !x) -> !y {
  %0 = pool.avg %x window<size = [2], strides = [2]> : !x -> !y
  // expected-remark @below {{missed MergeSums: the last bits may change, which 'exact-only' forbids}}
  %1 = pool.avg %0 window<size = [2], strides = [2]> : !y -> !y
  return %1 : !y
}

func.func @codes(%x: !q) -> !r {
  %0 = pool.avg %x window<size = [2], strides = [2]> : !q -> !r
  // expected-remark @below {{missed MergeSums: a result may change by one, which 'exact-only' forbids}}
  %1 = pool.avg %0 window<size = [2], strides = [2]> : !r -> !r
  return %1 : !r
}

func.func @l2(%x: !x) -> !h {
  %0 = arith.mulf %x, %x : !x
  %1 = pool.avg %0 window<size = [2], strides = [2]> : !x -> !h
  // expected-remark @below {{missed FuseL2: the last bits may change}}
  %2 = math.sqrt %1 : !h
  return %2 : !h
}

func.func @lone_negative_zero(%x: !x) -> !x {
  // expected-remark @below {{missed ReplaceUnitPool: the last bits may change}}
  %0 = pool.avg %x window<size = [1]> : !x -> !x
  return %0 : !x
}

func.func @relu(%x: !x) -> !h {
  %zero = arith.constant dense<0.0> : !h
  %0 = pool.max %x window<size = [2], strides = [2]> : !x -> !h
  // expected-remark @below {{missed FuseClamp: the sign of a zero may change}}
  %1 = arith.maximumf %0, %zero : !h
  return %1 : !h
}
