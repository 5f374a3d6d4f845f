// RUN: pool-opt %s --split-input-file --verify-diagnostics

// Each function is named for the rule of docs/spec.md that it breaks.

func.func @t1_i64(%x: tensor<1x4x2xi64>) {
  // expected-error @+1 {{operand #0 must be ranked tensor of}}
  %y = pool.max %x window<size = [1]> : tensor<1x4x2xi64> -> tensor<1x4x2xi64>
  return
}

// -----

func.func @t1_bool(%x: tensor<1x4x2xi1>) {
  // expected-error @+1 {{operand #0 must be ranked tensor of}}
  %y = pool.max %x window<size = [1]> : tensor<1x4x2xi1> -> tensor<1x4x2xi1>
  return
}

// -----

func.func @t1_ui16(%x: tensor<1x4x2xui16>) {
  // expected-error @+1 {{operand #0 must be ranked tensor of}}
  %y = pool.max %x window<size = [1]> : tensor<1x4x2xui16> -> tensor<1x4x2xui16>
  return
}

// -----

func.func @t1_f8(%x: tensor<1x4x2xf8E5M2>) {
  // expected-error @+1 {{operand #0 must be ranked tensor of}}
  %y = pool.max %x window<size = [1]> : tensor<1x4x2xf8E5M2> -> tensor<1x4x2xf8E5M2>
  return
}

// -----

func.func @t1_four_bit_codes(%x: tensor<1x4x2x!quant.uniform<i4:f32, 1.0>>) {
  // expected-error @+1 {{operand #0 must be ranked tensor of}}
  %y = pool.max %x window<size = [1]> : tensor<1x4x2x!quant.uniform<i4:f32, 1.0>> -> tensor<1x4x2x!quant.uniform<i4:f32, 1.0>>
  return
}

// -----

func.func @t1_u16_codes(%x: tensor<1x4x2x!quant.uniform<u16:f32, 1.0>>) {
  // expected-error @+1 {{operand #0 must be ranked tensor of}}
  %y = pool.max %x window<size = [1]> : tensor<1x4x2x!quant.uniform<u16:f32, 1.0>> -> tensor<1x4x2x!quant.uniform<u16:f32, 1.0>>
  return
}

// -----

func.func @t1_per_axis(%x: tensor<1x4x2x!quant.uniform<i8:f32:2, {1.0, 2.0}>>) {
  // expected-error @+1 {{operand #0 must be ranked tensor of}}
  %y = pool.max %x window<size = [1]> : tensor<1x4x2x!quant.uniform<i8:f32:2, {1.0, 2.0}>> -> tensor<1x4x2x!quant.uniform<i8:f32:2, {1.0, 2.0}>>
  return
}

// -----

func.func @t1_zero_point(%x: tensor<1x4x2x!quant.uniform<i8:f32, 1.0:128>>) {
  // expected-error @+1 {{operand #0 must be ranked tensor of}}
  %y = pool.max %x window<size = [1]> : tensor<1x4x2x!quant.uniform<i8:f32, 1.0:128>> -> tensor<1x4x2x!quant.uniform<i8:f32, 1.0:128>>
  return
}

// -----

func.func @t1_tiny_scale(%x: tensor<1x4x2x!quant.uniform<i8:f32, 1.0e-40>>) {
  // expected-error @+1 {{operand #0 must be ranked tensor of}}
  %y = pool.max %x window<size = [1]> : tensor<1x4x2x!quant.uniform<i8:f32, 1.0e-40>> -> tensor<1x4x2x!quant.uniform<i8:f32, 1.0e-40>>
  return
}

// -----

func.func @t1_integer_l2(%x: tensor<1x4x2xi8>) {
  // expected-error @+1 {{operand #0 must be ranked tensor of}}
  %y = pool.l2 %x window<size = [1]> : tensor<1x4x2xi8> -> tensor<1x4x2xi8>
  return
}

// -----

func.func @t1_quantized_lp(%x: tensor<1x4x2x!quant.uniform<i8:f32, 1.0>>) {
  // expected-error @+1 {{operand #0 must be ranked tensor of}}
  %y = pool.lp %x p = 2.0 window<size = [1]> : tensor<1x4x2x!quant.uniform<i8:f32, 1.0>> -> tensor<1x4x2x!quant.uniform<i8:f32, 1.0>>
  return
}

// -----

func.func @t1_indices(%x: tensor<1x4x2xf32>) {
  // expected-error @+1 {{result #1 must be ranked tensor of 64-bit signless integer}}
  %y, %i = pool.max_with_indices %x window<size = [1]> : tensor<1x4x2xf32> -> tensor<1x4x2xf32>, tensor<1x4x2xi32>
  return
}

// -----

func.func @t2_float(%x: tensor<1x4x2xf32>) {
  // expected-error @+1 {{the result has elements of 'f16', but the input has 'f32' (rule T2)}}
  %y = pool.avg %x window<size = [1]> : tensor<1x4x2xf32> -> tensor<1x4x2xf16>
  return
}

// -----

func.func @t2_scale(%x: tensor<1x4x2x!quant.uniform<i8:f32, 1.0>>) {
  // expected-error @+1 {{(rule T2)}}
  %y = pool.avg %x window<size = [1]> : tensor<1x4x2x!quant.uniform<i8:f32, 1.0>> -> tensor<1x4x2x!quant.uniform<i8:f32, 2.0>>
  return
}

// -----

func.func @t2_zero_point(%x: tensor<1x4x2x!quant.uniform<i8:f32, 1.0>>) {
  // expected-error @+1 {{(rule T2)}}
  %y = pool.max %x window<size = [1]> : tensor<1x4x2x!quant.uniform<i8:f32, 1.0>> -> tensor<1x4x2x!quant.uniform<i8:f32, 1.0:1>>
  return
}

// -----

func.func @t2_mean_signedness(%x: tensor<1x4x2x!quant.uniform<i8:f32, 1.0>>) {
  // expected-error @+1 {{(rule T2)}}
  %y = pool.mean %x axes = [] : tensor<1x4x2x!quant.uniform<i8:f32, 1.0>> -> tensor<1x4x2x!quant.uniform<u8:f32, 1.0>>
  return
}

// -----

func.func @t2_mean_width(%x: tensor<1x4x2x!quant.uniform<i8:f32, 1.0>>) {
  // expected-error @+1 {{(rule T2)}}
  %y = pool.mean %x axes = [] : tensor<1x4x2x!quant.uniform<i8:f32, 1.0>> -> tensor<1x4x2x!quant.uniform<i16:f32, 1.0>>
  return
}
