// RUN: pool-opt %s --pool-optimize='remarks fast-math=false' --verify-diagnostics | FileCheck %s

// Pads before a pool. A function without an "applied" remark is unchanged.

!x = tensor<1x8x1xf32>
!y = tensor<1x?x1xf32>
!code = !quant.uniform<i8:f32, 0.5:5>
!q = tensor<1x8x1x!code>
!r = tensor<1x?x1x!code>
!p = tensor<1x10x1xf32>

// CHECK-LABEL: @zeros_are_counted(
// CHECK-NEXT: pool.avg %arg0 window<size = [3], padding = {{\[}}[1, 1]]> count_include_pad :
// CHECK-NEXT: return
func.func @zeros_are_counted(%x: !x) -> !y {
  %fill = arith.constant 0.0 : f32
  %0 = tensor.pad %x low[0, 1, 0] high[0, 1, 0] {
  ^bb0(%n: index, %w: index, %c: index):
    tensor.yield %fill : f32
  } : !x to !p
  // expected-remark @below {{applied FoldZeroPad}}
  %1 = pool.avg %0 window<size = [3]> : !p -> !y
  return %1 : !y
}

// CHECK-LABEL: @paddings_add_up(
// CHECK-NEXT: pool.sum %arg0 window<size = [3], padding = {{\[}}[2, 2]]> :
// CHECK-NEXT: return
func.func @paddings_add_up(%x: !x) -> !y {
  %fill = arith.constant 0.0 : f32
  %0 = tensor.pad %x low[0, 1, 0] high[0, 1, 0] {
  ^bb0(%n: index, %w: index, %c: index):
    tensor.yield %fill : f32
  } : !x to !p
  // expected-remark @below {{applied FoldZeroPad}}
  %1 = pool.sum %0 window<size = [3], padding = same> : !p -> !y
  return %1 : !y
}

// CHECK-LABEL: @quantized_zero(
// CHECK-NEXT: pool.avg %arg0 window<size = [3], padding = {{\[}}[1, 0]]> count_include_pad :
// CHECK-NEXT: return
func.func @quantized_zero(%x: !q) -> !r {
  %point = arith.constant 5 : i8
  %fill = quant.scast %point : i8 to !code
  %0 = tensor.pad %x low[0, 1, 0] high[0, 0, 0] {
  ^bb0(%n: index, %w: index, %c: index):
    tensor.yield %fill : !code
  } : !q to tensor<1x9x1x!code>
  // expected-remark @below {{applied FoldZeroPad}}
  %1 = pool.avg %0 window<size = [3]> : tensor<1x9x1x!code> -> !r
  return %1 : !r
}

func.func @ones(%x: !x) -> !y {
  %fill = arith.constant 1.0 : f32
  %0 = tensor.pad %x low[0, 1, 0] high[0, 1, 0] {
  ^bb0(%n: index, %w: index, %c: index):
    tensor.yield %fill : f32
  } : !x to !p
  // expected-remark @below {{missed FoldZeroPad: the pad's value is not zero}}
  %1 = pool.avg %0 window<size = [3]> : !p -> !y
  return %1 : !y
}

func.func @unknown_value(%x: !x, %fill: f32) -> !y {
  %0 = tensor.pad %x low[0, 1, 0] high[0, 1, 0] {
  ^bb0(%n: index, %w: index, %c: index):
    tensor.yield %fill : f32
  } : !x to !p
  // expected-remark @below {{missed FoldZeroPad: the pad's value is not a constant}}
  %1 = pool.avg %0 window<size = [3]> : !p -> !y
  return %1 : !y
}

func.func @unknown_amount(%x: !x, %low: index) -> !y {
  %fill = arith.constant 0.0 : f32
  %0 = tensor.pad %x low[0, %low, 0] high[0, 0, 0] {
  ^bb0(%n: index, %w: index, %c: index):
    tensor.yield %fill : f32
  } : !x to !y
  // expected-remark @below {{missed FoldZeroPad: the pad's amounts are not constants}}
  %1 = pool.avg %0 window<size = [3]> : !y -> !y
  return %1 : !y
}

func.func @nofold(%x: !x) -> !y {
  %fill = arith.constant 0.0 : f32
  %0 = tensor.pad %x nofold low[0, 1, 0] high[0, 1, 0] {
  ^bb0(%n: index, %w: index, %c: index):
    tensor.yield %fill : f32
  } : !x to !p
  // expected-remark @below {{missed FoldZeroPad: the pad is marked nofold}}
  %1 = pool.avg %0 window<size = [3]> : !p -> !y
  return %1 : !y
}

func.func @crop(%x: !x) -> !y {
  %fill = arith.constant 0.0 : f32
  %0 = tensor.pad %x low[0, -1, 0] high[0, 3, 0] {
  ^bb0(%n: index, %w: index, %c: index):
    tensor.yield %fill : f32
  } : !x to !p
  // expected-remark @below {{missed FoldZeroPad: the pad also crops}}
  %1 = pool.avg %0 window<size = [3]> : !p -> !y
  return %1 : !y
}

func.func @channels(%x: !x) -> tensor<1x6x2xf32> {
  %fill = arith.constant 0.0 : f32
  %0 = tensor.pad %x low[0, 0, 1] high[0, 0, 0] {
  ^bb0(%n: index, %w: index, %c: index):
    tensor.yield %fill : f32
  } : !x to tensor<1x8x2xf32>
  // expected-remark @below {{missed FoldZeroPad: the pad adds to the batch or the channels}}
  %1 = pool.avg %0 window<size = [3]> : tensor<1x8x2xf32> -> tensor<1x6x2xf32>
  return %1 : tensor<1x6x2xf32>
}

func.func @uncounted_padding(%x: !x) -> !y {
  %fill = arith.constant 0.0 : f32
  %0 = tensor.pad %x low[0, 1, 0] high[0, 1, 0] {
  ^bb0(%n: index, %w: index, %c: index):
    tensor.yield %fill : f32
  } : !x to !p
  // expected-remark @below {{missed FoldZeroPad: the divisor counts the pad's zeros but not the pool's own padding}}
  %1 = pool.avg %0 window<size = [3], padding = same> : !p -> !y
  return %1 : !y
}

func.func @dropped_window(%x: !x) -> !y {
  %fill = arith.constant 0.0 : f32
  %0 = tensor.pad %x low[0, 0, 0] high[0, 2, 0] {
  ^bb0(%n: index, %w: index, %c: index):
    tensor.yield %fill : f32
  } : !x to !p
  // expected-remark @below {{missed FoldZeroPad: ceil mode may drop a last window that starts in the padding}}
  %1 = pool.avg %0 window<size = [5], strides = [4], ceil_mode> : !p -> !y
  return %1 : !y
}

func.func @dynamic_same(%x: !y) -> !y {
  %fill = arith.constant 0.0 : f32
  %0 = tensor.pad %x low[0, 1, 0] high[0, 1, 0] {
  ^bb0(%n: index, %w: index, %c: index):
    tensor.yield %fill : f32
  } : !y to !y
  // expected-remark @below {{missed FoldZeroPad: the pool's own padding depends on a dynamic size}}
  %1 = pool.sum %0 window<size = [3], strides = [2], padding = same> : !y -> !y
  return %1 : !y
}

func.func @huge(%x: !y) -> !y {
  %fill = arith.constant 0.0 : f32
  %0 = tensor.pad %x low[0, 9223372036854775807, 0] high[0, 0, 0] {
  ^bb0(%n: index, %w: index, %c: index):
    tensor.yield %fill : f32
  } : !y to !y
  // expected-remark @below {{missed FoldZeroPad: a size, stride or padding exceeds 2^20}}
  %1 = pool.avg %0 window<size = [3]> : !y -> !y
  return %1 : !y
}

func.func @shared(%x: !x) -> (!y, !p) {
  %fill = arith.constant 0.0 : f32
  %0 = tensor.pad %x low[0, 1, 0] high[0, 1, 0] {
  ^bb0(%n: index, %w: index, %c: index):
    tensor.yield %fill : f32
  } : !x to !p
  // expected-remark @below {{missed FoldZeroPad: the padded tensor is also needed elsewhere}}
  %1 = pool.avg %0 window<size = [3]> : !p -> !y
  return %1, %0 : !y, !p
}

// CHECK-LABEL: @minus_infinity(
// CHECK-NEXT: pool.max %arg0 window<size = [3], padding = same> :
// CHECK-NEXT: return
func.func @minus_infinity(%x: !x) -> !y {
  %fill = arith.constant 0xFF800000 : f32
  %0 = tensor.pad %x low[0, 1, 0] high[0, 1, 0] {
  ^bb0(%n: index, %w: index, %c: index):
    tensor.yield %fill : f32
  } : !x to !p
  // expected-remark @below {{applied FoldLosingPad}}
  // expected-remark @below {{applied SimplifyWindow}}
  %1 = pool.max %0 window<size = [3]> : !p -> !y
  return %1 : !y
}

// CHECK-LABEL: @zeros_under_a_relu(
// CHECK-NEXT: pool.max %arg0 window<size = [3], padding = same> clamp<0.0, inf> :
// CHECK-NEXT: return
func.func @zeros_under_a_relu(%x: !x) -> !y {
  %fill = arith.constant 0.0 : f32
  %0 = tensor.pad %x low[0, 1, 0] high[0, 1, 0] {
  ^bb0(%n: index, %w: index, %c: index):
    tensor.yield %fill : f32
  } : !x to !p
  // expected-remark @below {{applied FoldLosingPad}}
  // expected-remark @below {{applied SimplifyWindow}}
  %1 = pool.max %0 window<size = [3]> clamp<0.0, inf> : !p -> !y
  return %1 : !y
}

// CHECK-LABEL: @zeros_around_magnitudes(
// CHECK-NEXT: math.absf
// CHECK-NEXT: pool.max {{.*}} padding = same> :
// CHECK-NEXT: return
func.func @zeros_around_magnitudes(%x: !x) -> !y {
  %fill = arith.constant 0.0 : f32
  %source = math.absf %x : !x
  %0 = tensor.pad %source low[0, 1, 0] high[0, 1, 0] {
  ^bb0(%n: index, %w: index, %c: index):
    tensor.yield %fill : f32
  } : !x to !p
  // expected-remark @below {{applied FoldLosingPad}}
  // expected-remark @below {{applied SimplifyWindow}}
  %1 = pool.max %0 window<size = [3]> : !p -> !y
  return %1 : !y
}

func.func @zeros_into_max(%x: !x) -> !y {
  %fill = arith.constant 0.0 : f32
  %0 = tensor.pad %x low[0, 1, 0] high[0, 1, 0] {
  ^bb0(%n: index, %w: index, %c: index):
    tensor.yield %fill : f32
  } : !x to !p
  // expected-remark @below {{missed FoldLosingPad: the pad's value can win against the input}}
  %1 = pool.max %0 window<size = [3]> : !p -> !y
  return %1 : !y
}

func.func @minus_infinity_into_min(%x: !x) -> !y {
  %fill = arith.constant 0xFF800000 : f32
  %0 = tensor.pad %x low[0, 1, 0] high[0, 1, 0] {
  ^bb0(%n: index, %w: index, %c: index):
    tensor.yield %fill : f32
  } : !x to !p
  // expected-remark @below {{missed FoldLosingPad: the pad's value can win against the input}}
  %1 = pool.min %0 window<size = [3]> : !p -> !y
  return %1 : !y
}

func.func @only_padding(%x: !x) -> !y {
  %fill = arith.constant 0.0 : f32
  %source = math.absf %x : !x
  %0 = tensor.pad %source low[0, 2, 0] high[0, 0, 0] {
  ^bb0(%n: index, %w: index, %c: index):
    tensor.yield %fill : f32
  } : !x to !p
  // expected-remark @below {{missed FoldLosingPad: a window may hold nothing but padding}}
  %1 = pool.max %0 window<size = [2]> : !p -> !y
  return %1 : !y
}

func.func @lowest_finite(%x: !x) -> !y {
  %fill = arith.constant -3.40282347E+38 : f32
  %0 = tensor.pad %x low[0, 1, 0] high[0, 1, 0] {
  ^bb0(%n: index, %w: index, %c: index):
    tensor.yield %fill : f32
  } : !x to !p
  // expected-remark @below {{missed FoldLosingPad: a window of nothing but NaN or extreme values may no longer give the pad's value, which needs 'fast-math'}}
  %1 = pool.max %0 window<size = [3]> : !p -> !y
  return %1 : !y
}
