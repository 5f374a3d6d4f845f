//===- Sizes.cpp - Sizes of tensors, from their sources -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Expansion.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::pool;

bool pool::isElementwiseOnTensors(Operation *op) {
  return op && OpTrait::hasElementwiseMappableTraits(op) &&
         op->getNumResults() == 1 && op->getNumRegions() == 0 &&
         isa<RankedTensorType>(op->getResult(0).getType());
}

/// Returns a tensor that `result` takes its shape from, if there is one.
static Value getShapeSource(OpResult result) {
  Operation *op = result.getOwner();
  if (auto destinationStyle = dyn_cast<DestinationStyleOpInterface>(op))
    return destinationStyle.getTiedOpOperand(result)->get();
  if (isa<quant::StorageCastOp, tensor::BitcastOp>(op) ||
      isElementwiseOnTensors(op))
    for (Value operand : op->getOperands())
      if (isa<RankedTensorType>(operand.getType()))
        return operand;
  return {};
}

SmallVector<OpFoldResult> pool::traceSizes(OpBuilder &builder, Location loc,
                                           Value tensor) {
  auto type = cast<RankedTensorType>(tensor.getType());
  if (type.hasStaticShape())
    return getAsIndexOpFoldResult(builder.getContext(), type.getShape());
  while (auto result = dyn_cast<OpResult>(tensor)) {
    Value source = getShapeSource(result);
    if (!source)
      break;
    tensor = source;
  }
  ReifiedRankedShapedTypeDims reified;
  Operation *op = tensor.getDefiningOp();
  if (isa_and_present<tensor::EmptyOp, tensor::SplatOp>(op) &&
      succeeded(reifyResultShapes(builder, op, reified)))
    return reified.front();
  auto pad = dyn_cast_if_present<tensor::PadOp>(op);
  if (!pad)
    return tensor::getMixedSizes(builder, loc, tensor);

  SmallVector<OpFoldResult> sizes = traceSizes(builder, loc, pad.getSource());
  auto asValue = [&](OpFoldResult size) {
    return getValueOrCreateConstantIndexOp(builder, loc, size);
  };
  for (auto [size, low, high] :
       llvm::zip_equal(sizes, pad.getMixedLowPad(), pad.getMixedHighPad())) {
    Value padding =
        builder.createOrFold<arith::AddIOp>(loc, asValue(low), asValue(high));
    size = builder.createOrFold<arith::AddIOp>(loc, asValue(size), padding);
  }
  return sizes;
}
