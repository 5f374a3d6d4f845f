//===- ExportPools.h - Pool ops as TFLite operators -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_LIB_TARGET_TFLITE_EXPORTPOOLS_H
#define POOLDIALECT_LIB_TARGET_TFLITE_EXPORTPOOLS_H

#include "GraphBuilder.h"

#include "PoolDialect/IR/PoolOps.h"

namespace mlir::pool::tflite {

/// Adds operators that compute the result of `op` from `input`. If `op` was
/// imported from the operator `importedCode`, that is used for any element
/// type.
View exportPool(GraphBuilder &graph, PoolingOpInterface op, View input,
                int32_t importedCode);

} // namespace mlir::pool::tflite

#endif // POOLDIALECT_LIB_TARGET_TFLITE_EXPORTPOOLS_H
