//===- Target.h - The machine that code is made for -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_LIB_EXECUTION_TARGET_H
#define POOLDIALECT_LIB_EXECUTION_TARGET_H

#include "PoolDialect/Pipelines/Pipelines.h"
#include "llvm/Support/Error.h"
#include "llvm/Target/TargetMachine.h"

#include <memory>

namespace mlir::pool {

/// Returns the machine for the target, CPU and features of `options`. What is
/// not given is the host's or, with a target, what clang would choose.
llvm::Expected<std::unique_ptr<llvm::TargetMachine>>
createTargetMachine(const LoweringOptions &options);

/// Returns whether `machine` has instructions that convert f16 to f32 and back.
bool hasF16Conversions(const llvm::TargetMachine &machine);

} // namespace mlir::pool

#endif // POOLDIALECT_LIB_EXECUTION_TARGET_H
