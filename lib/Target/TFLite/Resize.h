//===- Resize.h - Sizes that follow from the inputs' ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_LIB_TARGET_TFLITE_RESIZE_H
#define POOLDIALECT_LIB_TARGET_TFLITE_RESIZE_H

#include "Model.h"

namespace mlir::pool::tflite {

/// Gives the first inputs of `graph` these `shapes`, and fixes the dynamic
/// sizes that follow by way of common operators. A shape that its input cannot
/// have is passed over. Fails if an operator cannot work on the sizes.
llvm::Error resizeInputs(Subgraph &graph,
                         ArrayRef<SmallVector<int64_t>> shapes);

} // namespace mlir::pool::tflite

#endif // POOLDIALECT_LIB_TARGET_TFLITE_RESIZE_H
