//===- Zip.h - The archive that may follow a model ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_LIB_TARGET_TFLITE_ZIP_H
#define POOLDIALECT_LIB_TARGET_TFLITE_ZIP_H

#include "Model.h"

#include <string>

namespace mlir::pool::tflite {

/// Returns the zip archive that ends `file`, with offsets that count from its
/// own start, or an empty string if there is none.
llvm::Expected<std::string> extractZip(StringRef file);

/// Returns what `extractZip` gave, with the offsets for `position` in a file.
llvm::Expected<std::string> relocateZip(StringRef zip, uint64_t position);

} // namespace mlir::pool::tflite

#endif // POOLDIALECT_LIB_TARGET_TFLITE_ZIP_H
