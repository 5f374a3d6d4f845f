//===- Steps.h - The private steps of the pipelines -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_LIB_PIPELINES_STEPS_H
#define POOLDIALECT_LIB_PIPELINES_STEPS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"

#include <functional>
#include <memory>

namespace mlir::pool {

void registerPoolToLLVMPipeline();

/// Returns a pass that calls `run`.
std::unique_ptr<Pass> createStep(StringRef name,
                                 std::function<LogicalResult(ModuleOp)> run);

/// Returns a pass that runs the passes that `build` adds, on a module that
/// holds an op for which `needsThem` is true.
std::unique_ptr<Pass>
createGuardedSteps(StringRef name, bool (*needsThem)(Operation *),
                   function_ref<void(OpPassManager &)> build);

//===----------------------------------------------------------------------===//
// Buffers.cpp
//===----------------------------------------------------------------------===//

/// Before bufferization: protects the inputs of public functions, marks their
/// tensor results, and sets the module's own allocations apart.
LogicalResult prepareBoundaries(ModuleOp module);

/// Returns, for each result of `function`, the allocation that it is a reshape
/// of and that the caller's buffer can stand in for, or null.
SmallVector<memref::AllocOp> findResultAllocations(func::FuncOp function);

/// Turns the results that `prepareBoundaries` marked into trailing arguments.
void moveResultsToArguments(func::FuncOp function);

/// Keeps what is freed already away from upstream's deallocation passes.
LogicalResult markExplicitFrees(ModuleOp module);

/// Returns whether `op` allocates heap memory that nothing frees yet.
bool needsDeallocation(Operation *op);

/// Moves the stack allocations in the body of each OpenMP loop to the start of
/// its thread, and drops the scope that scf-to-cf cannot lower loops in.
LogicalResult inlineAllocaScopes(ModuleOp module);

/// Turns reshapes into several dynamic sizes into casts. MLIR 22's
/// expand-strided-metadata crashes on them.
LogicalResult lowerDynamicExpansions(ModuleOp module);

/// Replaces the ops whose results have no elements by `tensor.empty`, and pads
/// of no elements by `tensor.generate`. Their lowerings would take slices that
/// upstream's verifiers refuse.
LogicalResult skipEmptyResults(ModuleOp module);

/// Replaces the copies that would call into MLIR's runtime library by loops.
LogicalResult expandStridedCopies(ModuleOp module);

//===----------------------------------------------------------------------===//
// HalfFloats.cpp, ToLLVM.cpp
//===----------------------------------------------------------------------===//

/// Rewrites conversions to and from bf16, and with `includeF16` those of f16,
/// as integer arithmetic. LLVM would call routines that libgcc may lack.
LogicalResult expandHalfConversions(ModuleOp module, bool includeF16);

/// Converts a module without structured control flow to the LLVM dialect.
LogicalResult convertToLLVMDialect(ModuleOp module, unsigned indexBits);

/// Tells LLVM what is known about the tuned kernels.
LogicalResult annotateKernels(ModuleOp module);

} // namespace mlir::pool

#endif // POOLDIALECT_LIB_PIPELINES_STEPS_H
