// RUN: pool-opt %s --convert-pool-to-tosa --tosa-attach-target=profiles=pro_int,pro_fp --tosa-validate | FileCheck %s

// CHECK-LABEL: @same_padding
// CHECK-NEXT: tosa.max_pool2d %arg0 {kernel = array<i64: 3, 3>, nan_mode = IGNORE, pad = array<i64: 0, 1, 1, 1>, stride = array<i64: 2, 2>}
// CHECK-NEXT: tosa.clamp {{.*}} {max_val = 6.000000e+00 : f32, min_val = 0.000000e+00 : f32}
// CHECK-NEXT: return
func.func @same_padding(%x: tensor<1x8x7x4xf32>) -> tensor<1x4x4x4xf32> {
  %y = pool.max %x window<size = [3, 3], strides = [2, 2], padding = same> ignore_nan clamp<0.0, 6.0> : tensor<1x8x7x4xf32> -> tensor<1x4x4x4xf32>
  return %y : tensor<1x4x4x4xf32>
}

// CHECK-LABEL: @channels_first_with_a_remainder
// CHECK: tosa.transpose %arg0 {perms = array<i32: 0, 2, 3, 1>}
// CHECK: tosa.slice {{.*}} -> tensor<1x4x4x3xf32>
// CHECK: tosa.avg_pool2d
// CHECK: tosa.transpose {{.*}} {perms = array<i32: 0, 3, 1, 2>}
func.func @channels_first_with_a_remainder(%x: tensor<1x3x5x5xf32>) -> tensor<1x3x2x2xf32> {
  %y = pool.avg %x window<size = [2, 2], strides = [2, 2]> channels_first : tensor<1x3x5x5xf32> -> tensor<1x3x2x2xf32>
  return %y : tensor<1x3x2x2xf32>
}

!q = !quant.uniform<i8:f32, 0.5:5>

// `pool.avg` rounds around the code 0, whatever the type's zero point.
// CHECK-LABEL: @quantized
// CHECK-NEXT: %[[CODES:.*]] = quant.scast %arg0
// CHECK-NEXT: %[[ZERO:.*]] = "tosa.const"() <{values = dense<0> : tensor<1xi8>}>
// CHECK-NEXT: tosa.avg_pool2d %[[CODES]], %[[ZERO]], %[[ZERO]] {acc_type = i32
// CHECK-NEXT: quant.scast
func.func @quantized(%x: tensor<1x4x4x3x!q>) -> tensor<1x1x1x3x!q> {
  %y = pool.adaptive_avg %x output_size = [1, 1] : tensor<1x4x4x3x!q> -> tensor<1x1x1x3x!q>
  return %y : tensor<1x1x1x3x!q>
}
