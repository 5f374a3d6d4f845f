// The sizes are dynamic while they are reified, and static once inlined.
// RUN: pool-opt %s --resolve-ranked-shaped-type-result-dims --canonicalize | FileCheck %s --check-prefix=REIFIED
// RUN: pool-opt %s --resolve-ranked-shaped-type-result-dims --inline --canonicalize | FileCheck %s

// REIFIED-NOT: = pool.

!any = tensor<?x?x?xf32>
!indices = tensor<?x?x?xi64>

func.func private @sizes(%x: !any, %i: !indices) -> tensor<9xindex> {
  %c1 = arith.constant 1 : index
  %valid = pool.max %x window<size = [3], strides = [2], dilations = [2]> : !any -> !any
  %same = pool.avg %x window<size = [2], strides = [3], padding = same> : !any -> !any
  %ceil = pool.sum %x window<size = [2], strides = [2], ceil_mode> : !any -> !any
  %drop = pool.l2 %x window<size = [2], strides = [2], padding = [[1, 1]], ceil_mode> : !any -> !any
  %y, %at = pool.max_with_indices %x window<size = [1]> channels_first : !any -> tensor<?x?x4xf32>, !indices
  %unpool = pool.max_unpool %x, %i window<size = [3], strides = [2], padding = [[1, 0]]> : !any, !indices -> !any
  %doubled = pool.max_unpool %x, %i window<size = [3], strides = [2], padding = same> : !any, !indices -> !any
  %adaptive = pool.adaptive_avg %x output_size = [7] : !any -> !any
  %mean = pool.mean %x axes = [-2] : !any -> tensor<?x?xf32>
  %0 = tensor.dim %valid, %c1 : !any
  %1 = tensor.dim %same, %c1 : !any
  %2 = tensor.dim %ceil, %c1 : !any
  %3 = tensor.dim %drop, %c1 : !any
  %4 = tensor.dim %at, %c1 : !indices
  %5 = tensor.dim %unpool, %c1 : !any
  %6 = tensor.dim %doubled, %c1 : !any
  %7 = tensor.dim %adaptive, %c1 : !any
  %8 = tensor.dim %mean, %c1 : tensor<?x?xf32>
  %sizes = tensor.from_elements %0, %1, %2, %3, %4, %5, %6, %7, %8 : tensor<9xindex>
  return %sizes : tensor<9xindex>
}

// CHECK-LABEL: @five
// CHECK: dense<[1, 2, 3, 3, 5, 10, 10, 7, 4]>
func.func @five(%x: tensor<1x5x4xf32>, %i: !indices) -> tensor<9xindex> {
  %0 = tensor.cast %x : tensor<1x5x4xf32> to !any
  %1 = call @sizes(%0, %i) : (!any, !indices) -> tensor<9xindex>
  return %1 : tensor<9xindex>
}

// A window that does not fit gives an empty result.
// CHECK-LABEL: @two
// CHECK: dense<[0, 1, 1, 2, 2, 4, 4, 7, 4]>
func.func @two(%x: tensor<1x2x4xf32>, %i: !indices) -> tensor<9xindex> {
  %0 = tensor.cast %x : tensor<1x2x4xf32> to !any
  %1 = call @sizes(%0, %i) : (!any, !indices) -> tensor<9xindex>
  return %1 : tensor<9xindex>
}
