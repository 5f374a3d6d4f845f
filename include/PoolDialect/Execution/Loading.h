//===- Loading.h - From a file to a function ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_EXECUTION_LOADING_H
#define POOLDIALECT_EXECUTION_LOADING_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

#include <memory>
#include <string>

namespace mlir::pool {

using Shape = SmallVector<int64_t>;

/// Adds all that a context needs to load, compile and run a file.
void registerExecutionDialects(DialectRegistry &registry);

/// Returns a context with those dialects, set up for one job on one thread.
std::unique_ptr<MLIRContext> createContext();

/// Reads a .tflite, .circle or .onnx model, or else MLIR text or bytecode,
/// raises its TOSA and linalg pools and infers its shapes. Like everything in
/// this library, it reports errors as diagnostics.
///
/// Only an importer can carry sizes through a model's opaque operators, so it
/// is given the `inputShapes` of `main`. MLIR ignores them. A `path` of "-" is
/// the standard input.
OwningOpRef<ModuleOp> loadFile(StringRef path, MLIRContext *context,
                               ArrayRef<Shape> inputShapes = {});

/// A function in a module of its own, with what it refers to.
struct Entry {
  OwningOpRef<ModuleOp> module;
  func::FuncOp function;
};

/// Copies `function` into a module of its own, and inlines its calls.
FailureOr<Entry> extractFunction(func::FuncOp function);

/// Extracts the function or the pooling region of `module` that is called
/// `name`; without a name, `main` or the only function. `shapes` fix the sizes
/// of its first inputs.
FailureOr<Entry> extractEntry(ModuleOp module, StringRef name = {},
                              ArrayRef<Shape> shapes = {});

/// Applies `--pool-optimize`.
LogicalResult optimize(ModuleOp module);

/// Returns a diagnostic about the file at `path` as lines of text, each of
/// which names the file and the line or the model's tensor.
std::string formatDiagnostic(const Diagnostic &diagnostic, StringRef path);

} // namespace mlir::pool

#endif // POOLDIALECT_EXECUTION_LOADING_H
