// The lowerings leave a host's ops as they are, even dead and foldable ones.
// DEFINE: %{opt} = pool-opt %s --allow-unregistered-dialect
// RUN: %{opt} --pool-expand | FileCheck %s
// RUN: %{opt} --convert-pool-to-affine | FileCheck %s
// RUN: %{opt} --convert-pool-to-linalg | FileCheck %s
// RUN: %{opt} --convert-pool-to-tosa | FileCheck %s
// RUN: %{opt} --convert-tosa-to-pool --convert-linalg-to-pool | FileCheck %s

// Symbols cannot be looked up through an unknown op.
// RUN: sed 's/^  scf.execute_region/"host.region"() (/; s/^  }$/}) : () -> ()/; /scf.yield$/d' %s \
// RUN:   | not pool-opt --allow-unregistered-dialect --convert-pool-to-affine 2>&1 \
// RUN:   | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: error: cannot call a kernel from inside an op of an unregistered dialect

!q = !quant.uniform<i8:f32, 0.5:3>

// CHECK-LABEL: func.func @host(
// CHECK: %[[ONE:.*]] = arith.constant {host.mark} 1 : i32
// CHECK: arith.addi %[[ONE]], %[[ONE]] : i32
// CHECK: linalg.matmul
// CHECK: "host.produce"() {setting = 7 : i64} : () -> tensor<1x8x4x!quant.uniform<i8:f32, 5.000000e-01:3>>
// CHECK: scf.execute_region
// CHECK: "host.consume"(%{{.*}}) : (tensor<1x7x4x!quant.uniform<i8:f32, 5.000000e-01:3>>) -> ()
func.func @host(%matrix: tensor<4x4xf32>) {
  %one = arith.constant {host.mark} 1 : i32
  %two = arith.addi %one, %one : i32
  %unused = linalg.matmul ins(%matrix, %matrix : tensor<4x4xf32>, tensor<4x4xf32>) outs(%matrix : tensor<4x4xf32>) -> tensor<4x4xf32>
  %x = "host.produce"() {setting = 7} : () -> tensor<1x8x4x!q>
  scf.execute_region {
    %y = pool.max %x window<size = [2]> : tensor<1x8x4x!q> -> tensor<1x7x4x!q>
    "host.consume"(%y) : (tensor<1x7x4x!q>) -> ()
    scf.yield
  }
  return
}

// CHECK-LABEL: func.func @without_a_pool(%arg0: tensor<4xui8>) -> tensor<4xui8>
// CHECK-NEXT: return %arg0
func.func @without_a_pool(%x: tensor<4xui8>) -> tensor<4xui8> {
  return %x : tensor<4xui8>
}
