// RUN: pool-opt %s --convert-linalg-to-pool | FileCheck %s

// CHECK-LABEL: @neutral_pad_and_fill
// CHECK-NEXT: pool.max %arg0 window<size = [3, 3], strides = [2, 2], padding = {{\[}}[1, 0], [1, 0]]> channels_first :
// CHECK-NEXT: return
func.func @neutral_pad_and_fill(%x: tensor<1x2x8x8xf32>) -> tensor<1x2x4x4xf32> {
  %lowest = arith.constant 0xFF800000 : f32
  %padded = tensor.pad %x low[0, 0, 1, 1] high[0, 0, 2, 2] {
  ^bb0(%n: index, %c: index, %h: index, %w: index):
    tensor.yield %lowest : f32
  } : tensor<1x2x8x8xf32> to tensor<1x2x11x11xf32>
  %empty = tensor.empty() : tensor<1x2x4x4xf32>
  %init = linalg.fill ins(%lowest : f32) outs(%empty : tensor<1x2x4x4xf32>) -> tensor<1x2x4x4xf32>
  %three = arith.constant 3 : index
  %window = tensor.empty(%three, %three) : tensor<?x?xf32>
  %y = linalg.pooling_nchw_max {strides = dense<2> : vector<2xi64>} ins(%padded, %window : tensor<1x2x11x11xf32>, tensor<?x?xf32>) outs(%init : tensor<1x2x4x4xf32>) -> tensor<1x2x4x4xf32>
  return %y : tensor<1x2x4x4xf32>
}

// CHECK-LABEL: @max_into_zeros
// CHECK-NEXT: pool.max %arg0 window<size = [2], dilations = [3]> clamp<0.0, inf> :
// CHECK-NEXT: return
func.func @max_into_zeros(%x: tensor<1x8x2xf32>, %window: tensor<2xf32>) -> tensor<1x5x2xf32> {
  %zeros = arith.constant dense<0.0> : tensor<1x5x2xf32>
  %y = linalg.pooling_nwc_max {dilations = dense<3> : vector<1xi64>} ins(%x, %window : tensor<1x8x2xf32>, tensor<2xf32>) outs(%zeros : tensor<1x5x2xf32>) -> tensor<1x5x2xf32>
  return %y : tensor<1x5x2xf32>
}

// CHECK-LABEL: @outs_with_values_and_fewer_windows
// CHECK-NEXT: %[[ALL:.*]] = pool.min %arg0 window<size = [2]> : tensor<1x8x2xi16> -> tensor<1x7x2xi16>
// CHECK-NEXT: %[[CUT:.*]] = tensor.extract_slice %[[ALL]][0, 0, 0] [1, 5, 2]
// CHECK-NEXT: arith.minsi %arg2, %[[CUT]]
func.func @outs_with_values_and_fewer_windows(%x: tensor<1x8x2xi16>, %window: tensor<2xi16>, %init: tensor<1x5x2xi16>) -> tensor<1x5x2xi16> {
  %y = linalg.pooling_nwc_min ins(%x, %window : tensor<1x8x2xi16>, tensor<2xi16>) outs(%init : tensor<1x5x2xi16>) -> tensor<1x5x2xi16>
  return %y : tensor<1x5x2xi16>
}

// CHECK-LABEL: @integer_sum_wraps
// CHECK-NEXT: arith.extsi
// CHECK-NEXT: pool.sum {{.*}} -> tensor<1x7x2xi32>
// CHECK-NEXT: arith.trunci
// CHECK-NEXT: return
func.func @integer_sum_wraps(%x: tensor<1x8x2xi8>, %window: tensor<2xi8>) -> tensor<1x7x2xi8> {
  %zeros = arith.constant dense<0> : tensor<1x7x2xi8>
  %y = linalg.pooling_nwc_sum ins(%x, %window : tensor<1x8x2xi8>, tensor<2xi8>) outs(%zeros : tensor<1x7x2xi8>) -> tensor<1x7x2xi8>
  return %y : tensor<1x7x2xi8>
}

#input = affine_map<(n, w, c, k) -> (n, w + k, c)>
#window = affine_map<(n, w, c, k) -> (k)>
#output = affine_map<(n, w, c, k) -> (n, w, c)>
#pool = {indexing_maps = [#input, #window, #output], iterator_types = ["parallel", "parallel", "parallel", "reduction"]}

// In turn: buffers, a window of unknown size, i64, an i32 sum too long to split,
// a body that reads the window, and a `maxnumf` that may start from NaN.
// CHECK-LABEL: @left_alone
// CHECK-NOT: pool.{{.*}} window
func.func @left_alone(%buffer: memref<1x8x2xf32>, %taps: memref<2xf32>, %out: memref<1x7x2xf32>,
                      %x: tensor<1x8x2xf32>, %unknown: tensor<?xf32>, %window: tensor<2xf32>, %init: tensor<1x7x2xf32>,
                      %wide: tensor<1x?x2xi64>, %long: tensor<1x?x2xi32>, %many: tensor<32769xi32>) {
  linalg.pooling_nwc_max ins(%buffer, %taps : memref<1x8x2xf32>, memref<2xf32>) outs(%out : memref<1x7x2xf32>)
  %0 = linalg.pooling_nwc_max ins(%x, %unknown : tensor<1x8x2xf32>, tensor<?xf32>) outs(%init : tensor<1x7x2xf32>) -> tensor<1x7x2xf32>
  %1 = linalg.pooling_nwc_max ins(%wide, %window : tensor<1x?x2xi64>, tensor<2xf32>) outs(%wide : tensor<1x?x2xi64>) -> tensor<1x?x2xi64>
  %2 = linalg.pooling_nwc_sum ins(%long, %many : tensor<1x?x2xi32>, tensor<32769xi32>) outs(%long : tensor<1x?x2xi32>) -> tensor<1x?x2xi32>
  %3 = linalg.generic #pool ins(%x, %window : tensor<1x8x2xf32>, tensor<2xf32>) outs(%init : tensor<1x7x2xf32>) {
  ^bb0(%element: f32, %weight: f32, %sum: f32):
    %product = arith.mulf %element, %weight : f32
    %next = arith.addf %sum, %product : f32
    linalg.yield %next : f32
  } -> tensor<1x7x2xf32>
  %4 = linalg.generic #pool ins(%x, %window : tensor<1x8x2xf32>, tensor<2xf32>) outs(%init : tensor<1x7x2xf32>) {
  ^bb0(%element: f32, %unused: f32, %max: f32):
    %next = arith.maxnumf %max, %element : f32
    linalg.yield %next : f32
  } -> tensor<1x7x2xf32>
  return
}

// CHECK-LABEL: @no_valid_window
// CHECK-COUNT-2: linalg.pooling_nwc_max
func.func @no_valid_window(%x: tensor<1x?x2xf32>, %none: tensor<0xf32>, %window: tensor<2xf32>, %init: tensor<1x3x2xf32>) {
  %0 = linalg.pooling_nwc_max ins(%x, %none : tensor<1x?x2xf32>, tensor<0xf32>) outs(%init : tensor<1x3x2xf32>) -> tensor<1x3x2xf32>
  %1 = linalg.pooling_nwc_max {strides = dense<4000000000000000000> : vector<1xi64>} ins(%x, %window : tensor<1x?x2xf32>, tensor<2xf32>) outs(%init : tensor<1x3x2xf32>) -> tensor<1x3x2xf32>
  return
}
