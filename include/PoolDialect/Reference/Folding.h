//===- Folding.h - Folding of constant pools ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_REFERENCE_FOLDING_H
#define POOLDIALECT_REFERENCE_FOLDING_H

#include "mlir/IR/DialectRegistry.h"

namespace mlir::pool {

/// Lets pools of small constants fold, to what the interpreter computes.
void registerConstantFolding(DialectRegistry &registry);

} // namespace mlir::pool

#endif // POOLDIALECT_REFERENCE_FOLDING_H
