//===- KernelABI.h - The C calling convention of kernels ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_LIB_PIPELINES_KERNELABI_H
#define POOLDIALECT_LIB_PIPELINES_KERNELABI_H

#include "PoolDialect/Pipelines/Pipelines.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/TargetParser/Triple.h"

#include <string>

namespace mlir::pool {

/// What follows a kernel's name in the names of its other functions.
constexpr StringLiteral kOutputShapesSuffix = "_output_shapes";
constexpr StringLiteral kWorkspaceSizeSuffix = "_workspace_size";
constexpr StringLiteral kWithWorkspaceSuffix = "_with_workspace";

/// Returns the target of `options`, which may be the host.
llvm::Triple getTriple(const LoweringOptions &options);

/// Returns whether `triple` has no operating system, and so no heap.
bool isBareMetal(const llvm::Triple &triple);

struct KernelInterface {
  std::string symbol;
  /// Whether the CPU converts between f16 and f32 by itself.
  bool hasF16Conversions = true;
};

/// Adds the passes of `buildPoolToLLVMPipeline`, but replaces the module's one
/// public function by the C functions of docs/abi.md.
void buildKernelPipeline(OpPassManager &passes, const LoweringOptions &options,
                         const KernelInterface &kernel);

/// On buffers: asserts that the dynamic sizes of each op's operands agree.
LogicalResult insertSizeChecks(ModuleOp module);

/// Asserts that the allocations outside the workspace succeed.
LogicalResult checkAllocations(ModuleOp module);

/// Builds whether `malloc` found memory for `allocation`.
Value isAllocated(ImplicitLocOpBuilder &builder, Value allocation);

/// On buffers: wraps the module's one public function in the C functions.
LogicalResult createKernelFunctions(ModuleOp module, StringRef symbol,
                                    const llvm::Triple &triple);

/// Builds an assertion that makes its function return `status` when it fails.
void createCheck(ImplicitLocOpBuilder &builder, Value condition,
                 KernelStatus status);

/// Says that the only result of `function` is a `KernelStatus`.
void markReturnsStatus(func::FuncOp function);

/// Without structured control flow: makes failed assertions return a status.
LogicalResult returnFailedAssertions(ModuleOp module);

} // namespace mlir::pool

#endif // POOLDIALECT_LIB_PIPELINES_KERNELABI_H
