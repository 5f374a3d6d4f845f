// DEFINE: %{name} =
// DEFINE: %{check} = pool-compile %s --entry %{name} --target x86_64-linux-gnu \
// DEFINE:   --cpu znver4 -o %t.o && llvm-objdump -d %t.o | FileCheck %s

// REDEFINE: %{name} = bytes
// RUN: %{check} --check-prefix=BYTES
// BYTES: vpmulhrsw {{.*}}%zmm
func.func @bytes(%x: tensor<1x9x9x64xi8>) -> tensor<1x9x9x64xi8> {
  %y = pool.avg %x window<size = [3, 3], padding = same>
      : tensor<1x9x9x64xi8> -> tensor<1x9x9x64xi8>
  return %y : tensor<1x9x9x64xi8>
}

// REDEFINE: %{name} = l2
// RUN: %{check} --check-prefix=L2
// L2-DAG: vsqrtps
// L2-DAG: vrsqrt14ps
// L2-DAG: vfmadd
func.func @l2(%x: tensor<1x9x9x64xf32>) -> tensor<1x9x9x64xf32> {
  %y = pool.l2 %x window<size = [3, 3], padding = same>
      : tensor<1x9x9x64xf32> -> tensor<1x9x9x64xf32>
  return %y : tensor<1x9x9x64xf32>
}

// A root that is the user's own stays exact.
// REDEFINE: %{name} = root
// RUN: %{check} --check-prefix=ROOT --implicit-check-not=vrsqrt
// ROOT: vsqrtps
func.func @root(%x: tensor<1x9x9x64xf32>) -> tensor<1x9x9x64xf32> {
  %y = pool.max %x window<size = [3, 3], padding = same>
      : tensor<1x9x9x64xf32> -> tensor<1x9x9x64xf32>
  %z = math.sqrt %y : tensor<1x9x9x64xf32>
  return %z : tensor<1x9x9x64xf32>
}

// RUN: pool-compile %s --entry halve --target x86_64-linux-gnu --cpu haswell \
// RUN:   -o %t.o && llvm-objdump -d %t.o \
// RUN:   | FileCheck %s --check-prefix=HALVE --implicit-check-not=vpermpd
// HALVE: vperm2f128
func.func @halve(%x: tensor<1x64x64x1xf32>) -> tensor<1x32x32x1xf32> {
  %y = pool.max %x window<size = [2, 2], strides = [2, 2]> ignore_nan
      : tensor<1x64x64x1xf32> -> tensor<1x32x32x1xf32>
  return %y : tensor<1x32x32x1xf32>
}

// A maximum that replaces an operand is no masked store.
// RUN: pool-compile %s --entry tall --target x86_64-linux-gnu --cpu haswell \
// RUN:   -o %t.o && llvm-objdump -d %t.o \
// RUN:   | FileCheck %s --check-prefix=TALL --implicit-check-not=vmaskmov
// TALL: vmaxps
func.func @tall(%x: tensor<1x99x99x32xf32>) -> tensor<1x99x99x32xf32> {
  %y = pool.max %x window<size = [31, 31], padding = same> ignore_nan
      : tensor<1x99x99x32xf32> -> tensor<1x99x99x32xf32>
  return %y : tensor<1x99x99x32xf32>
}

// REDEFINE: %{name} = grey
// RUN: %{check} --check-prefix=GREY
// RUN: pool-compile %s --entry grey --target x86_64-linux-gnu --cpu haswell \
// RUN:   -o %t.o && llvm-objdump -d %t.o | FileCheck %s --check-prefix=AVX2
// AVX2: vpalignr {{.*}}%ymm
// GREY-DAG: valignd
// GREY-DAG: vfmadd
// GREY-DAG: prefetcht1
func.func @grey(%x: tensor<1x2160x3840x1xf32>) -> tensor<1x2152x3832x1xf32> {
  %y = pool.sum %x window<size = [9, 9]>
      : tensor<1x2160x3840x1xf32> -> tensor<1x2152x3832x1xf32>
  return %y : tensor<1x2152x3832x1xf32>
}
