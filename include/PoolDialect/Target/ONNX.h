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

/// Also fixes the open sizes of the first inputs, so that they reach the pools
/// behind opaque ops. A shape that its input cannot have is an error.
OwningOpRef<ModuleOp> importONNX(llvm::MemoryBufferRef file,
                                 MLIRContext *context,
                                 ArrayRef<SmallVector<int64_t>> inputShapes);

} // namespace mlir::pool

#endif // POOLDIALECT_TARGET_ONNX_H
