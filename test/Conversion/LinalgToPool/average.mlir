// RUN: pool-opt %s --convert-linalg-to-pool | FileCheck %s

// With a slip in the divisor, the sum is raised and the division stays.
// RUN: sed 's/%limit = arith.constant 4/%limit = arith.constant 5/' %s \
// RUN:   | pool-opt --convert-linalg-to-pool | FileCheck %s --check-prefix=SUM
// RUN: sed 's/linalg.index 3/linalg.index 2/' %s \
// RUN:   | pool-opt --convert-linalg-to-pool | FileCheck %s --check-prefix=SUM
// RUN: sed 's/arith.muli %rows/arith.addi %rows/' %s \
// RUN:   | pool-opt --convert-linalg-to-pool | FileCheck %s --check-prefix=SUM

#identity = affine_map<(n, c, h, w) -> (n, c, h, w)>

// The divisor as PyTorch defines it: the window's ends, cut to the input.
// CHECK-LABEL: @divisor_from_indices
// CHECK-NEXT: pool.avg %arg0 window<size = [3, 3], padding = {{\[}}[1, 1], [0, 2]]> channels_first :
// CHECK-NEXT: return
// SUM-LABEL: @divisor_from_indices
// SUM: pool.sum %arg0
// SUM: arith.divf
// SUM-LABEL: @constant_divisors
func.func @divisor_from_indices(%x: tensor<1x2x4x4xf32>, %window: tensor<3x3xf32>) -> tensor<1x2x4x4xf32> {
  %zero = arith.constant 0.0 : f32
  %padded = tensor.pad %x low[0, 0, 1, 0] high[0, 0, 1, 2] {
  ^bb0(%n: index, %c: index, %h: index, %w: index):
    tensor.yield %zero : f32
  } : tensor<1x2x4x4xf32> to tensor<1x2x6x6xf32>
  %zeros = arith.constant dense<0.0> : tensor<1x2x4x4xf32>
  %sums = linalg.pooling_nchw_sum ins(%padded, %window : tensor<1x2x6x6xf32>, tensor<3x3xf32>) outs(%zeros : tensor<1x2x4x4xf32>) -> tensor<1x2x4x4xf32>
  %y = linalg.generic {indexing_maps = [#identity], iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      outs(%sums : tensor<1x2x4x4xf32>) {
  ^bb0(%sum: f32):
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %limit = arith.constant 4 : index
    %h = linalg.index 2 : index
    %top = arith.subi %h, %c1 : index
    %bottom = arith.addi %top, %c3 : index
    %first = arith.maxsi %top, %c0 : index
    %end = arith.minsi %bottom, %limit : index
    %rows = arith.subi %end, %first : index
    %w = linalg.index 3 : index
    %room = arith.subi %limit, %w : index
    %fits = arith.cmpi sge, %room, %c3 : index
    %columns = arith.select %fits, %c3, %room : index
    %taps = arith.muli %rows, %columns : index
    %count = arith.index_cast %taps : index to i64
    %divisor = arith.sitofp %count : i64 to f32
    %average = arith.divf %sum, %divisor : f32
    linalg.yield %average : f32
  } -> tensor<1x2x4x4xf32>
  return %y : tensor<1x2x4x4xf32>
}

// CHECK-LABEL: @constant_divisors
func.func @constant_divisors(%x: tensor<1x4x2xf32>, %window: tensor<3xf32>)
    -> (tensor<1x4x2xf32>, tensor<1x4x2xf32>, tensor<1x4x2xf32>, tensor<1x4x2xf32>, tensor<1x4x2xf32>, tensor<1x4x2xf32>) {
  %zero = arith.constant 0.0 : f32
  %padded = tensor.pad %x low[0, 1, 0] high[0, 1, 0] {
  ^bb0(%n: index, %w: index, %c: index):
    tensor.yield %zero : f32
  } : tensor<1x4x2xf32> to tensor<1x6x2xf32>
  %zeros = arith.constant dense<0.0> : tensor<1x4x2xf32>
  %threes = arith.constant dense<3.0> : tensor<1x4x2xf32>
  %thirds = arith.constant dense<0.33333334> : tensor<1x4x2xf32>

  // CHECK-COUNT-2: pool.avg %arg0 window<size = [3], padding = {{\[}}[1, 1]]> count_include_pad :
  %0 = linalg.pooling_nwc_sum ins(%padded, %window : tensor<1x6x2xf32>, tensor<3xf32>) outs(%zeros : tensor<1x4x2xf32>) -> tensor<1x4x2xf32>
  %quotient = arith.divf %0, %threes : tensor<1x4x2xf32>
  %1 = linalg.pooling_nwc_sum ins(%padded, %window : tensor<1x6x2xf32>, tensor<3xf32>) outs(%zeros : tensor<1x4x2xf32>) -> tensor<1x4x2xf32>
  %product = arith.mulf %thirds, %1 : tensor<1x4x2xf32>

  // CHECK-NEXT: pool.sum
  // CHECK-NEXT: arith.divf
  %2 = linalg.pooling_nwc_sum ins(%padded, %window : tensor<1x6x2xf32>, tensor<3xf32>) outs(%zeros : tensor<1x4x2xf32>) -> tensor<1x4x2xf32>
  %other_divisor = arith.divf %2, %thirds : tensor<1x4x2xf32>

  // CHECK-NEXT: pool.sum
  // CHECK-NEXT: arith.addf
  // CHECK-NEXT: arith.divf
  %3 = linalg.pooling_nwc_sum ins(%padded, %window : tensor<1x6x2xf32>, tensor<3xf32>) outs(%threes : tensor<1x4x2xf32>) -> tensor<1x4x2xf32>
  %other_start = arith.divf %3, %threes : tensor<1x4x2xf32>

  // CHECK-NEXT: pool.sum
  // CHECK-NEXT: arith.divf
  %shared = linalg.pooling_nwc_sum ins(%padded, %window : tensor<1x6x2xf32>, tensor<3xf32>) outs(%zeros : tensor<1x4x2xf32>) -> tensor<1x4x2xf32>
  %of_shared = arith.divf %shared, %threes : tensor<1x4x2xf32>
  return %quotient, %product, %other_divisor, %other_start, %shared, %of_shared
      : tensor<1x4x2xf32>, tensor<1x4x2xf32>, tensor<1x4x2xf32>, tensor<1x4x2xf32>, tensor<1x4x2xf32>, tensor<1x4x2xf32>
}
