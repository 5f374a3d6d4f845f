// RUN: pool-compile %s --target x86_64-linux-gnu --cpu skylake-avx512 -o %t.o
// RUN: llvm-objdump -d --no-show-raw-insn %t.o | FileCheck %s

// The tail of a vector loop stores one byte, not the word that it was cut from.
// CHECK-NOT: movl {{.*}}, (%rsi)
// CHECK: {{movb|vpextrb}} {{.*}}, (%rsi)
func.func @main(%x: tensor<8xi32>) -> tensor<1xi8> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %wide = vector.transfer_read %x[%c0], %zero : tensor<8xi32>, vector<8xi32>
  %narrow = arith.trunci %wide : vector<8xi32> to vector<8xi8>
  %init = tensor.empty() : tensor<1xi8>
  %y = vector.transfer_write %narrow, %init[%c0] : vector<8xi8>, tensor<1xi8>
  return %y : tensor<1xi8>
}
