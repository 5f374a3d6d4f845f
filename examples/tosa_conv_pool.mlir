// A TOSA convolution and max pool, with a main function that prints the result.
func.func @layer(%image: tensor<1x4x4x1xf32>) -> tensor<1x2x2x2xf32> {
  %weights = "tosa.const"() {values = dense<[[[[2.0]]], [[[-1.0]]]]> : tensor<2x1x1x1xf32>}
      : () -> tensor<2x1x1x1xf32>
  %bias = "tosa.const"() {values = dense<[0.5, 0.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %features = tosa.conv2d %image, %weights, %bias, %zero, %zero
      {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x4x4x1xf32>, tensor<2x1x1x1xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>)
      -> tensor<1x4x4x2xf32>
  %pooled = tosa.max_pool2d %features
      {kernel = array<i64: 3, 3>, pad = array<i64: 0, 1, 0, 1>, stride = array<i64: 2, 2>}
      : (tensor<1x4x4x2xf32>) -> tensor<1x2x2x2xf32>
  return %pooled : tensor<1x2x2x2xf32>
}

func.func private @printMemrefF32(tensor<*xf32>)

func.func @main() {
  %image = arith.constant dense<[[[[1.0], [2.0], [3.0], [4.0]],
                                  [[5.0], [6.0], [7.0], [8.0]],
                                  [[9.0], [10.0], [11.0], [12.0]],
                                  [[13.0], [14.0], [15.0], [16.0]]]]> : tensor<1x4x4x1xf32>
  %result = call @layer(%image) : (tensor<1x4x4x1xf32>) -> tensor<1x2x2x2xf32>
  %unranked = tensor.cast %result : tensor<1x2x2x2xf32> to tensor<*xf32>
  call @printMemrefF32(%unranked) : (tensor<*xf32>) -> ()
  return
}
