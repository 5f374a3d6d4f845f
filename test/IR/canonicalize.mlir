// RUN: pool-opt %s --canonicalize | FileCheck %s

// The canonical form, and what only looks as if it could be simpler.

!x = tensor<1x8x1xf32>
!y = tensor<1x?x1xf32>
!h = tensor<1x4x1xf32>
!i = tensor<1x8x1xi8>
!j = tensor<1x?x1xi8>
!code = !quant.uniform<i8:f32, 0.5:5>
!q = tensor<1x8x1x!code>

// CHECK-LABEL: @explicit_to_same(
// CHECK-NEXT: pool.max %arg0 window<size = [3], strides = [2], padding = same> :
func.func @explicit_to_same(%x: !x) -> !y {
  %0 = pool.max %x window<size = [3], strides = [2], padding = [[0, 1]]> : !x -> !y
  return %0 : !y
}

// CHECK-LABEL: @unread_padding(
// CHECK-NEXT: pool.avg %arg0 window<size = [2], strides = [2]> :
func.func @unread_padding(%x: !x) -> !y {
  %0 = pool.avg %x window<size = [2], strides = [2], padding = [[0, 1]]> count_include_pad : !x -> !y
  return %0 : !y
}

// CHECK-LABEL: @dynamic_at_stride_one(
// CHECK-NEXT: pool.max %arg0 window<size = [3], padding = same> :
func.func @dynamic_at_stride_one(%x: !y) -> !y {
  %0 = pool.max %x window<size = [3], padding = [[1, 1]]> : !y -> !y
  return %0 : !y
}

// SAME would pad by 0 and 1.
// CHECK-LABEL: @shifted(
// CHECK-NEXT: pool.max %arg0 window<size = [3], strides = [2], padding = {{\[}}[1, 1]]> :
func.func @shifted(%x: !x) -> !y {
  %0 = pool.max %x window<size = [3], strides = [2], padding = [[1, 1]]> : !x -> !y
  return %0 : !y
}

// CHECK-LABEL: @dynamic_at_stride_two(
// CHECK-NEXT: pool.max %arg0 window<size = [3], strides = [2], padding = {{\[}}[0, 1]]> :
func.func @dynamic_at_stride_two(%x: !y) -> !y {
  %0 = pool.max %x window<size = [3], strides = [2], padding = [[0, 1]]> : !y -> !y
  return %0 : !y
}

// CHECK-LABEL: @counted(
// CHECK-NEXT: pool.avg %arg0 window<size = [3], padding = {{\[}}[1, 1]]> count_include_pad :
func.func @counted(%x: !x) -> !y {
  %0 = pool.avg %x window<size = [3], padding = [[1, 1]]> count_include_pad : !x -> !y
  return %0 : !y
}

// CHECK-LABEL: @same_stays(
// CHECK-NEXT: pool.max %arg0 window<size = [2], strides = [2], padding = same> :
func.func @same_stays(%x: !x) -> !y {
  %0 = pool.max %x window<size = [2], strides = [2], padding = same> : !x -> !y
  return %0 : !y
}

// CHECK-LABEL: @idle_ceil_mode(
// CHECK-NEXT: pool.max %arg0 window<size = [2], strides = [2]> :
func.func @idle_ceil_mode(%x: !x) -> !y {
  %0 = pool.max %x window<size = [2], strides = [2], ceil_mode> : !x -> !y
  return %0 : !y
}

// CHECK-LABEL: @counted_with_overhang(
// CHECK-NEXT: pool.avg %arg0 window<size = [3], strides = [2], padding = {{\[}}[1, 1]], ceil_mode> count_include_pad :
func.func @counted_with_overhang(%x: !x) -> !y {
  %0 = pool.avg %x window<size = [3], strides = [2], padding = [[1, 1]], ceil_mode> count_include_pad : !x -> !y
  return %0 : !y
}

// CHECK-LABEL: @dynamic_ceil_mode(
// CHECK-NEXT: pool.max %arg0 window<size = [2], strides = [2], ceil_mode> :
func.func @dynamic_ceil_mode(%x: !y) -> !y {
  %0 = pool.max %x window<size = [2], strides = [2], ceil_mode> : !y -> !y
  return %0 : !y
}

// CHECK-LABEL: @idle_dilation(
// CHECK-NEXT: pool.max %arg0 window<size = [1], strides = [2]> :
func.func @idle_dilation(%x: !x) -> !y {
  %0 = pool.max %x window<size = [1], strides = [2], dilations = [3]> : !x -> !y
  return %0 : !y
}

// CHECK-LABEL: @integers_have_no_nan(
// CHECK-NEXT: pool.max %arg0 window<size = [2], strides = [2]> :
func.func @integers_have_no_nan(%x: !i) -> !j {
  %0 = pool.max %x window<size = [2], strides = [2]> ignore_nan clamp<-inf, inf> : !i -> !j
  return %0 : !j
}

// CHECK-LABEL: @norms_are_not_negative(
// CHECK-NEXT: pool.l2 %arg0 window<size = [2], strides = [2]> :
func.func @norms_are_not_negative(%x: !x) -> !y {
  %0 = pool.l2 %x window<size = [2], strides = [2]> clamp<0.0, inf> : !x -> !y
  return %0 : !y
}

// CHECK-LABEL: @unit_max(
// CHECK-NEXT: return %arg0
func.func @unit_max(%x: !x) -> !x {
  %0 = pool.max %x window<size = [1]> : !x -> !x
  return %0 : !x
}

// CHECK-LABEL: @unit_average(
// CHECK-NEXT: return %arg0
func.func @unit_average(%x: !q) -> !q {
  %0 = pool.avg %x window<size = [1], padding = same> : !q -> !q
  return %0 : !q
}

// CHECK-LABEL: @unit_sum(
// CHECK-NEXT: return %arg0
func.func @unit_sum(%x: !x) -> !x {
  %0 = pool.sum %x window<size = [1]> : !x -> !x
  return %0 : !x
}

// CHECK-LABEL: @unit_mean(
// CHECK-NEXT: return %arg0
func.func @unit_mean(%x: !x) -> !x {
  %0 = pool.mean %x axes = [0, 2] keep_dims : !x -> !x
  return %0 : !x
}

// CHECK-LABEL: @unit_with_clamp(
// CHECK-NEXT: pool.max %arg0 window<size = [1]> clamp<0.0, 6.0> :
func.func @unit_with_clamp(%x: !x) -> !x {
  %0 = pool.max %x window<size = [1]> clamp<0.0, 6.0> : !x -> !x
  return %0 : !x
}

// CHECK-LABEL: @unit_ignoring_nan(
// CHECK-NEXT: pool.max %arg0 window<size = [1]> ignore_nan :
func.func @unit_ignoring_nan(%x: !x) -> !x {
  %0 = pool.max %x window<size = [1]> ignore_nan : !x -> !x
  return %0 : !x
}

// CHECK-LABEL: @unit_norm(
// CHECK-NEXT: pool.l2 %arg0 window<size = [1]> :
func.func @unit_norm(%x: !x) -> !x {
  %0 = pool.l2 %x window<size = [1]> : !x -> !x
  return %0 : !x
}

// CHECK-LABEL: @unit_with_padding(
// CHECK-NEXT: pool.max %arg0 window<size = [1], padding = {{\[}}[1, 0]]> :
func.func @unit_with_padding(%x: !y) -> !y {
  %0 = pool.max %x window<size = [1], padding = [[1, 0]]> : !y -> !y
  return %0 : !y
}

// CHECK-LABEL: @unit_with_stride(
// CHECK-NEXT: pool.max %arg0 window<size = [1], strides = [2]> :
func.func @unit_with_stride(%x: !y) -> !y {
  %0 = pool.max %x window<size = [1], strides = [2]> : !y -> !y
  return %0 : !y
}

// CHECK-LABEL: @mean_axes(
// CHECK-NEXT: pool.mean %arg0 axes = [1, 2] keep_dims :
func.func @mean_axes(%x: !x) -> !y {
  %0 = pool.mean %x axes = [-1, 1, 2] keep_dims : !x -> !y
  return %0 : !y
}

// CHECK-LABEL: @adaptive(
// CHECK-NEXT: pool.max %arg0 window<size = [4], strides = [4]> ignore_nan :
func.func @adaptive(%x: !x) -> !y {
  %0 = pool.adaptive_max %x output_size = [2] ignore_nan : !x -> !y
  return %0 : !y
}

// CHECK-LABEL: @global_maximum(
// CHECK-NEXT: pool.adaptive_max %arg0 output_size = [1] :
func.func @global_maximum(%x: !x) -> !y {
  %0 = pool.adaptive_max %x output_size = [1] : !x -> !y
  return %0 : !y
}

// CHECK-LABEL: @uneven_adaptive(
// CHECK-NEXT: pool.adaptive_avg %arg0 output_size = [3] :
func.func @uneven_adaptive(%x: !x) -> !y {
  %0 = pool.adaptive_avg %x output_size = [3] : !x -> !y
  return %0 : !y
}

// CHECK-LABEL: @dynamic_adaptive(
// CHECK-NEXT: pool.adaptive_avg %arg0 output_size = [1] :
func.func @dynamic_adaptive(%x: !y) -> !y {
  %0 = pool.adaptive_avg %x output_size = [1] : !y -> !y
  return %0 : !y
}

// CHECK-LABEL: @signs(
// CHECK-NEXT: %[[MAGNITUDE:.*]] = math.absf
// CHECK-NEXT: pool.l2 %arg0
// CHECK-NEXT: pool.avg %[[MAGNITUDE]]
func.func @signs(%x: !x) -> (!h, !h) {
  %0 = math.absf %x : !x
  %1 = arith.negf %0 : !x
  %2 = pool.l2 %1 window<size = [2], strides = [2]> : !x -> !h
  %3 = pool.avg %0 window<size = [2], strides = [2]> : !x -> !h
  return %2, %3 : !h, !h
}

// CHECK-LABEL: @indices(
// CHECK-NEXT: pool.max %arg0 window<size = [2], strides = [2]> ignore_nan :
// CHECK-NEXT: pool.max_with_indices
func.func @indices(%x: !x) -> (!h, tensor<1x4x1xi64>) {
  %0:2 = pool.max_with_indices %x window<size = [2], strides = [2]> ignore_nan : !x -> !h, tensor<1x4x1xi64>
  %1:2 = pool.max_with_indices %x window<size = [2], strides = [2]> : !x -> !h, tensor<1x4x1xi64>
  return %0#0, %1#1 : !h, tensor<1x4x1xi64>
}
