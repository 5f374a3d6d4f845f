//===- Passes.h - Passes to and from other dialects -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_CONVERSION_PASSES_H
#define POOLDIALECT_CONVERSION_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::pool {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "PoolDialect/Conversion/Passes.h.inc"

/// The unit attribute on the functions that `--convert-pool-to-affine` makes.
/// Their loops are final, and their outputs overlap no other argument.
constexpr llvm::StringLiteral kKernelAttrName = "pool.kernel";

} // namespace mlir::pool

#endif // POOLDIALECT_CONVERSION_PASSES_H
