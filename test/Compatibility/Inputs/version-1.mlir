module {
  func.func @windows(%arg0: tensor<1x8x8x4xf32> {pool.name = "image"}) -> (tensor<1x4x4x4xf32> {pool.name = "pooled"}) {
    %0 = pool.avg %arg0 window<size = [3, 3], strides = [2, 2], padding = same> count_include_pad clamp<0.0, 6.0> : tensor<1x8x8x4xf32> -> tensor<1x4x4x4xf32>
    %1 = pool.avg %arg0 window<size = [2, 2]> channels_first {host.note = 7 : i32} : tensor<1x8x8x4xf32> -> tensor<1x8x7x3xf32>
    %2 = pool.l2 %arg0 window<size = [2, 2], padding = same_lower> channels_first count_include_pad clamp<0.1, inf> : tensor<1x8x8x4xf32> -> tensor<1x8x8x4xf32>
    %3 = pool.max %arg0 window<size = [3, 2], strides = [2, 1], dilations = [1, 2], padding = [[1, 0], [0, 2]], ceil_mode> channels_first ignore_nan clamp<-inf, 0.5> : tensor<1x8x8x4xf32> -> tensor<1x8x4x4xf32>
    %4 = pool.min %arg0 window<size = [2, 2]> channels_first ignore_nan clamp<-1.0, 1.0> : tensor<1x8x8x4xf32> -> tensor<1x8x7x3xf32>
    %5 = pool.sum %arg0 window<size = [2, 2]> channels_first clamp<-1.0, 1.0> : tensor<1x8x8x4xf32> -> tensor<1x8x7x3xf32>
    %6 = pool.lp %arg0 p = 3.000000e+00 window<size = [2, 2]> channels_first clamp<0.0, 6.0> : tensor<1x8x8x4xf32> -> tensor<1x8x7x3xf32>
    %result, %indices = pool.max_with_indices %arg0 window<size = [2, 2]> channels_first ignore_nan : tensor<1x8x8x4xf32> -> tensor<1x8x7x3xf32>, tensor<1x8x7x3xi64>
    %7 = pool.max_unpool %result, %indices window<size = [2, 2]> output_size = [8, 4] channels_first : tensor<1x8x7x3xf32>, tensor<1x8x7x3xi64> -> tensor<1x8x8x4xf32>
    return %0 : tensor<1x4x4x4xf32>
  }
  func.func @whole_axes(%arg0: tensor<?x4x?xf16> {pool.stored_shape = array<i64: 1, 4, 9>}) attributes {pool.region} {
    %0 = pool.adaptive_avg %arg0 output_size = [3] channels_first clamp<0.0, 6.0> : tensor<?x4x?xf16> -> tensor<?x4x3xf16>
    %1 = pool.adaptive_max %arg0 output_size = [1] channels_first ignore_nan clamp<0.0, 6.0> : tensor<?x4x?xf16> -> tensor<?x4x1xf16>
    %2 = pool.mean %arg0 axes = [0, -1] keep_dims clamp<0.0, 6.0> : tensor<?x4x?xf16> -> tensor<1x4x1xf16>
    return
  }
  func.func @model(%arg0: tensor<1x2x2x2x3xf32>) {
    %0 = pool.quantize %arg0 ties_to_even : tensor<1x2x2x2x3xf32> -> tensor<1x2x2x2x3x!quant.uniform<i8:f32, 5.000000e-01:3>>
    %1 = pool.avg %0 window<size = [2, 2, 2]> : tensor<1x2x2x2x3x!quant.uniform<i8:f32, 5.000000e-01:3>> -> tensor<1x1x1x1x3x!quant.uniform<i8:f32, 5.000000e-01:3>>
    %2 = pool.dequantize %1 : tensor<1x1x1x1x3x!quant.uniform<i8:f32, 5.000000e-01:3>> -> tensor<1x1x1x1x3xf32>
    %3:2 = pool.opaque "CUSTOM"(%arg0, %2) stateful reason "it is a custom operator" options {version = 2 : i32} {pool.stored_shape = [array<i64: 1>, array<i64: 2>]} : (tensor<1x2x2x2x3xf32>, tensor<1x1x1x1x3xf32>) -> (tensor<?xf32>, tensor<?xi32>)
    return
  }
  func.func @structured(%arg0: tensor<1x8x4xf32>, %arg1: memref<1x8x4xi8>, %arg2: memref<1x4xi8>) attributes {pool.kernel} {
    %0 = pool.reduce_window  add axes = [1] window<size = [3], padding = same> ins(%arg0 : tensor<1x8x4xf32>) extras(%arg0 : tensor<1x8x4xf32>) outs(%arg0 : tensor<1x8x4xf32>) map {
    ^bb0(%arg3: i32, %arg4: f32):
      pool.yield %arg4 : f32
    } finish {
    ^bb0(%arg3: f32, %arg4: i32, %arg5: i32, %arg6: f32):
      %3 = arith.addf %arg3, %arg6 : f32
      pool.yield %3 : f32
    } -> tensor<1x8x4xf32>
    pool.reduce_window  max axes = [1] ins(%arg1 : memref<1x8x4xi8>) outs(%arg2 : memref<1x4xi8>) map {
    ^bb0(%arg3: i32, %arg4: i8):
      pool.yield %arg4 : i8
    } finish {
    ^bb0(%arg3: i8, %arg4: i32, %arg5: i32):
      pool.yield %arg3 : i8
    }
    pool.reduce_window  min axes = [1] ins(%arg1 : memref<1x8x4xi8>) outs(%arg2 : memref<1x4xi8>) map {
    ^bb0(%arg3: i32, %arg4: i8):
      pool.yield %arg4 : i8
    } finish {
    ^bb0(%arg3: i8, %arg4: i32, %arg5: i32):
      pool.yield %arg3 : i8
    }
    pool.reduce_window  max_unsigned axes = [1] ins(%arg1 : memref<1x8x4xi8>) outs(%arg2 : memref<1x4xi8>) map {
    ^bb0(%arg3: i32, %arg4: i8):
      pool.yield %arg4 : i8
    } finish {
    ^bb0(%arg3: i8, %arg4: i32, %arg5: i32):
      pool.yield %arg3 : i8
    }
    pool.reduce_window  min_unsigned axes = [1] ins(%arg1 : memref<1x8x4xi8>) outs(%arg2 : memref<1x4xi8>) map {
    ^bb0(%arg3: i32, %arg4: i8):
      pool.yield %arg4 : i8
    } finish {
    ^bb0(%arg3: i8, %arg4: i32, %arg5: i32):
      pool.yield %arg3 : i8
    }
    %1 = pool.reduce_window  max_ignore_nan axes = [1] window<size = [1]> ins(%arg0 : tensor<1x8x4xf32>) outs(%arg0 : tensor<1x8x4xf32>) map {
    ^bb0(%arg3: i32, %arg4: f32):
      pool.yield %arg4 : f32
    } finish {
    ^bb0(%arg3: f32, %arg4: i32, %arg5: i32):
      pool.yield %arg3 : f32
    } -> tensor<1x8x4xf32>
    %2 = pool.reduce_window  min_ignore_nan axes = [1] window<size = [1]> ins(%arg0 : tensor<1x8x4xf32>) outs(%arg0 : tensor<1x8x4xf32>) map {
    ^bb0(%arg3: i32, %arg4: f32):
      pool.yield %arg4 : f32
    } finish {
    ^bb0(%arg3: f32, %arg4: i32, %arg5: i32):
      pool.yield %arg3 : f32
    } -> tensor<1x8x4xf32>
    return
  }
}
