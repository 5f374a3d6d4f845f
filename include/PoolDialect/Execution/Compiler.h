//===- Compiler.h - Object files and C headers ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_EXECUTION_COMPILER_H
#define POOLDIALECT_EXECUTION_COMPILER_H

#include "PoolDialect/Pipelines/Pipelines.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/Support/Error.h"

#include <string>

namespace mlir::pool {

struct CompiledKernel {
  /// The bytes of an object file with the functions of docs/abi.md.
  std::string object;
  /// A header for C and C++ that declares them.
  std::string header;
};

/// Compiles `function`, which stays as it is, to a C function called `symbol`.
/// The context needs `registerExecutionDialects`.
FailureOr<CompiledKernel> compileKernel(func::FuncOp function, StringRef symbol,
                                        const LoweringOptions &options = {});

/// Returns the bytes of a shared library that holds `kernel`, which was
/// compiled with `options`. Runs the clang and lld of our LLVM.
llvm::Expected<std::string> linkSharedLibrary(const CompiledKernel &kernel,
                                              const LoweringOptions &options);

} // namespace mlir::pool

#endif // POOLDIALECT_EXECUTION_COMPILER_H
