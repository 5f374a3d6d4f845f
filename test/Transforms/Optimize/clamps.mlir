// RUN: pool-opt %s --pool-optimize='remarks fast-math=false' --verify-diagnostics | FileCheck %s

// Clamps before and after a pool. A function without an "applied" remark is unchanged.

!x = tensor<1x8x1xf32>
!y = tensor<1x?x1xf32>
!h = tensor<1x4x1xf32>
!i = tensor<1x8x1xi8>
!code = !quant.uniform<i8:f32, 0.5:5>
!q = tensor<1x8x1x!code>

// CHECK-LABEL: @relu6_of_dynamic_size(
// CHECK-NEXT: pool.avg %arg0 window<size = [2], strides = [2]> clamp<0.0, 6.0> :
// CHECK-NEXT: return
func.func @relu6_of_dynamic_size(%x: !y) -> !y {
  %axis = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %six = arith.constant 6.0 : f32
  %0 = pool.avg %x window<size = [2], strides = [2]> : !y -> !y
  %size = tensor.dim %0, %axis : !y
  %zeros = tensor.splat %zero[%size] : !y
  %sixes = tensor.splat %six[%size] : !y
  // expected-remark @below {{applied FuseClamp}}
  %1 = arith.maximumf %0, %zeros : !y
  // expected-remark @below {{applied FuseClamp}}
  %2 = arith.minimumf %sixes, %1 : !y
  return %2 : !y
}

// The size outlives the pool that it was taken from.
// CHECK-LABEL: @size_is_still_needed(
// CHECK: tensor.dim %arg0
// CHECK: pool.avg
// CHECK-NEXT: return
func.func @size_is_still_needed(%x: !y) -> (!y, index) {
  %axis = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %0 = pool.avg %x window<size = [2], strides = [2]> : !y -> !y
  %size = tensor.dim %0, %axis : !y
  %zeros = tensor.splat %zero[%size] : !y
  // expected-remark @below {{applied FuseClamp}}
  %1 = arith.maximumf %0, %zeros : !y
  return %1, %size : !y, index
}

// CHECK-LABEL: @clamps_intersect(
// CHECK-NEXT: pool.avg {{.*}} clamp<0.0, 1.0> :
// CHECK-NEXT: return
func.func @clamps_intersect(%x: !i) -> !i {
  %zero = arith.constant dense<0> : !i
  %0 = pool.avg %x window<size = [3], padding = same> clamp<-1, 1> : !i -> !i
  // expected-remark @below {{applied FuseClamp}}
  %1 = arith.maxsi %0, %zero : !i
  return %1 : !i
}

// CHECK-LABEL: @relu6_on_codes(
// CHECK-NEXT: pool.avg {{.*}} clamp<0.0, 6.0> :
// CHECK-NEXT: return
func.func @relu6_on_codes(%x: !q) -> !q {
  %zero = arith.constant dense<5> : !i
  %six = arith.constant dense<17> : !i
  %0 = pool.avg %x window<size = [3], padding = same> : !q -> !q
  %1 = quant.scast %0 : !q to !i
  %2 = arith.maxsi %1, %zero : !i
  %3 = arith.minsi %2, %six : !i
  // expected-remark @below {{applied FuseClamp}}
  %4 = quant.scast %3 : !i to !q
  return %4 : !q
}

func.func @codes_are_rescaled(%x: !q) -> tensor<1x8x1x!quant.uniform<i8:f32, 0.25:5>> {
  %zero = arith.constant dense<5> : !i
  %0 = pool.avg %x window<size = [3], padding = same> : !q -> !q
  %1 = quant.scast %0 : !q to !i
  %2 = arith.maxsi %1, %zero : !i
  %3 = quant.scast %2 : !i to tensor<1x8x1x!quant.uniform<i8:f32, 0.25:5>>
  return %3 : tensor<1x8x1x!quant.uniform<i8:f32, 0.25:5>>
}

// CHECK-LABEL: @clamps_do_not_overlap(
// CHECK-NEXT: pool.avg {{.*}} clamp<3.0, 3.0> :
// CHECK-NEXT: return
func.func @clamps_do_not_overlap(%x: !x) -> !h {
  %three = arith.constant dense<3.0> : !h
  %0 = pool.avg %x window<size = [2], strides = [2]> clamp<-1.0, 1.0> : !x -> !h
  // expected-remark @below {{applied FuseClamp}}
  %1 = arith.maximumf %0, %three : !h
  return %1 : !h
}

// CHECK-LABEL: @result_is_never_nan(
// CHECK-NEXT: pool.max {{.*}} ignore_nan clamp<0.0, inf> :
// CHECK-NEXT: return
func.func @result_is_never_nan(%x: !x) -> !h {
  %zero = arith.constant dense<0.0> : !h
  %0 = pool.max %x window<size = [2], strides = [2]> ignore_nan : !x -> !h
  // expected-remark @below {{applied FuseClamp}}
  %1 = arith.maxnumf %0, %zero : !h
  return %1 : !h
}

func.func @fusion_blocked(%x: !x, %bound: !h) -> (!h, !h, !h, !h, !h) {
  %zero = arith.constant dense<0.0> : !h
  %nan = arith.constant dense<0x7FC00000> : !h
  %0 = pool.avg %x window<size = [2], strides = [2]> : !x -> !h
  // expected-remark @below {{missed FuseClamp: the pool is also needed elsewhere}}
  %1 = arith.maximumf %0, %zero : !h
  %2 = pool.avg %x window<size = [2], strides = [2]> : !x -> !h
  // expected-remark @below {{missed FuseClamp: a NaN would no longer become the bound, which needs 'fast-math'}}
  %3 = arith.maxnumf %2, %zero : !h
  %4 = pool.avg %x window<size = [2], strides = [2]> : !x -> !h
  %5 = arith.maximumf %4, %bound : !h
  %6 = pool.avg %x window<size = [2], strides = [2]> : !x -> !h
  %7 = arith.maximumf %6, %nan : !h
  return %0, %1, %3, %5, %7 : !h, !h, !h, !h, !h
}

func.func @pool_stays_out_of_loop(%x: !x, %count: index) -> !h {
  %zero = arith.constant dense<0.0> : !h
  %0 = pool.avg %x window<size = [2], strides = [2]> : !x -> !h
  %1 = affine.for %i = 0 to %count iter_args(%last = %zero) -> !h {
  // expected-remark @below {{missed FuseClamp: the pool is also needed elsewhere}}
    %relu = arith.maximumf %0, %zero : !h
    affine.yield %relu : !h
  }
  return %1 : !h
}

// CHECK-LABEL: @relu_before_max(
// CHECK-NEXT: pool.max %arg0 window<size = [2], strides = [2]> clamp<0.0, 6.0> :
// CHECK-NEXT: return
func.func @relu_before_max(%x: !x) -> !h {
  %zero = arith.constant dense<0.0> : !x
  %0 = arith.maximumf %x, %zero : !x
  // expected-remark @below {{applied SinkClamp}}
  %1 = pool.max %0 window<size = [2], strides = [2]> clamp<-1.0, 6.0> : !x -> !h
  return %1 : !h
}

// CHECK-LABEL: @relu_that_drops_nan(
// CHECK-NEXT: pool.max %arg0 window<size = [2], strides = [2]> ignore_nan clamp<0.0, inf> :
// CHECK-NEXT: return
func.func @relu_that_drops_nan(%x: !x) -> !h {
  %zero = arith.constant dense<0.0> : !x
  %0 = arith.maxnumf %x, %zero : !x
  // expected-remark @below {{applied SinkClamp}}
  %1 = pool.max %0 window<size = [2], strides = [2]> : !x -> !h
  return %1 : !h
}

func.func @sinking_blocked(%x: !x) -> (!x, !y, !y, !y, !y, !y, tensor<1x?x1xi64>) {
  %zero = arith.constant dense<0.0> : !x
  %0 = arith.maximumf %x, %zero : !x
  // expected-remark @below {{missed SinkClamp: the clamp is also needed elsewhere}}
  %1 = pool.max %0 window<size = [2], strides = [2]> : !x -> !y
  %2 = arith.maximumf %x, %zero : !x
  // expected-remark @below {{missed SinkClamp: a window may lie outside the input}}
  %3 = pool.max %2 window<size = [2], padding = [[2, 0]]> : !x -> !y
  %4 = arith.maximumf %x, %zero : !x
  // expected-remark @below {{missed SinkClamp: a window of nothing but NaN would give the bound instead of an infinity, which needs 'fast-math'}}
  %5 = pool.max %4 window<size = [3], strides = [3]> ignore_nan : !x -> !y
  %6 = arith.maximumf %x, %zero : !x
  %7 = pool.avg %6 window<size = [2], strides = [2]> : !x -> !y
  %8 = arith.maximumf %x, %zero : !x
  %9, %indices = pool.max_with_indices %8 window<size = [2], strides = [2]> : !x -> !y, tensor<1x?x1xi64>
  return %0, %1, %3, %5, %7, %9, %indices : !x, !y, !y, !y, !y, !y, tensor<1x?x1xi64>
}
