//===- X86Rewrites.h - What LLVM misses or breaks on x86 ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_LIB_EXECUTION_X86REWRITES_H
#define POOLDIALECT_LIB_EXECUTION_X86REWRITES_H

#include "llvm/IR/Function.h"
#include "llvm/MC/MCSubtargetInfo.h"

namespace mlir::pool {

/// Picks the instructions that LLVM does not find for our arithmetic. This runs
/// ahead of the optimizer, which would take the patterns apart.
void selectX86Instructions(llvm::Function &function,
                           const llvm::MCSubtargetInfo &cpu);

/// With AVX-512, LLVM 22 compiles a masked store of one lane of a truncated
/// vector to a store of the untruncated element, which overruns the buffer.
void unmaskOneLaneStores(llvm::Function &function);

} // namespace mlir::pool

#endif // POOLDIALECT_LIB_EXECUTION_X86REWRITES_H
