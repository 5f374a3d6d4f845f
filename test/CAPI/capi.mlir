// RUN: pool-capi-test %s | FileCheck %s

// CHECK:      pool ran 1
// CHECK:      pool.avg
// CHECK:      capi.mlir: error: there is no function or pooling region called 'absent'
// CHECK-NEXT: 1 to 1; ui8 of 1 byte, rank 3, width -1, scale 0.5, zero 3
// CHECK-NEXT: status 0: width 2 of -1
// CHECK-NEXT: status 0: 200 9
// CHECK-NEXT: without shapes 1

!t = tensor<1x?x1x!quant.uniform<u8:f32, 0.5:3>>

func.func @main(%x: !t) -> !t {
  %y = pool.max %x window<size = [2], strides = [2]> : !t -> !t
  return %y : !t
}
