// A root mean square over 3x3 windows, spelt as TensorFlow's converter does:
// SQUARE, AVERAGE_POOL_2D, SQRT. scripts/demo exports it as its example model.

func.func @main(%x: tensor<1x56x56x64xf32> {pool.name = "features"})
    -> (tensor<1x28x28x64xf32> {pool.name = "root_mean_square"}) {
  %squares = arith.mulf %x, %x : tensor<1x56x56x64xf32> loc("square")
  %mean = pool.avg %squares
      window<size = [3, 3], strides = [2, 2], padding = same>
      : tensor<1x56x56x64xf32> -> tensor<1x28x28x64xf32> loc("mean_square")
  %root = math.sqrt %mean : tensor<1x28x28x64xf32>
  return %root : tensor<1x28x28x64xf32>
}
