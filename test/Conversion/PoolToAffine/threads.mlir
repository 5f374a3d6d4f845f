// RUN: pool-opt %s --convert-pool-to-affine='threads=3' | FileCheck %s

// CHECK-LABEL: func.func @many_bytes
// CHECK: scf.parallel (%[[SHARE:.*]]) =
// CHECK: call @pool_kernel(%{{.*}}, %{{.*}}, %[[SHARE]], %c3
func.func @many_bytes(%x: tensor<1x112x112x64xf32>) -> tensor<1x56x56x64xf32> {
  %y = pool.max %x window<size = [3, 3], strides = [2, 2], padding = same>
      : tensor<1x112x112x64xf32> -> tensor<1x56x56x64xf32>
  return %y : tensor<1x56x56x64xf32>
}

// CHECK-LABEL: func.func @few_bytes
// CHECK-NOT: scf.parallel
func.func @few_bytes(%x: tensor<1x7x7x64xf32>) -> tensor<1x64xf32> {
  %y = pool.mean %x axes = [1, 2] : tensor<1x7x7x64xf32> -> tensor<1x64xf32>
  return %y : tensor<1x64xf32>
}

// The next three read the same 256 KiB, and differ in what they do with it.
// CHECK-LABEL: func.func @small_window
// CHECK-NOT: scf.parallel
func.func @small_window(%x: tensor<1x64x64x16xf32>) -> tensor<1x64x64x16xf32> {
  %y = pool.max %x window<size = [3, 3], padding = same>
      : tensor<1x64x64x16xf32> -> tensor<1x64x64x16xf32>
  return %y : tensor<1x64x64x16xf32>
}

// CHECK-LABEL: func.func @large_window
// CHECK: scf.parallel
func.func @large_window(%x: tensor<1x64x64x16xf32>) -> tensor<1x64x64x16xf32> {
  %y = pool.max %x window<size = [15, 15], padding = same>
      : tensor<1x64x64x16xf32> -> tensor<1x64x64x16xf32>
  return %y : tensor<1x64x64x16xf32>
}

// CHECK-LABEL: func.func @indices
// CHECK: scf.parallel
func.func @indices(%x: tensor<1x64x64x16xf32>) -> tensor<1x64x64x16xi64> {
  %y, %at = pool.max_with_indices %x window<size = [3, 3], padding = same>
      : tensor<1x64x64x16xf32> -> tensor<1x64x64x16xf32>, tensor<1x64x64x16xi64>
  return %at : tensor<1x64x64x16xi64>
}

// A large window with few outputs only streams its input.
// CHECK-LABEL: func.func @few_outputs
// CHECK-NOT: scf.parallel
func.func @few_outputs(%x: tensor<1x16x16x256xf32>) -> tensor<1x2x2x256xf32> {
  %y = pool.max %x window<size = [15, 15]>
      : tensor<1x16x16x256xf32> -> tensor<1x2x2x256xf32>
  return %y : tensor<1x2x2x256xf32>
}

// CHECK-LABEL: func.func @dynamic
// CHECK: scf.if
// CHECK: scf.parallel
// CHECK: } else {
// CHECK-NOT: scf.parallel
// CHECK: call @pool_kernel
func.func @dynamic(%x: tensor<?x64x64x16xf32>) -> tensor<?x64x64x16xf32> {
  %y = pool.max %x window<size = [3, 3], padding = same>
      : tensor<?x64x64x16xf32> -> tensor<?x64x64x16xf32>
  return %y : tensor<?x64x64x16xf32>
}
