// RUN: pool-opt %s | pool-opt | FileCheck %s
// RUN: pool-opt %s --mlir-print-op-generic | pool-opt --emit-bytecode | pool-opt | FileCheck %s

// CHECK-LABEL: @named
func.func @named(%x: tensor<1x4x3x1xf32>) {
  // CHECK: pool.avg %arg0 window<size = [2, 2], strides = [2, 2], padding = same> count_include_pad clamp<0.0, 6.0> :
  %0 = pool.avg %x window<size = [2, 2], strides = [2, 2], padding = same_upper> clamp<0, 6.0> count_include_pad : tensor<1x4x3x1xf32> -> tensor<1x2x2x1xf32>
  // CHECK: pool.max %arg0 window<size = [2, 1], padding = {{\[}}[1, 0], [0, 0]], ceil_mode> channels_first ignore_nan clamp<-inf, 0.5> :
  %1 = pool.max %x window<size = [2, 1], padding = [[1, 0], [0, 0]], ceil_mode> channels_first ignore_nan clamp<-inf, 0.5> : tensor<1x4x3x1xf32> -> tensor<1x4x3x1xf32>
  // CHECK: pool.lp %arg0 p = 3.000000e+00 window<size = [2, 2]> :
  %2 = pool.lp %x p = 3.0 window<size = [2, 2]> : tensor<1x4x3x1xf32> -> tensor<1x3x2x1xf32>
  // CHECK: pool.mean %arg0 axes = [1, -2] keep_dims :
  %3 = pool.mean %x axes = [1, -2] keep_dims : tensor<1x4x3x1xf32> -> tensor<1x1x1x1xf32>
  // CHECK: pool.adaptive_max %arg0 output_size = [3, 2] :
  %4 = pool.adaptive_max %x output_size = [3, 2] : tensor<1x4x3x1xf32> -> tensor<1x3x2x1xf32>
  // CHECK: pool.max_with_indices %arg0 window<size = [2, 2]> :
  %5, %6 = pool.max_with_indices %x window<size = [2, 2]> : tensor<1x4x3x1xf32> -> tensor<1x3x2x1xf32>, tensor<1x3x2x1xi64>
  // CHECK: pool.max_unpool %{{.*}} window<size = [2, 2]> output_size = [4, 3] :
  %7 = pool.max_unpool %5, %6 window<size = [2, 2]> output_size = [4, 3] : tensor<1x3x2x1xf32>, tensor<1x3x2x1xi64> -> tensor<1x4x3x1xf32>
  // CHECK: pool.opaque "TANH"(%arg0) stateful options {version = 2 : i64} :
  %8 = pool.opaque "TANH"(%x) stateful options {version = 2} : (tensor<1x4x3x1xf32>) -> tensor<1x4x3x1xf32>
  return
}

// CHECK-LABEL: @limits
func.func @limits(%x: tensor<0x?x0xf32>) {
  // CHECK: clamp<-0.1, 1.0e+30> :
  %0 = pool.min %x window<size = [1]> clamp<-0.1, 1.0e30> : tensor<0x?x0xf32> -> tensor<0x?x0xf32>
  // CHECK: clamp<-0.0, 0.30000000000000004> :
  %1 = pool.sum %x window<size = [1]> clamp<-0.0, 0.30000000000000004> : tensor<0x?x0xf32> -> tensor<0x?x0xf32>
  // CHECK: window<size = [1], strides = [2305843009213693950]> :
  %2 = pool.l2 %x window<size = [1], strides = [2305843009213693950], dilations = [1], padding = valid> : tensor<0x?x0xf32> -> tensor<0x1x0xf32>
  return
}
