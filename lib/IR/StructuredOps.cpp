//===- StructuredOps.cpp - The op under the named pools -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PoolDialect/IR/PoolOps.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::pool;

static ShapedType getShapedType(Value value) {
  return cast<ShapedType>(value.getType());
}

bool ReduceWindowOp::dropsAxes() {
  return getShapedType(getOutputs()[0]).getRank() !=
         getShapedType(getInputs()[0]).getRank();
}

TypedAttr ReduceWindowOp::getIdentity() {
  Type type = getAccumulatorType();
  Combiner combiner = getCombiner();
  if (combiner == Combiner::Add || combiner == Combiner::MaxUnsigned)
    return Builder(getContext()).getZeroAttr(type);
  bool isMax = combiner == Combiner::Max || combiner == Combiner::MaxIgnoreNan;
  if (auto real = dyn_cast<FloatType>(type))
    return FloatAttr::get(
        type, APFloat::getInf(real.getFloatSemantics(), /*Negative=*/isMax));
  unsigned width = type.getIntOrFloatBitWidth();
  if (combiner == Combiner::MinUnsigned)
    return IntegerAttr::get(type, APInt::getMaxValue(width));
  return IntegerAttr::get(type, isMax ? APInt::getSignedMinValue(width)
                                      : APInt::getSignedMaxValue(width));
}

void ReduceWindowOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  for (OpOperand &operand : getOperation()->getOpOperands()) {
    if (!isa<MemRefType>(operand.get().getType()))
      continue;
    if (isDpsInit(&operand))
      effects.emplace_back(MemoryEffects::Write::get(), &operand);
    else
      effects.emplace_back(MemoryEffects::Read::get(), &operand);
  }
}

LogicalResult
ReduceWindowOp::reifyResultShapes(OpBuilder &builder,
                                  ReifiedRankedShapedTypeDims &dims) {
  for (Value output : getOutputs().take_front(getNumResults()))
    dims.push_back(tensor::getMixedSizes(builder, getLoc(), output));
  return success();
}

/// Returns the sizes that the outputs must have, as far as they are known.
static FailureOr<SmallVector<int64_t>> inferOutputShape(ReduceWindowOp op) {
  ShapedType input = getShapedType(op.getInputs()[0]);
  ArrayRef<int64_t> axes = op.getAxes();
  for (auto [index, axis] : llvm::enumerate(axes))
    if (axis <= (index ? axes[index - 1] : -1) || axis >= input.getRank())
      return op.emitOpError("'axes' must ascend from 0 to below the rank ")
             << input.getRank() << ", but has " << axis;
  WindowAttr window = op.getWindowAttr();
  if (window && window.getRank() != axes.size())
    return op.emitOpError("the window has ")
           << window.getRank() << " axes, but 'axes' has " << axes.size();
  if (window && axes.back() - axes.front() + 1 != window.getRank())
    return op.emitOpError("a window slides along adjacent axes");

  SmallVector<int64_t> shape(input.getShape());
  for (int64_t index = axes.size() - 1; index >= 0; --index) {
    int64_t &size = shape[axes[index]];
    if (!window && op.dropsAxes()) {
      shape.erase(&size);
    } else if (!window || ShapedType::isDynamic(size)) {
      size = ShapedType::kDynamic;
    } else if (auto extents = resolveAxis(window.getAxis(index), size)) {
      size = extents->output;
    } else {
      return op.emitOpError("axis ")
             << axes[index] << " overflows 64 bits with the window";
    }
  }
  return shape;
}

static LogicalResult verifyShapes(ReduceWindowOp op) {
  if (op.getInputs().empty() || op.getOutputs().empty())
    return op.emitOpError("needs at least one input and one output");
  if (!op.hasPureTensorSemantics() && !op.hasPureBufferSemantics())
    return op.emitOpError("takes tensors or buffers, but not both");
  if (failed(verifyCompatibleShapes(op.getInputs().getTypes())))
    return op.emitOpError("the inputs must have one shape");
  FailureOr<SmallVector<int64_t>> shape = inferOutputShape(op);
  if (failed(shape))
    return failure();
  for (Value value : llvm::concat<Value>(op.getOutputs(), op.getExtras()))
    if (failed(verifyCompatibleShape(getShapedType(value).getShape(), *shape)))
      return op.emitOpError("outputs and extras must have the shape of ")
             << getShapedType(value).clone(*shape) << ", but one is "
             << value.getType();
  return success();
}

static SmallVector<Type> getElementTypes(ValueRange values) {
  return llvm::map_to_vector(
      values, [](Value value) { return getElementTypeOrSelf(value); });
}

/// Checks that `region` takes `leading` scalars, then `elements`, and that it
/// computes `yielded` in a way that also works on vectors.
static LogicalResult verifyBody(ReduceWindowOp op, StringRef name,
                                Region &region, unsigned leading,
                                TypeRange elements, TypeRange yielded) {
  Block &body = region.front();
  if (body.getNumArguments() < leading ||
      TypeRange(body.getArguments().drop_front(leading)) != elements)
    return op.emitOpError("the ")
           << name << " region must take " << leading
           << " scalars and then elements of " << elements;
  auto yield = dyn_cast<YieldOp>(body.back());
  if (!yield || yield.getOperandTypes() != yielded)
    return op.emitOpError("the ") << name << " region must yield " << yielded;
  auto isScalar = [](Type type) { return type.isSignlessIntOrIndexOrFloat(); };
  if (!llvm::all_of(body.getArgumentTypes(), isScalar) ||
      !llvm::all_of(yielded, isScalar))
    return op.emitOpError("works on floats and signless integers only");
  for (Operation &nested : body.without_terminator())
    if (!(nested.hasTrait<OpTrait::Vectorizable>() ||
          nested.hasTrait<OpTrait::ConstantLike>()) ||
        !llvm::all_of(nested.getOperandTypes(), isScalar) ||
        !llvm::all_of(nested.getResultTypes(), isScalar))
      return nested.emitOpError("is not an elementwise op on scalars");
  return success();
}

LogicalResult ReduceWindowOp::verifyRegions() {
  if (failed(verifyShapes(*this)) ||
      failed(verifyBody(*this, "finish", getFinish(), kLeadingFinishArguments,
                        getElementTypes(getExtras()),
                        getElementTypes(getOutputs()))) ||
      failed(verifyBody(*this, "map", getMap(), kLeadingMapArguments,
                        getElementTypes(getInputs()), getAccumulatorType())))
    return failure();
  for (Value counter : {getPosition(), getTaps(), getCells()})
    if (!counter.getType().isInteger(32) && !counter.getType().isInteger(64))
      return emitOpError("the position and the counts must be i32 or i64");

  Combiner combiner = getCombiner();
  Type type = getAccumulatorType();
  bool needsInteger =
      combiner == Combiner::MaxUnsigned || combiner == Combiner::MinUnsigned;
  bool needsFloat =
      combiner == Combiner::MaxIgnoreNan || combiner == Combiner::MinIgnoreNan;
  if (type.isIndex() || (isa<FloatType>(type) ? needsInteger : needsFloat))
    return emitOpError("cannot combine values of ")
           << type << " by " << stringifyCombiner(combiner);
  return success();
}
