//===- ONNX.h - ONNX import -----------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_TARGET_ONNX_H
#define POOLDIALECT_TARGET_ONNX_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace mlir::pool {

/// Imports an ONNX model as a module with one function, `@main`. The buffer's
/// identifier is the file's path: external data is read from its folder.
/// Returns null after reporting a diagnostic.
OwningOpRef<ModuleOp> importONNX(llvm::MemoryBufferRef file,
                                 MLIRContext *context);

} // namespace mlir::pool

#endif // POOLDIALECT_TARGET_ONNX_H
