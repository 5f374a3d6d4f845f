// RUN: pool-opt %s --convert-tosa-to-pool | FileCheck %s

// CHECK-LABEL: @max
// CHECK-NEXT: pool.max %arg0 window<size = [3, 2], strides = [2, 1], padding = {{\[}}[0, 1], [1, 0]]> ignore_nan clamp<-3.4028234663852886e+38, inf> : tensor<?x?x8x4xf32> -> tensor<?x?x8x4xf32>
// CHECK-NEXT: return
func.func @max(%x: tensor<?x?x8x4xf32>) -> tensor<?x?x8x4xf32> {
  %y = tosa.max_pool2d %x {kernel = array<i64: 3, 2>, stride = array<i64: 2, 1>, pad = array<i64: 0, 1, 1, 0>, nan_mode = IGNORE} : (tensor<?x?x8x4xf32>) -> tensor<?x?x8x4xf32>
  return %y : tensor<?x?x8x4xf32>
}

// CHECK-LABEL: @average_counts_an_earlier_pad
// CHECK-NEXT: pool.avg %arg0 window<size = [3, 3], padding = {{\[}}[1, 1], [1, 1]]> count_include_pad :
// CHECK-NEXT: return
func.func @average_counts_an_earlier_pad(%x: tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32> {
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %amounts = tosa.const_shape {values = dense<[0, 0, 1, 1, 1, 1, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %padded = tosa.pad %x, %amounts, %zero : (tensor<1x4x4x2xf32>, !tosa.shape<8>, tensor<1xf32>) -> tensor<1x6x6x2xf32>
  %y = tosa.avg_pool2d %padded, %zero, %zero {acc_type = f32, kernel = array<i64: 3, 3>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>} : (tensor<1x6x6x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x4x2xf32>
  return %y : tensor<1x4x4x2xf32>
}

// Zeros can win a maximum, and an average cannot count only some of its padding.
// CHECK-LABEL: @pad_with_an_effect
// CHECK: %[[PADDED:.*]] = tosa.pad
// CHECK-NEXT: pool.max %[[PADDED]] window<size = [3, 3]>
// CHECK-NEXT: pool.avg %[[PADDED]] window<size = [3, 3], padding = {{\[}}[1, 0], [0, 0]]> :
func.func @pad_with_an_effect(%x: tensor<1x4x4x2xf32>) -> (tensor<1x4x4x2xf32>, tensor<1x5x4x2xf32>) {
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %amounts = tosa.const_shape {values = dense<[0, 0, 1, 1, 1, 1, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %padded = tosa.pad %x, %amounts, %zero : (tensor<1x4x4x2xf32>, !tosa.shape<8>, tensor<1xf32>) -> tensor<1x6x6x2xf32>
  %max = tosa.max_pool2d %padded {kernel = array<i64: 3, 3>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>} : (tensor<1x6x6x2xf32>) -> tensor<1x4x4x2xf32>
  %avg = tosa.avg_pool2d %padded, %zero, %zero {acc_type = f32, kernel = array<i64: 3, 3>, stride = array<i64: 1, 1>, pad = array<i64: 1, 0, 0, 0>} : (tensor<1x6x6x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x5x4x2xf32>
  return %max, %avg : tensor<1x4x4x2xf32>, tensor<1x5x4x2xf32>
}

!q = !quant.uniform<i8:f32, 0.5:5>

// CHECK-LABEL: @rounds_around_the_zero_point
// CHECK-NEXT: quant.scast
// CHECK-NEXT: arith.extsi {{.*}} to tensor<1x2x2x3xi16>
// CHECK-NEXT: arith.constant dense<5>
// CHECK-NEXT: arith.subi
// CHECK-NEXT: pool.avg {{.*}} -> tensor<1x1x1x3xi16>
// CHECK-NEXT: arith.constant dense<5>
// CHECK-NEXT: arith.addi
// CHECK-NEXT: arith.trunci
// CHECK-NEXT: quant.scast
// CHECK-NEXT: return
func.func @rounds_around_the_zero_point(%x: tensor<1x2x2x3x!q>) -> tensor<1x1x1x3x!q> {
  %point = "tosa.const"() {values = dense<5> : tensor<1xi8>} : () -> tensor<1xi8>
  %y = tosa.avg_pool2d %x, %point, %point {acc_type = i32, kernel = array<i64: 2, 2>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>} : (tensor<1x2x2x3x!q>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x1x3x!q>
  return %y : tensor<1x1x1x3x!q>
}

// With no ties, or none below the zero point, the codes stay eight bits wide.
// CHECK-LABEL: @stays_narrow
// CHECK-NOT: i16
// CHECK: pool.avg %arg0
// CHECK-NOT: i16
// CHECK: pool.avg {{.*}} -> tensor<1x2x2x3x!quant.uniform<u8:f32, 1.000000e+00>>
// CHECK-NOT: i16
// CHECK: return
func.func @stays_narrow(%x: tensor<1x3x3x3xi8>) -> (tensor<1x1x1x3xi8>, tensor<1x2x2x3xi8>) {
  %five = "tosa.const"() {values = dense<5> : tensor<1xi8>} : () -> tensor<1xi8>
  %lowest = "tosa.const"() {values = dense<-128> : tensor<1xi8>} : () -> tensor<1xi8>
  %0 = tosa.avg_pool2d %x, %five, %five {acc_type = i32, kernel = array<i64: 3, 3>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>} : (tensor<1x3x3x3xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x1x3xi8>
  %1 = tosa.avg_pool2d %x, %lowest, %lowest {acc_type = i32, kernel = array<i64: 2, 2>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>} : (tensor<1x3x3x3xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x2x2x3xi8>
  return %0, %1 : tensor<1x1x1x3xi8>, tensor<1x2x2x3xi8>
}

// In turn: a zero point that is no constant, a window too large for the proof of
// exactness, a type and a rank that pool ops lack, and dead and foldable ops.
// CHECK-LABEL: @left_alone
// CHECK-COUNT-2: tosa.avg_pool2d
// CHECK-COUNT-2: tosa.max_pool2d
// CHECK-NEXT: arith.constant
// CHECK-NEXT: arith.addi
func.func @left_alone(%x: tensor<1x2x2x3xi8>, %point: tensor<1xi8>, %large: tensor<1x128x128x1xi16>, %tiny: tensor<1x2x2x3xf8E5M2>, %unranked: tensor<*xf32>) {
  %zero = "tosa.const"() {values = dense<0> : tensor<1xi16>} : () -> tensor<1xi16>
  %0 = tosa.avg_pool2d %x, %point, %point {acc_type = i32, kernel = array<i64: 2, 2>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>} : (tensor<1x2x2x3xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x1x3xi8>
  %1 = tosa.avg_pool2d %large, %zero, %zero {acc_type = i32, kernel = array<i64: 128, 128>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>} : (tensor<1x128x128x1xi16>, tensor<1xi16>, tensor<1xi16>) -> tensor<1x1x1x1xi16>
  %2 = tosa.max_pool2d %tiny {kernel = array<i64: 2, 2>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>} : (tensor<1x2x2x3xf8E5M2>) -> tensor<1x1x1x3xf8E5M2>
  %3 = tosa.max_pool2d %unranked {kernel = array<i64: 2, 2>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>} : (tensor<*xf32>) -> tensor<*xf32>
  %one = arith.constant 1 : i32
  %two = arith.addi %one, %one : i32
  return
}
