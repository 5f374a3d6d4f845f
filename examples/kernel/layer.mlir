!code = !quant.uniform<i8:f32, 0.5:-3>

func.func @main(%image: tensor<1x4x4x1x!code>) -> tensor<1x2x2x1x!code> {
  %pooled = pool.avg %image window<size = [2, 2], strides = [2, 2]>
      : tensor<1x4x4x1x!code> -> tensor<1x2x2x1x!code>
  return %pooled : tensor<1x2x2x1x!code>
}
