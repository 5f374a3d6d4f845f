//===- Expansion.h - The steps of the expansion ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_LIB_TRANSFORMS_EXPAND_EXPANSION_H
#define POOLDIALECT_LIB_TRANSFORMS_EXPAND_EXPANSION_H

#include "PoolDialect/IR/PoolOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::pool {

/// Builds `op` from `pool.reduce_window` or upstream ops on signless tensors,
/// and returns what replaces its results.
SmallVector<Value> expandOp(OpBuilder &builder, PoolingOpInterface op);
Value expandOp(OpBuilder &builder, QuantizeOp op);
Value expandOp(OpBuilder &builder, DequantizeOp op);
Value expandUnpool(OpBuilder &builder, MaxUnpoolOp op);

/// Expands any of these ops. Returns nothing for another.
SmallVector<Value> expandIfNamed(OpBuilder &builder, Operation *op);

/// Casts between a quantized or unsigned tensor and its signless storage.
Value castToStorage(OpBuilder &builder, Location loc, Value value);
Value castFromStorage(OpBuilder &builder, Location loc, Value value, Type type);

/// Gives the `functions` storage types throughout, signatures included, unless
/// one of their ops, callers or callees depends on the original types.
void convertToStorageTypes(ModuleOp module, ArrayRef<Operation *> functions);

/// Fuses the pad and the elementwise ops around each of `ops` into it.
void fuseNeighbours(ArrayRef<ReduceWindowOp> ops);

/// Returns the sizes of `tensor`, from as far up the chain of ops that make it
/// as they can be had, so that asking keeps none of those ops alive.
SmallVector<OpFoldResult> traceSizes(OpBuilder &builder, Location loc,
                                     Value tensor);

/// Returns whether `op` applies a scalar op to each element of ranked tensors.
bool isElementwiseOnTensors(Operation *op);

} // namespace mlir::pool

#endif // POOLDIALECT_LIB_TRANSFORMS_EXPAND_EXPANSION_H
