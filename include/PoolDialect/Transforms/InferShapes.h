//===- InferShapes.h - Static sizes for dynamic functions -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_TRANSFORMS_INFERSHAPES_H
#define POOLDIALECT_TRANSFORMS_INFERSHAPES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::pool {

/// Does for one function what `--pool-infer-shapes` does for all. After an
/// error, which is reported as a diagnostic, the IR may be invalid.
LogicalResult inferShapes(func::FuncOp function);

/// Gives the first arguments of `function` the `shapes`, which must fit their
/// types and may have dynamic sizes, and then infers the other shapes.
LogicalResult fixInputShapes(func::FuncOp function,
                             ArrayRef<SmallVector<int64_t>> shapes);

} // namespace mlir::pool

#endif // POOLDIALECT_TRANSFORMS_INFERSHAPES_H
