//===- ExportOps.h - Turns a function into a subgraph ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_LIB_TARGET_TFLITE_EXPORTOPS_H
#define POOLDIALECT_LIB_TARGET_TFLITE_EXPORTOPS_H

#include "Model.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/SymbolTable.h"

namespace mlir::pool::tflite {

struct ExportContext {
  /// The format to write, and the one that the module was imported from.
  bool isCircle, wasCircle;
  /// Whether imported tensors must keep their numbers.
  bool isPinned;
  SymbolTable symbols;
  llvm::StringSaver &saver;
};

/// Returns `function` as a subgraph, with the functions that it calls inlined,
/// or else reports each op that cannot be exported.
FailureOr<Subgraph> exportFunction(func::FuncOp function,
                                   ExportContext &context);

} // namespace mlir::pool::tflite

#endif // POOLDIALECT_LIB_TARGET_TFLITE_EXPORTOPS_H
