// RUN: pool-opt %s --pool-expand --split-input-file | FileCheck %s

!codes = !quant.uniform<u8:f32, 0.5:3>

// Signedness lives on in the combiner, and callers follow their callees.
// CHECK-LABEL: @callee(%{{.*}}: tensor<1x8x4xi8>) -> tensor<1x7x4xi8>
// CHECK-NOT: quant
// CHECK: pool.reduce_window{{ +}}max_unsigned
// CHECK-LABEL: @caller(%{{.*}}: tensor<1x8x4xi8>) -> tensor<1x7x4xi8>
// CHECK-LABEL: @unrelated(%{{.*}}: tensor<4xui8>)
func.func @callee(%x: tensor<1x8x4x!codes>) -> tensor<1x7x4x!codes> {
  %y = pool.max %x window<size = [2]> : tensor<1x8x4x!codes> -> tensor<1x7x4x!codes>
  return %y : tensor<1x7x4x!codes>
}
func.func @caller(%x: tensor<1x8x4x!codes>) -> tensor<1x7x4x!codes> {
  %y = call @callee(%x) : (tensor<1x8x4x!codes>) -> tensor<1x7x4x!codes>
  return %y : tensor<1x7x4x!codes>
}
func.func @unrelated(%x: tensor<4xui8>) -> tensor<4xui8> {
  return %x : tensor<4xui8>
}

// -----

// An op that needs the original type keeps it, behind a cast.
// CHECK-LABEL: @foreign(%{{.*}}: tensor<1x8x4xui8>)
// CHECK: %[[Y:.*]] = pool.opaque
// CHECK: %[[BITS:.*]] = tensor.bitcast %[[Y]] : tensor<1x8x4xui8> to tensor<1x8x4xi8>
// CHECK: pool.reduce_window {{.*}} ins(%[[BITS]] :
// CHECK: tensor.bitcast %{{.*}} : tensor<1x7x4xi8> to tensor<1x7x4xui8>
func.func @foreign(%x: tensor<1x8x4xui8>) -> tensor<1x7x4xui8> {
  %0 = pool.opaque "TANH"(%x) : (tensor<1x8x4xui8>) -> tensor<1x8x4xui8>
  %1 = pool.min %0 window<size = [2]> : tensor<1x8x4xui8> -> tensor<1x7x4xui8>
  return %1 : tensor<1x7x4xui8>
}

// -----

// An accumulator is as narrow as the window allows: 254 * 129 < 2^15.
// CHECK-LABEL: @accumulators
// CHECK: arith.extsi %{{.*}} : i8 to i16
// CHECK: arith.extsi %{{.*}} : i8 to i32
// CHECK: cf.assert %{{.*}}, "a pool of dynamic size spans more than 2^31 elements"
// CHECK: arith.extsi %{{.*}} : i8 to i64
func.func @accumulators(%x: tensor<1x?x1xi8>) -> (tensor<1x?x1xi8>, tensor<1x?x1xi8>, tensor<1x1xi8>) {
  %0 = pool.avg %x window<size = [254]> : tensor<1x?x1xi8> -> tensor<1x?x1xi8>
  %1 = pool.avg %x window<size = [255]> : tensor<1x?x1xi8> -> tensor<1x?x1xi8>
  %2 = pool.mean %x axes = [1] : tensor<1x?x1xi8> -> tensor<1x1xi8>
  return %0, %1, %2 : tensor<1x?x1xi8>, tensor<1x?x1xi8>, tensor<1x1xi8>
}
