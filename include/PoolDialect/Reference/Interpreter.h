//===- Interpreter.h - The reference interpreter --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_REFERENCE_INTERPRETER_H
#define POOLDIALECT_REFERENCE_INTERPRETER_H

#include "PoolDialect/Support/HostTensor.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::pool {

/// Returns whether `interpret` can compute `op`.
bool isInterpretable(Operation *op);

/// Runs `function` on `inputs` with the plainest loops, in double precision.
/// What it cannot compute is reported as a diagnostic at the op.
FailureOr<SmallVector<HostTensor>> interpret(func::FuncOp function,
                                             ArrayRef<HostTensor> inputs);

} // namespace mlir::pool

#endif // POOLDIALECT_REFERENCE_INTERPRETER_H
