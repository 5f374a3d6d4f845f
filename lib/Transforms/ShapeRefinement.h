//===- ShapeRefinement.h - Makes one op's types more static ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_LIB_TRANSFORMS_SHAPEREFINEMENT_H
#define POOLDIALECT_LIB_TRANSFORMS_SHAPEREFINEMENT_H

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Operation.h"

namespace mlir::pool {

/// Returns whether `refineOp` can bring `op` in line with operands whose types
/// have become more static.
bool isRefinable(Operation *op);

/// Makes the results of `op` as static as its operands allow.
LogicalResult refineOp(Operation *op);

/// Adds the static sizes of `shape` to the tensor type of `value`, or reports
/// that they contradict it. Users that are not refinable get a cast.
LogicalResult refineValue(Value value, ArrayRef<int64_t> shape);

/// Casts `operand` to `type`, unless it has that type.
void castOperand(OpOperand &operand, Type type);

} // namespace mlir::pool

#endif // POOLDIALECT_LIB_TRANSFORMS_SHAPEREFINEMENT_H
