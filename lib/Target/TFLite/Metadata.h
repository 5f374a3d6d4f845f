//===- Metadata.h - Metadata that a rewrite can make stale ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_LIB_TARGET_TFLITE_METADATA_H
#define POOLDIALECT_LIB_TARGET_TFLITE_METADATA_H

#include "Model.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace mlir::pool::tflite {

/// Returns whether data that cannot be rewritten may hold numbers of tensors.
bool pinsTensorNumbers(const Model &model);

/// Notes, for each piece of metadata, the state of what it describes.
void takeFingerprints(Model &model);

/// Updates the metadata of a changed model, and drops with a warning what
/// cannot be updated.
void refreshMetadata(Model &model, llvm::StringSaver &saver,
                     function_ref<void(const Twine &)> warn);

} // namespace mlir::pool::tflite

#endif // POOLDIALECT_LIB_TARGET_TFLITE_METADATA_H
