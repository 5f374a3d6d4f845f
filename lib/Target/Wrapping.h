//===- Wrapping.h - Files that only stand for a model ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_LIB_TARGET_WRAPPING_H
#define POOLDIALECT_LIB_TARGET_WRAPPING_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace mlir::pool {

/// Fails if `file` is what a download often leaves under a model's name.
inline llvm::Error checkWrapping(llvm::StringRef file) {
  if (file.starts_with("version https://git-lfs"))
    return llvm::createStringError("this is a Git LFS pointer, not the model; "
                                   "fetch the model with 'git lfs pull'");
  if (file.starts_with("PK\3\4") || file.starts_with("\x1f\x8b"))
    return llvm::createStringError(
        "this is an archive, not a model; unpack it first");
  return llvm::Error::success();
}

} // namespace mlir::pool

#endif // POOLDIALECT_LIB_TARGET_WRAPPING_H
