// RUN: pool-opt %s --split-input-file --verify-diagnostics

// Each function is named for the rule of docs/spec.md that it breaks.

func.func @s1_low_rank(%x: tensor<4x2xf32>) {
  // expected-error @+1 {{1 to 3 spatial axes, but has rank 2 (rule S1)}}
  %y = pool.avg %x window<size = [1]> : tensor<4x2xf32> -> tensor<4x2xf32>
  return
}

// -----

func.func @s1_high_rank(%x: tensor<1x1x1x1x1x1xf32>) {
  // expected-error @+1 {{1 to 3 spatial axes, but has rank 6 (rule S1)}}
  %y = pool.adaptive_avg %x output_size = [1, 1, 1, 1] : tensor<1x1x1x1x1x1xf32> -> tensor<1x1x1x1x1x1xf32>
  return
}

// -----

func.func @s1_window(%x: tensor<1x4x2xf32>) {
  // expected-error @+1 {{the window has 2 axes, but the input has 1 spatial axes (rule S1)}}
  %y = pool.avg %x window<size = [1, 1]> : tensor<1x4x2xf32> -> tensor<1x4x2xf32>
  return
}

// -----

func.func @s1_output_size(%x: tensor<1x4x2xf32>) {
  // expected-error @+1 {{'output_size' has 2 entries, but the input has 1 spatial axes (rule S1)}}
  %y = pool.adaptive_max %x output_size = [1, 1] : tensor<1x4x2xf32> -> tensor<1x4x2xf32>
  return
}

// -----

func.func @s2_window_too_large(%x: tensor<1x4x2xf32>) {
  // expected-error @+1 {{window of 7 (size 3, dilation 3) exceeds the padded size 6 of axis 1 (rule S2)}}
  %y = pool.max %x window<size = [3], dilations = [3], padding = [[1, 1]]> : tensor<1x4x2xf32> -> tensor<?x?x?xf32>
  return
}

// -----

func.func @s2_channels_first(%x: tensor<1x4x2xf32>) {
  // expected-error @+1 {{exceeds the padded size 2 of axis 2 (rule S2)}}
  %y = pool.max %x window<size = [3]> channels_first : tensor<1x4x2xf32> -> tensor<?x?x?xf32>
  return
}

// -----

func.func @s2_empty_axis(%x: tensor<1x0x2xf32>) {
  // expected-error @+1 {{axis 1 is empty, so no window fits (rule S2)}}
  %y = pool.max %x window<size = [3], padding = same> : tensor<1x0x2xf32> -> tensor<1x0x2xf32>
  return
}

// -----

func.func @s2_output_size(%x: tensor<1x4x2xf32>) {
  // expected-error @+1 {{'output_size' must be at least 1, but is 0 on axis 1 (rule S2)}}
  %y = pool.adaptive_avg %x output_size = [0] : tensor<1x4x2xf32> -> tensor<?x?x?xf32>
  return
}

// -----

func.func @s2_declared_empty(%x: tensor<?x?x?xf32>) {
  // expected-error @+1 {{the result has size 0 on axis 1, but must have at least 1 (rule S2)}}
  %y = pool.max %x window<size = [3]> : tensor<?x?x?xf32> -> tensor<?x0x?xf32>
  return
}

// -----

func.func @s2_unpooled(%x: tensor<1x4x2xf32>, %i: tensor<1x4x2xi64>) {
  // expected-error @+1 {{the unpooled size of axis 1 is -1, but must be at least 1 (rule S2)}}
  %y = pool.max_unpool %x, %i window<size = [1], padding = [[2, 3]]> : tensor<1x4x2xf32>, tensor<1x4x2xi64> -> tensor<?x?x?xf32>
  return
}

// -----

func.func @s3_size(%x: tensor<1x4x2xf32>) {
  // expected-error @+1 {{the result has size 4 on axis 1, but must have size 3 (rule S3)}}
  %y = pool.sum %x window<size = [2]> : tensor<1x4x2xf32> -> tensor<1x4x2xf32>
  return
}

// -----

func.func @s3_undropped_window(%x: tensor<1x5x2xf32>) {
  // expected-error @+1 {{the result has size 4 on axis 1, but must have size 3 (rule S3)}}
  %y = pool.max %x window<size = [2], strides = [2], padding = [[1, 1]], ceil_mode> : tensor<1x5x2xf32> -> tensor<1x4x2xf32>
  return
}

// -----

func.func @s3_channels(%x: tensor<1x4x2xf32>) {
  // expected-error @+1 {{the result has size 3 on axis 2, but must have size 2 (rule S3)}}
  %y = pool.min %x window<size = [1]> : tensor<1x4x2xf32> -> tensor<1x4x3xf32>
  return
}

// -----

func.func @s3_rank(%x: tensor<1x4x2xf32>) {
  // expected-error @+1 {{the result has rank 3, but must have rank 2 (rule S3)}}
  %y = pool.mean %x axes = [1] : tensor<1x4x2xf32> -> tensor<1x1x2xf32>
  return
}

// -----

func.func @s3_indices(%x: tensor<?x?x?xf32>) {
  // expected-error @+1 {{must have the shape of the values 'tensor<1x3x2xf32>' (rule S3)}}
  %y, %i = pool.max_with_indices %x window<size = [2]> : tensor<?x?x?xf32> -> tensor<1x3x2xf32>, tensor<1x4x2xi64>
  return
}

// -----

func.func @s4_elements(%x: tensor<1073741824x1073741824xf32>) {
  // expected-error @+1 {{overflows 64 bits (rule S4)}}
  %y = pool.mean %x axes = [0, 1] : tensor<1073741824x1073741824xf32> -> tensor<f32>
  return
}

// -----

func.func @s4_padded_size(%x: tensor<1x9223372036854775807x1xf32>) {
  // expected-error @+1 {{size 9223372036854775807 of axis 1 overflows 64 bits with the window (rule S4)}}
  %y = pool.max %x window<size = [2]> : tensor<1x9223372036854775807x1xf32> -> tensor<?x?x?xf32>
  return
}

// -----

func.func @s4_unpooled_size(%x: tensor<1x16x2xf32>, %i: tensor<1x16x2xi64>) {
  // expected-error @+1 {{size 16 of axis 1 overflows 64 bits with the window (rule S4)}}
  %y = pool.max_unpool %x, %i window<size = [1], strides = [1152921504606846976]> : tensor<1x16x2xf32>, tensor<1x16x2xi64> -> tensor<?x?x?xf32>
  return
}

// -----

func.func @u1_shape(%x: tensor<1x4x2xf32>, %i: tensor<1x3x2xi64>) {
  // expected-error @+1 {{must have the shape of the input 'tensor<1x4x2xf32>' (rule U1)}}
  %y = pool.max_unpool %x, %i window<size = [1]> : tensor<1x4x2xf32>, tensor<1x3x2xi64> -> tensor<1x4x2xf32>
  return
}
