//===- Format.h - Tells file formats apart --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_TARGET_FORMAT_H
#define POOLDIALECT_TARGET_FORMAT_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

#include <memory>
#include <optional>

namespace mlir::pool {

enum class FileFormat { MLIR, TFLite, Circle, ONNX, CoreML, NumPy };

/// Returns the format of `file`, whose identifier is its path. A signature in
/// the bytes decides first, then the extension in any letter case, and then
/// what the bytes look like. The file may still be damaged.
std::optional<FileFormat> detectFileFormat(llvm::MemoryBufferRef file);

/// Returns words for a file of `format`, such as "a TFLite model".
llvm::StringRef describeFileFormat(FileFormat format);

/// Makes text as editors save it fit for MLIR's parser. Fails if it is not
/// UTF-8, or has brackets nested more than 256 deep. Bytecode stays as it is.
llvm::Error prepareMLIR(std::unique_ptr<llvm::MemoryBuffer> &file);

/// Prepares and parses MLIR text or bytecode. Weights in bytecode stay in
/// `file` rather than be copied.
OwningOpRef<ModuleOp> parseMLIR(std::unique_ptr<llvm::MemoryBuffer> file,
                                MLIRContext *context);

} // namespace mlir::pool

#endif // POOLDIALECT_TARGET_FORMAT_H
