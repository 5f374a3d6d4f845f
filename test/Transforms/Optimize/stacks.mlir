// RUN: pool-opt %s --pool-optimize='remarks' --verify-diagnostics | FileCheck %s

// Pools in a row and side by side. A function without an "applied" remark is unchanged.

!x = tensor<1x8x1xf32>
!y = tensor<1x?x1xf32>
!i = tensor<1x8x1xi8>
!j = tensor<1x?x1xi8>
!image = tensor<1x8x8x2xf32>

// CHECK-LABEL: @halves(
// CHECK-NEXT: pool.max %arg0 window<size = [4], strides = [4]> clamp<0.0, 1.0> :
// CHECK-NEXT: return
func.func @halves(%x: !x) -> !y {
  %0 = pool.max %x window<size = [2], strides = [2]> clamp<0.0, inf> : !x -> !y
  // expected-remark @below {{applied MergeExtrema}}
  %1 = pool.max %0 window<size = [2], strides = [2]> clamp<-1.0, 1.0> : !y -> !y
  return %1 : !y
}

// CHECK-LABEL: @dynamic_same(
// CHECK-NEXT: pool.min %arg0 window<size = [5], padding = same> :
// CHECK-NEXT: return
func.func @dynamic_same(%x: !y) -> !y {
  %0 = pool.min %x window<size = [3], padding = same> : !y -> !y
  // expected-remark @below {{applied MergeExtrema}}
  // expected-remark @below {{applied SimplifyWindow}}
  %1 = pool.min %0 window<size = [3], padding = same> : !y -> !y
  return %1 : !y
}

// CHECK-LABEL: @two_even_windows(
// CHECK-NEXT: pool.max %arg0 window<size = [3], padding = {{\[}}[0, 2]]> :
// CHECK-NEXT: return
func.func @two_even_windows(%x: !x) -> !y {
  %0 = pool.max %x window<size = [2], padding = same> : !x -> !y
  // expected-remark @below {{applied MergeExtrema}}
  %1 = pool.max %0 window<size = [2], padding = same> : !y -> !y
  return %1 : !y
}

func.func @holes(%x: !x) -> !y {
  %0 = pool.max %x window<size = [1], strides = [2]> : !x -> !y
  // expected-remark @below {{missed MergeExtrema: the inner windows leave holes}}
  %1 = pool.max %0 window<size = [2]> : !y -> !y
  return %1 : !y
}

func.func @tail(%x: !x) -> !y {
  %0 = pool.max %x window<size = [3], strides = [3]> : !x -> !y
  // expected-remark @below {{missed MergeExtrema: the outer padding would bring back a tail that the inner pool drops}}
  %1 = pool.max %0 window<size = [2], padding = same> : !y -> !y
  return %1 : !y
}

func.func @dilated(%x: !x) -> !y {
  %0 = pool.max %x window<size = [2], dilations = [2]> : !x -> !y
  // expected-remark @below {{missed MergeExtrema: a window is dilated}}
  %1 = pool.max %0 window<size = [2], strides = [2]> : !y -> !y
  return %1 : !y
}

func.func @empty_window(%x: !x) -> !y {
  %0 = pool.max %x window<size = [2], strides = [2]> : !x -> !y
  // expected-remark @below {{missed MergeExtrema: a window may lie outside the input}}
  %1 = pool.max %0 window<size = [2], padding = [[2, 0]]> : !y -> !y
  return %1 : !y
}

func.func @dynamic_padding(%x: !y) -> !y {
  %0 = pool.max %x window<size = [3], strides = [2], padding = same> : !y -> !y
  // expected-remark @below {{missed MergeExtrema: the padding depends on a dynamic size}}
  %1 = pool.max %0 window<size = [2], strides = [2]> : !y -> !y
  return %1 : !y
}

func.func @nan(%x: !x) -> !y {
  %0 = pool.max %x window<size = [2], strides = [2]> : !x -> !y
  // expected-remark @below {{missed MergeExtrema: only the outer pool ignores NaN}}
  %1 = pool.max %0 window<size = [2], strides = [2]> ignore_nan : !y -> !y
  return %1 : !y
}

func.func @layouts(%x: tensor<1x8x8xf32>) -> tensor<1x?x?xf32> {
  %0 = pool.max %x window<size = [2], strides = [2]> : tensor<1x8x8xf32> -> tensor<1x?x?xf32>
  // expected-remark @below {{missed MergeExtrema: the two pools differ in layout}}
  %1 = pool.max %0 window<size = [2], strides = [2]> channels_first : tensor<1x?x?xf32> -> tensor<1x?x?xf32>
  return %1 : tensor<1x?x?xf32>
}

func.func @shared(%x: !x) -> (!y, !y) {
  %0 = pool.max %x window<size = [2], strides = [2]> : !x -> !y
  // expected-remark @below {{missed MergeExtrema: the inner pool is also needed elsewhere}}
  %1 = pool.max %0 window<size = [2], strides = [2]> : !y -> !y
  return %0, %1 : !y, !y
}

// CHECK-LABEL: @tiles(
// CHECK-NEXT: pool.l2 %arg0 window<size = [6], strides = [2]> :
// CHECK-NEXT: return
func.func @tiles(%x: !x) -> !y {
  %0 = pool.l2 %x window<size = [2], strides = [2]> : !x -> !y
  // expected-remark @below {{applied MergeSums}}
  %1 = pool.l2 %0 window<size = [3]> : !y -> !y
  return %1 : !y
}

func.func @overlap(%x: !x) -> !y {
  %0 = pool.avg %x window<size = [2]> : !x -> !y
  // expected-remark @below {{missed MergeSums: overlapping or partial windows weigh the cells unevenly}}
  %1 = pool.avg %0 window<size = [2]> : !y -> !y
  return %1 : !y
}

func.func @partial_window(%x: !x) -> !y {
  %0 = pool.avg %x window<size = [3], strides = [3], padding = same> : !x -> !y
  // expected-remark @below {{missed MergeSums: overlapping or partial windows weigh the cells unevenly}}
  %1 = pool.avg %0 window<size = [2], strides = [2]> : !y -> !y
  return %1 : !y
}

func.func @counted_padding(%x: !x) -> !y {
  %0 = pool.avg %x window<size = [2], strides = [2]> : !x -> !y
  // expected-remark @below {{missed MergeSums: a divisor counts padding}}
  %1 = pool.avg %0 window<size = [3], padding = same> count_include_pad : !y -> !y
  return %1 : !y
}

func.func @inner_clamp(%x: !x) -> !y {
  %0 = pool.avg %x window<size = [2], strides = [2]> clamp<0.0, inf> : !x -> !y
  // expected-remark @below {{missed MergeSums: the pool's clamp stands in between}}
  %1 = pool.avg %0 window<size = [2], strides = [2]> : !y -> !y
  return %1 : !y
}

func.func @two_norms(%x: !x) -> !y {
  %0 = pool.lp %x p = 2.0 window<size = [2], strides = [2]> : !x -> !y
  // expected-remark @below {{missed MergeSums: the two norms differ in p}}
  %1 = pool.lp %0 p = 3.0 window<size = [2], strides = [2]> : !y -> !y
  return %1 : !y
}

func.func @integer_sums(%x: !i) -> !j {
  %0 = pool.sum %x window<size = [2], strides = [2]> : !i -> !j
  // expected-remark @below {{missed MergeSums: the inner sum may saturate}}
  %1 = pool.sum %0 window<size = [2], strides = [2]> : !j -> !j
  return %1 : !j
}

func.func @integer_averages(%x: !i) -> !j {
  %0 = pool.avg %x window<size = [2], strides = [2]> : !i -> !j
  // expected-remark @below {{missed MergeSums: a result may change by one, which needs 'change-codes'}}
  %1 = pool.avg %0 window<size = [2], strides = [2]> : !j -> !j
  return %1 : !j
}

// CHECK-LABEL: @pyramid(
// CHECK-NEXT: %[[A:.*]] = pool.max %arg0 window<size = [5, 5], padding = same>
// CHECK-NEXT: %[[B:.*]] = pool.max %[[A]] window<size = [5, 5], padding = same>
// CHECK-NEXT: %[[C:.*]] = pool.max %[[B]] window<size = [5, 5], padding = same>
// CHECK-NEXT: return %[[A]], %[[B]], %[[C]]
func.func @pyramid(%x: !image) -> (!image, !image, !image) {
  %0 = pool.max %x window<size = [5, 5], padding = same> : !image -> !image
  // expected-remark @below {{applied ChainExtrema}}
  // expected-remark @below {{applied SimplifyWindow}}
  // expected-remark @below {{missed MergeExtrema: the inner pool is also needed elsewhere}}
  %1 = pool.max %x window<size = [9, 9], padding = same> : !image -> !image
  // expected-remark @below {{applied ChainExtrema}}
  // expected-remark @below {{applied SimplifyWindow}}
  // expected-remark @below {{missed MergeExtrema: the inner pool is also needed elsewhere}}
  %2 = pool.max %x window<size = [13, 13], padding = same> : !image -> !image
  return %0, %1, %2 : !image, !image, !image
}

// CHECK-LABEL: @larger_comes_first(
// CHECK-NEXT: %[[A:.*]] = pool.max %arg0 window<size = [5, 5]
// CHECK-NEXT: %[[B:.*]] = pool.max %[[A]] window<size = [5, 5]
// CHECK-NEXT: return %[[B]], %[[A]]
func.func @larger_comes_first(%x: !image) -> (!image, !image) {
  // expected-remark @below {{applied ChainExtrema}}
  // expected-remark @below {{applied SimplifyWindow}}
  // expected-remark @below {{missed MergeExtrema: the inner pool is also needed elsewhere}}
  %0 = pool.max %x window<size = [9, 9], padding = same> : !image -> !image
  %1 = pool.max %x window<size = [5, 5], padding = same> : !image -> !image
  return %0, %1 : !image, !image
}

func.func @chain_blocked(%x: !x) -> (!y, !y, !y, !y, !y, !y, !y, !y) {
  %0 = pool.max %x window<size = [3], padding = same> : !x -> !y
  // expected-remark @below {{missed ChainExtrema: the smaller window does not lie within this one}}
  %1 = pool.max %x window<size = [4]> : !x -> !y
  %2 = pool.max %x window<size = [5], padding = same> ignore_nan : !x -> !y
  %3 = pool.min %x window<size = [3], padding = same> clamp<0.0, 6.0> : !x -> !y
  %4 = pool.min %x window<size = [5], padding = same> : !x -> !y
  %5 = pool.avg %x window<size = [3], padding = same> : !x -> !y
  %6 = pool.avg %x window<size = [5], padding = same> : !x -> !y
  %7 = pool.min %x window<size = [2], strides = [2]> : !x -> !y
  return %0, %1, %2, %3, %4, %5, %6, %7 : !y, !y, !y, !y, !y, !y, !y, !y
}
