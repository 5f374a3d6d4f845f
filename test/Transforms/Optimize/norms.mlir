// RUN: pool-opt %s --pool-optimize='remarks' --verify-diagnostics | FileCheck %s

// Powers, roots and divisors. A function without an "applied" remark is unchanged.

!x = tensor<1x8x1xf32>
!y = tensor<1x?x1xf32>
!h = tensor<1x4x1xf32>

// CHECK-LABEL: @l2_of_powers(
// CHECK-NEXT: pool.l2 %arg0 window<size = [2], strides = [2]> :
// CHECK-NEXT: return
func.func @l2_of_powers(%x: !x) -> !h {
  %two = arith.constant dense<2.0> : !x
  %half = arith.constant dense<0.5> : !h
  %0 = math.powf %x, %two : !x
  %1 = pool.avg %0 window<size = [2], strides = [2]> : !x -> !h
  // expected-remark @below {{applied FuseL2}}
  %2 = math.powf %1, %half : !h
  return %2 : !h
}

// CHECK-LABEL: @l2_with_relus(
// CHECK-NEXT: pool.l2 %arg0 window<size = [2], strides = [2]> :
// CHECK-NEXT: return
func.func @l2_with_relus(%x: !x) -> !h {
  %zero = arith.constant dense<0.0> : !x
  %0 = arith.mulf %x, %x : !x
  %1 = arith.maximumf %0, %zero : !x
  // expected-remark @below {{applied DropIdleClamp}}
  %2 = pool.avg %1 window<size = [2], strides = [2]> clamp<0.0, inf> : !x -> !h
  // expected-remark @below {{applied FuseL2}}
  // expected-remark @below {{applied DropIdleSetting}}
  %3 = math.sqrt %2 : !h
  return %3 : !h
}

// CHECK-LABEL: @l2_with_unit_clamp(
// CHECK-NEXT: pool.l2 %arg0 window<size = [2], strides = [2]> clamp<-1.0, 1.0> :
// CHECK-NEXT: return
func.func @l2_with_unit_clamp(%x: !x) -> !h {
  %0 = arith.mulf %x, %x : !x
  %1 = pool.avg %0 window<size = [2], strides = [2]> clamp<-1.0, 1.0> : !x -> !h
  // expected-remark @below {{applied FuseL2}}
  %2 = math.sqrt %1 : !h
  return %2 : !h
}

// CHECK-LABEL: @l2_of_mean(
// CHECK-NEXT: pool.l2 %arg0 window<size = [8]> :
// CHECK-NEXT: return
func.func @l2_of_mean(%x: !x) -> !y {
  %0 = arith.mulf %x, %x : !x
  %1 = pool.mean %0 axes = [1] keep_dims : !x -> !y
  // expected-remark @below {{applied FuseL2}}
  %2 = math.sqrt %1 : !y
  return %2 : !y
}

func.func @two_factors(%x: !x, %y: !x) -> !h {
  %0 = arith.mulf %x, %y : !x
  %1 = pool.avg %0 window<size = [2], strides = [2]> : !x -> !h
  // expected-remark @below {{missed FuseL2: the product has two different factors}}
  %2 = math.sqrt %1 : !h
  return %2 : !h
}

func.func @cube(%x: !x) -> !h {
  %three = arith.constant dense<3.0> : !x
  %0 = math.powf %x, %three : !x
  %1 = pool.avg %0 window<size = [2], strides = [2]> : !x -> !h
  // expected-remark @below {{missed FuseL2: the power is not a square}}
  %2 = math.sqrt %1 : !h
  return %2 : !h
}

func.func @wrong_root(%x: !x) -> !h {
  %quarter = arith.constant dense<0.25> : !h
  %0 = arith.mulf %x, %x : !x
  %1 = pool.avg %0 window<size = [2], strides = [2]> : !x -> !h
  // expected-remark @below {{missed FuseL2: the two exponents are not reciprocal}}
  %2 = math.powf %1, %quarter : !h
  return %2 : !h
}

func.func @relu6(%x: !x) -> !h {
  %0 = arith.mulf %x, %x : !x
  %1 = pool.avg %0 window<size = [2], strides = [2]> clamp<0.0, 6.0> : !x -> !h
  // expected-remark @below {{missed FuseL2: the average has a RELU6, which does not commute with the root}}
  %2 = math.sqrt %1 : !h
  return %2 : !h
}

func.func @relu6_on_the_square(%x: !x) -> !h {
  %six = arith.constant dense<6.0> : !x
  %0 = arith.mulf %x, %x : !x
  %1 = arith.minimumf %0, %six : !x
  %2 = pool.avg %1 window<size = [2], strides = [2]> : !x -> !h
  %3 = math.sqrt %2 : !h
  return %3 : !h
}

func.func @shared_average(%x: !x) -> (!h, !h) {
  %0 = arith.mulf %x, %x : !x
  %1 = pool.avg %0 window<size = [2], strides = [2]> : !x -> !h
  // expected-remark @below {{missed FuseL2: the average is also needed elsewhere}}
  %2 = math.sqrt %1 : !h
  return %1, %2 : !h, !h
}

func.func @mean_of_dynamic_size(%x: !y) -> !y {
  %0 = arith.mulf %x, %x : !y
  %1 = pool.mean %0 axes = [1] keep_dims : !y -> !y
  // expected-remark @below {{missed FuseL2: the mean is not one over static spatial axes that it keeps}}
  %2 = math.sqrt %1 : !y
  return %2 : !y
}

// PyTorch spells an Lp pool with an average, times the number of taps.
// CHECK-LABEL: @lp_of_average(
// CHECK-NEXT: pool.lp %arg0 p = 3.000000e+00 window<size = [2], strides = [2]> :
// CHECK-NEXT: return
func.func @lp_of_average(%x: !x) -> !h {
  %three = arith.constant dense<3.0> : !x
  %taps = arith.constant dense<2.0> : !h
  %third = arith.constant dense<0.333333343> : !h
  %0 = math.absf %x : !x
  %1 = math.powf %0, %three : !x
  %2 = pool.avg %1 window<size = [2], strides = [2]> : !x -> !h
  // expected-remark @below {{applied TradeDivisor}}
  %3 = arith.mulf %2, %taps : !h
  // expected-remark @below {{applied FuseLp}}
  // expected-remark @below {{applied DropSign}}
  %4 = math.powf %3, %third : !h
  return %4 : !h
}

// CHECK-LABEL: @l1(
// CHECK-NEXT: pool.lp %arg0 p = 1.000000e+00
// CHECK-NEXT: return
func.func @l1(%x: !x) -> !h {
  %0 = math.absf %x : !x
  // expected-remark @below {{applied FuseLp}}
  %1 = pool.sum %0 window<size = [2], strides = [2]> : !x -> !h
  return %1 : !h
}

func.func @odd_power(%x: !x) -> !h {
  %three = arith.constant dense<3.0> : !x
  %third = arith.constant dense<0.333333343> : !h
  %0 = math.powf %x, %three : !x
  %1 = pool.sum %0 window<size = [2], strides = [2]> : !x -> !h
  // expected-remark @below {{missed FuseLp: the power is not even, and its base may be negative}}
  %2 = math.powf %1, %third : !h
  return %2 : !h
}

func.func @lp_blocked(%x: !x) -> (!h, !h, !h, !h) {
  %quarter = arith.constant dense<0.25> : !h
  %square = arith.mulf %x, %x : !x
  %0 = pool.sum %square window<size = [2], strides = [2]> : !x -> !h
  // expected-remark @below {{missed FuseLp: the two exponents are not reciprocal}}
  %1 = math.powf %0, %quarter : !h
  %2 = pool.sum %square window<size = [2], strides = [2]> clamp<2.0, 3.0> : !x -> !h
  // expected-remark @below {{missed FuseLp: the sum has a clamp to [2, 3], which does not commute with the root}}
  %3 = math.sqrt %2 : !h
  %4 = pool.sum %square window<size = [2], strides = [2]> : !x -> !h
  // expected-remark @below {{missed FuseLp: the sum is also needed elsewhere}}
  %5 = math.sqrt %4 : !h
  return %1, %3, %4, %5 : !h, !h, !h, !h
}

// CHECK-LABEL: @norm_to_root_mean_square(
// CHECK-NEXT: pool.l2 %arg0 window<size = [4], padding = same> count_include_pad :
// CHECK-NEXT: return
func.func @norm_to_root_mean_square(%x: !x) -> !x {
  %two = arith.constant dense<2.0> : !x
  %0 = pool.lp %x p = 2.0 window<size = [4], padding = same> : !x -> !x
  // expected-remark @below {{applied TradeDivisor}}
  %1 = arith.divf %0, %two : !x
  return %1 : !x
}

func.func @divisor_blocked(%x: !x) -> (!x, !x, !x, !x, !x) {
  %two = arith.constant dense<2.0> : !x
  %0 = pool.l2 %x window<size = [4], padding = same> : !x -> !x
  // expected-remark @below {{missed TradeDivisor: the divisor differs from window to window}}
  %1 = arith.mulf %0, %two : !x
  %2 = pool.l2 %x window<size = [4], padding = same> count_include_pad clamp<0.0, 6.0> : !x -> !x
  // expected-remark @below {{missed TradeDivisor: the pool's clamp stands in between}}
  %3 = arith.mulf %2, %two : !x
  %4 = pool.l2 %x window<size = [4], padding = same> count_include_pad : !x -> !x
  // expected-remark @below {{missed TradeDivisor: the pool is also needed elsewhere}}
  %5 = arith.mulf %4, %two : !x
  %6 = pool.avg %x window<size = [4], padding = same> count_include_pad : !x -> !x
  %not_the_divisor = arith.mulf %6, %two : !x
  return %1, %3, %4, %5, %not_the_divisor : !x, !x, !x, !x, !x
}
