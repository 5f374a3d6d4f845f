!q = !quant.uniform<i8:f32, 0.5:3>
!narrow = !quant.uniform<i8<-5:20>:f32, 0.5:3>
!t = tensor<2x4x6xf32>

func.func private @gain(%x: !t) -> !t {
  %three = arith.constant dense<3.0> : !t
  %0 = arith.mulf %three, %x : !t
  return %0 : !t
}

func.func @main(%x: !t {pool.name = "x"}, %any: tensor<?x?x?xf32>)
    -> (!t, !t, !t, !t, !t, tensor<2x4x6x!q>, tensor<2x4x6x!narrow>,
        tensor<2x4x6xi8>, tensor<2x2xf32>, tensor<2x48xf32>,
        tensor<?x?x?xf32>, tensor<?x?x?xf32>, tensor<2xf32>, !t) {
  %zero = arith.constant dense<0.0> : !t
  %two = arith.constant dense<2.0> : !t

  // A product that is read twice cannot take an activation.
  %product = call @gain(%x) : (!t) -> !t
  %cube = tensor.expand_shape %product [[0], [1, 2], [3, 4]]
      output_shape [2, 2, 2, 3, 2] : !t into tensor<2x2x2x3x2xf32>
  %scale = arith.constant dense<1.0> : tensor<2x2x2x3x2xf32>
  %scaled = arith.mulf %cube, %scale : tensor<2x2x2x3x2xf32>
  %one_tap = pool.max %scaled window<size = [1, 1, 1]> clamp<0.0, 6.0>
      : tensor<2x2x2x3x2xf32> -> tensor<2x2x2x3x2xf32>
  %capped = tensor.collapse_shape %one_tap [[0], [1, 2], [3, 4]]
      : tensor<2x2x2x3x2xf32> into !t
  %shared = tensor.collapse_shape %scaled [[0], [1, 2], [3, 4]]
      : tensor<2x2x2x3x2xf32> into !t
  %relu = arith.maximumf %product, %zero : !t
  // Bounds that cross.
  %high = arith.maximumf %x, %two : !t
  %crossed = arith.minimumf %high, %zero : !t
  %difference = arith.subf %two, %x : !t
  %ratio = arith.divf %difference, %two : !t

  %even = pool.quantize %x ties_to_even : !t -> tensor<2x4x6x!q>
  %narrow = pool.quantize %x : !t -> tensor<2x4x6x!narrow>
  %codes = quant.scast %even : tensor<2x4x6x!q> to tensor<2x4x6xi8>

  %slice = tensor.extract_slice %x[0, 1, 1] [2, 1, 2] [1, 1, 3]
      : !t to tensor<2x2xf32>
  %joined = tensor.concat dim(1) %x, %relu : (!t, !t) -> tensor<2x8x6xf32>
  %flat = tensor.collapse_shape %joined [[0], [1, 2]]
      : tensor<2x8x6xf32> into tensor<2x48xf32>

  %pooled = pool.avg %any window<size = [3], strides = [2], padding = same>
      channels_first : tensor<?x?x?xf32> -> tensor<?x?x?xf32>
  %constant = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>

  return %x, %shared, %relu, %crossed, %ratio, %even, %narrow, %codes, %slice,
      %flat, %pooled, %any, %constant, %capped
      : !t, !t, !t, !t, !t, tensor<2x4x6x!q>, tensor<2x4x6x!narrow>,
        tensor<2x4x6xi8>, tensor<2x2xf32>, tensor<2x48xf32>, tensor<?x?x?xf32>,
        tensor<?x?x?xf32>, tensor<2xf32>, !t
}
