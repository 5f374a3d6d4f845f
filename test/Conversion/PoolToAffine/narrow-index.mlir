// RUN: pool-opt %s --convert-pool-to-affine=target=thumbv7em-none-eabi --split-input-file --verify-diagnostics -o /dev/null
// RUN: pool-opt %s --convert-pool-to-affine=target=aarch64-linux-gnu --split-input-file -o /dev/null

func.func @far(%x: tensor<1x9x1xf32>) -> tensor<1x9x1xf32> {
  // expected-error @+1 {{the window is too large for a 32-bit target}}
  %y = pool.sum %x window<size = [3], dilations = [4294967297], padding = same> : tensor<1x9x1xf32> -> tensor<1x9x1xf32>
  return %y : tensor<1x9x1xf32>
}

// -----

func.func @many_taps(%x: tensor<1x9x9x1xf32>) -> tensor<1x9x9x1xf32> {
  // expected-error @+1 {{the window is too large for a 32-bit target}}
  %y = pool.avg %x window<size = [65536, 65536], padding = same> count_include_pad : tensor<1x9x9x1xf32> -> tensor<1x9x9x1xf32>
  return %y : tensor<1x9x9x1xf32>
}

// -----

func.func @fits(%x: tensor<1x9x1xf32>) -> tensor<1x9x1xf32> {
  %y = pool.sum %x window<size = [1000000001], padding = same> : tensor<1x9x1xf32> -> tensor<1x9x1xf32>
  return %y : tensor<1x9x1xf32>
}
