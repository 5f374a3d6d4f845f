//===- memref.c - Calls a function that mlir-opt lowered ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

void _mlir_ciface_kernel(void *input, void *output);

/// Takes memref descriptors, and returns the status that the harness expects.
int runKernel(void *input, void *output) {
  _mlir_ciface_kernel(input, output);
  return 0;
}
