// RUN: pool-opt %s --pool-optimize='remarks per-tap-cost' --verify-diagnostics | FileCheck %s

// Where each tap costs a step, large windows split instead of merging.

!image = tensor<1x8x8x2xf32>
!any = tensor<?x?x?x?xf32>

// CHECK-LABEL: @halves(
// CHECK-NEXT: pool.max %arg0 window<size = [4, 4], strides = [4, 4]> :
// CHECK-NEXT: return
func.func @halves(%x: !image) -> !any {
  %0 = pool.max %x window<size = [2, 2], strides = [2, 2]> : !image -> !any
  // expected-remark @below {{applied MergeExtrema}}
  %1 = pool.max %0 window<size = [2, 2], strides = [2, 2]> : !any -> !any
  return %1 : !any
}

func.func @overlapping(%x: !image) -> !image {
  %0 = pool.max %x window<size = [3, 3], padding = same> : !image -> !image
  // expected-remark @below {{missed MergeExtrema: one window would cost more than the two}}
  %1 = pool.max %0 window<size = [3, 3], padding = same> : !image -> !image
  return %1 : !image
}

// CHECK-LABEL: @split(
// CHECK-NEXT: %[[ROWS:.*]] = pool.avg %arg0 window<size = [7, 1], padding = same> :
// CHECK-NEXT: pool.avg %[[ROWS]] window<size = [1, 5], padding = same> clamp<0.0, 6.0> :
func.func @split(%x: !image) -> !image {
  // expected-remark @below {{applied SplitWindow}}
  // expected-remark @below {{missed MergeSums: one window would cost more than the two}}
  %0 = pool.avg %x window<size = [7, 5], padding = same> clamp<0.0, 6.0> : !image -> !image
  return %0 : !image
}

func.func @integers(%x: tensor<1x8x8x2xi8>) -> tensor<1x8x8x2xi8> {
  // expected-remark @below {{missed SplitWindow: a narrow type would round twice}}
  %0 = pool.avg %x window<size = [7, 5], padding = same> : tensor<1x8x8x2xi8> -> tensor<1x8x8x2xi8>
  return %0 : tensor<1x8x8x2xi8>
}
