// Upstream's passes, in upstream's own driver, know how to treat pool ops.
// DEFINE: %{opt} = mlir-opt --load-dialect-plugin=%binary_dir/lib/PoolPlugin.so %s
// RUN: %{opt} --inline | FileCheck %s --check-prefix=INLINE
// RUN: %{opt} --cse | FileCheck %s --check-prefix=CSE
// RUN: %{opt} --loop-invariant-code-motion | FileCheck %s --check-prefix=LICM
// RUN: %{opt} --resolve-ranked-shaped-type-result-dims --canonicalize | FileCheck %s --check-prefix=SHAPE

func.func private @pool(%x: tensor<1x8x4xf32>) -> tensor<1x7x4xf32> {
  %y = pool.max %x window<size = [2]> : tensor<1x8x4xf32> -> tensor<1x7x4xf32>
  return %y : tensor<1x7x4xf32>
}

// INLINE-LABEL: @caller
// INLINE-NEXT: pool.max %arg0
func.func @caller(%x: tensor<1x8x4xf32>) -> tensor<1x7x4xf32> {
  %y = call @pool(%x) : (tensor<1x8x4xf32>) -> tensor<1x7x4xf32>
  return %y : tensor<1x7x4xf32>
}

// CSE-LABEL: @twins
// CSE-NEXT: %[[TWIN:.*]] = pool.max
// CSE-NEXT: %[[OTHER:.*]] = pool.max {{.*}} ignore_nan
// CSE-NEXT: return %[[TWIN]], %[[TWIN]], %[[OTHER]]
func.func @twins(%x: tensor<1x8x4xf32>) -> (tensor<1x7x4xf32>, tensor<1x7x4xf32>, tensor<1x7x4xf32>) {
  %0 = pool.max %x window<size = [2]> : tensor<1x8x4xf32> -> tensor<1x7x4xf32>
  %1 = pool.max %x window<size = [2], strides = [1]> : tensor<1x8x4xf32> -> tensor<1x7x4xf32>
  %2 = pool.max %x window<size = [2]> ignore_nan : tensor<1x8x4xf32> -> tensor<1x7x4xf32>
  %unused = pool.sum %x window<size = [2]> : tensor<1x8x4xf32> -> tensor<1x7x4xf32>
  return %0, %1, %2 : tensor<1x7x4xf32>, tensor<1x7x4xf32>, tensor<1x7x4xf32>
}

// LICM-LABEL: @invariant
// LICM: pool.avg
// LICM: scf.for
func.func @invariant(%x: tensor<1x8x4xf32>, %count: index) -> tensor<1x8x4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %total = scf.for %i = %c0 to %count step %c1 iter_args(%sum = %x) -> tensor<1x8x4xf32> {
    %y = pool.avg %x window<size = [3], padding = same> : tensor<1x8x4xf32> -> tensor<1x8x4xf32>
    %next = arith.addf %sum, %y : tensor<1x8x4xf32>
    scf.yield %next : tensor<1x8x4xf32>
  }
  return %total : tensor<1x8x4xf32>
}

// SHAPE-LABEL: @size_without_the_pool
// SHAPE: %[[WINDOWS:.*]] = arith.constant 5 : index
// SHAPE: %[[BATCH:.*]] = tensor.dim %arg0
// SHAPE-NEXT: return %[[BATCH]], %[[WINDOWS]]
func.func @size_without_the_pool(%x: tensor<?x9x4xf32>) -> (index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %y = pool.avg %x window<size = [3], strides = [2], padding = same> : tensor<?x9x4xf32> -> tensor<?x?x4xf32>
  %batch = tensor.dim %y, %c0 : tensor<?x?x4xf32>
  %windows = tensor.dim %y, %c1 : tensor<?x?x4xf32>
  return %batch, %windows : index, index
}
