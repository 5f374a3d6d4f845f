// RUN: pool-opt %s --split-input-file --verify-diagnostics

// Each function is named for the rule of docs/spec.md that it breaks.

func.func @w1_no_size(%x: tensor<1x4x2xf32>) {
  // expected-error @+1 {{a window has 1 to 3 axes, but this one has 0 (rule W1)}}
  %y = pool.max %x window<strides = [1]> : tensor<1x4x2xf32> -> tensor<1x4x2xf32>
  return
}

// -----

func.func @w1_four_axes(%x: tensor<1x4x2xf32>) {
  // expected-error @+1 {{a window has 1 to 3 axes, but this one has 4 (rule W1)}}
  %y = pool.max %x window<size = [1, 1, 1, 1]> : tensor<1x4x2xf32> -> tensor<1x4x2xf32>
  return
}

// -----

func.func @w2_strides(%x: tensor<1x4x2xf32>) {
  // expected-error @+1 {{'strides' has 2 entries, but the window needs 1 (rule W2)}}
  %y = pool.max %x window<size = [1], strides = [1, 1]> : tensor<1x4x2xf32> -> tensor<1x4x2xf32>
  return
}

// -----

func.func @w2_dilations(%x: tensor<1x4x2xf32>) {
  // expected-error @+1 {{'dilations' has 0 entries, but the window needs 1 (rule W2)}}
  %y = pool.max %x window<size = [1], dilations = []> : tensor<1x4x2xf32> -> tensor<1x4x2xf32>
  return
}

// -----

func.func @w2_padding(%x: tensor<1x4x2xf32>) {
  // expected-error @+1 {{'padding' has 2 entries, but the window needs 1 (rule W2)}}
  %y = pool.max %x window<size = [1], padding = [[0, 0], [0, 0]]> : tensor<1x4x2xf32> -> tensor<1x4x2xf32>
  return
}

// -----

func.func @w3_zero_size(%x: tensor<1x4x2xf32>) {
  // expected-error @+1 {{'size' must be at least 1, but is 0 on spatial axis 1 (rule W3)}}
  %y = pool.max %x window<size = [1, 0]> : tensor<1x4x2xf32> -> tensor<1x4x2xf32>
  return
}

// -----

func.func @w3_zero_stride(%x: tensor<1x4x2xf32>) {
  // expected-error @+1 {{'strides' must be at least 1, but is 0 on spatial axis 0 (rule W3)}}
  %y = pool.max %x window<size = [1], strides = [0]> : tensor<1x4x2xf32> -> tensor<1x4x2xf32>
  return
}

// -----

func.func @w3_negative_dilation(%x: tensor<1x4x2xf32>) {
  // expected-error @+1 {{'dilations' must be at least 1, but is -2 on spatial axis 0 (rule W3)}}
  %y = pool.max %x window<size = [1], dilations = [-2]> : tensor<1x4x2xf32> -> tensor<1x4x2xf32>
  return
}

// -----

func.func @w4_negative_padding(%x: tensor<1x4x2xf32>) {
  // expected-error @+1 {{'padding' must be at least 0, but is -1 on spatial axis 0 (rule W4)}}
  %y = pool.max %x window<size = [1], padding = [[0, -1]]> : tensor<1x4x2xf32> -> tensor<1x4x2xf32>
  return
}

// -----

func.func @w5_span(%x: tensor<1x4x2xf32>) {
  // expected-error @+1 {{could overflow 64 bits on spatial axis 0 (rule W5)}}
  %y = pool.max %x window<size = [4294967297], dilations = [4294967296]> : tensor<1x4x2xf32> -> tensor<1x4x2xf32>
  return
}

// -----

func.func @w5_padding(%x: tensor<1x4x2xf32>) {
  // expected-error @+1 {{could overflow 64 bits on spatial axis 0 (rule W5)}}
  %y = pool.max %x window<size = [1], padding = [[9223372036854775807, 9223372036854775807]]> : tensor<1x4x2xf32> -> tensor<1x4x2xf32>
  return
}

// -----

func.func @w5_stride(%x: tensor<?x?x?xf32>) {
  // expected-error @+1 {{could overflow 64 bits on spatial axis 0 (rule W5)}}
  %y = pool.max %x window<size = [1], strides = [2305843009213693951], ceil_mode> : tensor<?x?x?xf32> -> tensor<?x?x?xf32>
  return
}

// -----

func.func @w5_taps(%x: tensor<1x4x2xf32>) {
  // expected-error @+1 {{could overflow 64 bits on spatial axis 1 (rule W5)}}
  %y = pool.max %x window<size = [4294967296, 2147483648], padding = same> : tensor<1x4x2xf32> -> tensor<1x4x2xf32>
  return
}

// -----

func.func @w5_literal(%x: tensor<1x4x2xf32>) {
  // expected-error @+1 {{integer value too large}}
  %y = pool.max %x window<size = [18446744073709551618]> : tensor<1x4x2xf32> -> tensor<1x4x2xf32>
  return
}

// -----

func.func @a1_unknown_key(%x: tensor<1x4x2xf32>) {
  // expected-error @+1 {{unknown window key 'stride'}}
  %y = pool.max %x window<size = [1], stride = [1]> : tensor<1x4x2xf32> -> tensor<1x4x2xf32>
  return
}

// -----

func.func @a1_repeated_key(%x: tensor<1x4x2xf32>) {
  // expected-error @+1 {{'size' is given twice}}
  %y = pool.max %x window<size = [1], size = [1]> : tensor<1x4x2xf32> -> tensor<1x4x2xf32>
  return
}

// -----

func.func @a1_unknown_padding(%x: tensor<1x4x2xf32>) {
  // expected-error @+1 {{unknown padding 'SAME'}}
  %y = pool.max %x window<size = [1], padding = SAME> : tensor<1x4x2xf32> -> tensor<1x4x2xf32>
  return
}

// -----

func.func @a1_misspelt_flag(%x: tensor<1x4x2xf32>) {
  // expected-error @+1 {{has no attribute "ignore_nans" (rule A1)}}
  %y = pool.max %x window<size = [1]> {ignore_nans} : tensor<1x4x2xf32> -> tensor<1x4x2xf32>
  return
}

// -----

func.func @a1_flag_of_another_op(%x: tensor<1x4x2xf32>) {
  // expected-error @+1 {{has no attribute "count_include_pad" (rule A1)}}
  %y = pool.max %x window<size = [1]> {count_include_pad} : tensor<1x4x2xf32> -> tensor<1x4x2xf32>
  return
}

// -----

func.func @a1_misspelt_rounding(%x: tensor<4xf32>) {
  // expected-error @+1 {{has no attribute "tie_to_even" (rule A1)}}
  %y = pool.quantize %x {tie_to_even} : tensor<4xf32> -> tensor<4x!quant.uniform<i8:f32, 1.0>>
  return
}

// -----

func.func @c1_reversed(%x: tensor<1x4x2xf32>) {
  // expected-error @+1 {{a clamp's bounds must be numbers in order, but are 6.000000e+00 and 0.000000e+00 (rule C1)}}
  %y = pool.max %x window<size = [1]> clamp<6, 0> : tensor<1x4x2xf32> -> tensor<1x4x2xf32>
  return
}

// -----

func.func @c2_fraction(%x: tensor<1x4x2xi8>) {
  // expected-error @+1 {{a clamp on integers needs whole bounds, not 5.000000e-01 (rule C2)}}
  %y = pool.max %x window<size = [1]> clamp<0.5, inf> : tensor<1x4x2xi8> -> tensor<1x4x2xi8>
  return
}

// -----

func.func @l1_zero(%x: tensor<1x4x2xf32>) {
  // expected-error @+1 {{'p' must be finite and positive, but is 0.000000e+00 (rule L1)}}
  %y = pool.lp %x p = 0.0 window<size = [1]> : tensor<1x4x2xf32> -> tensor<1x4x2xf32>
  return
}

// -----

func.func @l1_infinite(%x: tensor<1x4x2xf32>) {
  // expected-error @+1 {{'p' must be finite and positive, but is INF (rule L1)}}
  %y = pool.lp %x p = 0x7FF0000000000000 window<size = [1]> : tensor<1x4x2xf32> -> tensor<1x4x2xf32>
  return
}

// -----

func.func @m1_too_high(%x: tensor<1x4x2xf32>) {
  // expected-error @+1 {{axis 3 is out of range for rank 3 (rule M1)}}
  %y = pool.mean %x axes = [3] : tensor<1x4x2xf32> -> tensor<1x4x2xf32>
  return
}

// -----

func.func @m1_too_low(%x: tensor<1x4x2xf32>) {
  // expected-error @+1 {{axis -4 is out of range for rank 3 (rule M1)}}
  %y = pool.mean %x axes = [0, -4] : tensor<1x4x2xf32> -> tensor<1x4x2xf32>
  return
}
