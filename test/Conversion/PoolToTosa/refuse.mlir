// RUN: pool-opt %s --convert-pool-to-tosa --verify-diagnostics -o /dev/null

func.func @dynamic(%x: tensor<?x4x2xf32>) {
  // expected-error @below {{it needs static sizes above zero, not 'tensor<?x4x2xf32>'}}
  %y = pool.max %x window<size = [2]> : tensor<?x4x2xf32> -> tensor<?x3x2xf32>
  return
}

func.func @f64(%x: tensor<1x4x2xf64>) {
  // expected-error @below {{it pools no elements of 'f64'}}
  %y = pool.max %x window<size = [2]> : tensor<1x4x2xf64> -> tensor<1x3x2xf64>
  return
}

func.func @huge(%x: tensor<1x65536x65536xf32>) {
  // expected-error @below {{is too large for level 8K}}
  %y = pool.max %x window<size = [1]> : tensor<1x65536x65536xf32> -> tensor<1x65536x65536xf32>
  return
}

func.func @dilation(%x: tensor<1x4x2xf32>) {
  // expected-error @below {{its pools have no dilation}}
  %y = pool.max %x window<size = [2], dilations = [2]> : tensor<1x4x2xf32> -> tensor<1x2x2xf32>
  return
}

func.func @long_window(%x: tensor<1x9000x2xf32>) {
  // expected-error @below {{level 8K allows sizes and strides up to 8192, not 9000}}
  %y = pool.adaptive_max %x output_size = [1] : tensor<1x9000x2xf32> -> tensor<1x1x2xf32>
  return
}

func.func @no_taps(%x: tensor<1x4x2xf32>) {
  // expected-error @below {{it cannot average a window that holds only padding}}
  %y = pool.avg %x window<size = [2], padding = [[2, 0]]> : tensor<1x4x2xf32> -> tensor<1x5x2xf32>
  return
}

func.func @uneven(%x: tensor<1x5x2xf32>) {
  // expected-error @below {{its windows have one size, but 3 does not divide the size 5 of axis 1}}
  %y = pool.adaptive_avg %x output_size = [3] : tensor<1x5x2xf32> -> tensor<1x3x2xf32>
  return
}

func.func @integer_sum(%x: tensor<1x4x2xi8>) {
  // expected-error @below {{it has no sum of integer windows}}
  %y = pool.sum %x window<size = [2]> : tensor<1x4x2xi8> -> tensor<1x3x2xi8>
  return
}

func.func @integer_3d(%x: tensor<1x2x2x2x1xi8>) {
  // expected-error @below {{a 3-D average of integers would round twice}}
  %y = pool.avg %x window<size = [2, 2, 2]> : tensor<1x2x2x2x1xi8> -> tensor<1x1x1x1x1xi8>
  return
}

func.func @long_average(%x: tensor<1x128x128x1xi16>) {
  // expected-error @below {{its average of 16384 values of 'i16' may round differently}}
  %y = pool.avg %x window<size = [128, 128]> : tensor<1x128x128x1xi16> -> tensor<1x1x1x1xi16>
  return
}

func.func @long_mean(%x: tensor<65536xi16>) {
  // expected-error @below {{a sum of 65536 could overflow i32}}
  %y = pool.mean %x axes = [0] : tensor<65536xi16> -> tensor<i16>
  return
}

func.func @rescaling(%x: tensor<4x!quant.uniform<i8:f32, 1.0>>) {
  // expected-error @below {{could overflow i32}}
  %y = pool.mean %x axes = [0] : tensor<4x!quant.uniform<i8:f32, 1.0>> -> tensor<!quant.uniform<i8:f32, 1.0e-8>>
  return
}

func.func @indices(%x: tensor<1x4x2xf32>) {
  // expected-error @below {{its pools have no indices}}
  %y:2 = pool.max_with_indices %x window<size = [2]> : tensor<1x4x2xf32> -> tensor<1x3x2xf32>, tensor<1x3x2xi64>
  return
}

func.func @quantize(%x: tensor<4xf32>) {
  // expected-error @below {{it cannot divide floats by a scale exactly}}
  %y = pool.quantize %x : tensor<4xf32> -> tensor<4x!quant.uniform<i8:f32, 0.3>>
  return
}

func.func @opaque(%x: tensor<4xf32>) {
  // expected-error @below {{'pool.opaque' op cannot be expressed in TOSA: only the pools of a model can be converted; --pool-outline separates them}}
  %y = pool.opaque "TANH"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  %z = pool.opaque "TANH"(%y) : (tensor<4xf32>) -> tensor<4xf32>
  return
}
