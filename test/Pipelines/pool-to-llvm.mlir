// RUN: split-file %s %t
// DEFINE: %{nothing_else} = --implicit-check-not=malloc \
// DEFINE:   --implicit-check-not=memcpy --implicit-check-not=unrealized

// RUN: pool-opt %t/reshaped.mlir --pool-to-llvm \
// RUN:   | FileCheck %s --check-prefix=ALONE %{nothing_else}
// RUN: pool-opt %t/dynamic.mlir --pool-to-llvm \
// RUN:   | FileCheck %s --check-prefix=ALONE %{nothing_else}
// ALONE-DAG: llvm.func @main({{.*}}) {
// ALONE-DAG: llvm.func internal @{{.*}}(%{{.*}}: !llvm.ptr {llvm.noalias}
// ALONE-DAG: llvm.load {{.*}} -> vector<
// ALONE-DAG: llvm.br {{.*}} {loop_annotation =

// RUN: pool-opt %t/dynamic.mlir --pool-to-llvm=engine=linalg \
// RUN:   | FileCheck %s --check-prefix=LINALG --implicit-check-not=vector \
// RUN:     --implicit-check-not=loop_annotation
// LINALG: llvm.func @main

// RUN: pool-opt %t/dynamic.mlir --pool-to-llvm=threads=3 \
// RUN:   | mlir-translate --mlir-to-llvmir | FileCheck %s --check-prefix=THREADS
// THREADS: call void @__kmpc_push_num_threads({{.*}}, i32 3)

// RUN: pool-opt %t/dynamic.mlir --pool-to-llvm=target=thumbv7em-none-eabi \
// RUN:   | FileCheck %s --check-prefix=NARROW
// NARROW: llvm.func @main(%arg0: !llvm.ptr, %arg1: !llvm.ptr, %arg2: i32,

//--- reshaped.mlir
func.func @main(%x: tensor<64x64x32xf32>) -> tensor<32768xf32> {
  %0 = tensor.expand_shape %x [[0, 1], [2], [3]] output_shape [1, 64, 64, 32]
      : tensor<64x64x32xf32> into tensor<1x64x64x32xf32>
  %1 = pool.max %0 window<size = [3, 3], strides = [2, 2], padding = same>
      : tensor<1x64x64x32xf32> -> tensor<1x32x32x32xf32>
  %2 = tensor.collapse_shape %1 [[0, 1, 2, 3]]
      : tensor<1x32x32x32xf32> into tensor<32768xf32>
  return %2 : tensor<32768xf32>
}

//--- dynamic.mlir
func.func @main(%x: tensor<?x?x?x32xf32>) -> tensor<?x?xf32> {
  %0 = pool.avg %x window<size = [3, 3], padding = same>
      : tensor<?x?x?x32xf32> -> tensor<?x?x?x32xf32>
  %1 = tensor.collapse_shape %0 [[0], [1, 2, 3]]
      : tensor<?x?x?x32xf32> into tensor<?x?xf32>
  return %1 : tensor<?x?xf32>
}
