//===- Format.h - Tells file formats apart --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_TARGET_FORMAT_H
#define POOLDIALECT_TARGET_FORMAT_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/MemoryBufferRef.h"

#include <optional>

namespace mlir::pool {

enum class FileFormat { MLIR, TFLite, Circle, ONNX, CoreML, NumPy };

/// Returns the format of `file`, whose identifier is its path. A signature in
/// the bytes decides first, then the extension in any letter case, and then
/// what the bytes look like. The file may still be damaged.
std::optional<FileFormat> detectFileFormat(llvm::MemoryBufferRef file);

/// Returns words for a file of `format`, such as "a TFLite model".
llvm::StringRef describeFileFormat(FileFormat format);

} // namespace mlir::pool

#endif // POOLDIALECT_TARGET_FORMAT_H
