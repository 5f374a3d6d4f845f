//===- KernelFunction.h - A pool as a function of its own -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_LIB_CONVERSION_POOLTOAFFINE_KERNELFUNCTION_H
#define POOLDIALECT_LIB_CONVERSION_POOLTOAFFINE_KERNELFUNCTION_H

#include "Plan.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::pool {

struct KernelOptions {
  VectorTarget target;
  int64_t maxScratchBytes = 0;
  std::optional<Schedule> forced;
  /// With more than one, the function takes two last arguments, `share` and
  /// `shares`, and does only that part of the work.
  int64_t threads = 1;
};

struct KernelFunction {
  func::FuncOp function;
  /// Whether more than one share can have work.
  bool isDivisible;
};

/// Returns a private function, not yet in a module, that does what `op` does.
/// It takes dense buffers for the op's operands, then the `captured` values.
KernelFunction buildKernelFunction(ReduceWindowOp op, TypeRange bufferTypes,
                                   ArrayRef<Value> captured,
                                   const KernelOptions &options);

} // namespace mlir::pool

#endif // POOLDIALECT_LIB_CONVERSION_POOLTOAFFINE_KERNELFUNCTION_H
