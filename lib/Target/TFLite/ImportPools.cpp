//===- ImportPools.cpp - Operators that become pool ops -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "OperatorConverter.h"
#include "Schema_generated.h"
#include "Types.h"

#include "PoolDialect/IR/PoolOps.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Support/DebugStringHelper.h"

using namespace mlir;
using namespace mlir::pool;
using namespace mlir::pool::tflite;

/// The pools never rescale: they read the input's codes as the output's.
Value OperatorConverter::getRankFourInput() {
  Value input = getInput();
  TensorType type = inputType;
  if (!type.hasRank()) {
    type = type.clone(SmallVector<int64_t>(4, ShapedType::kDynamic));
    input = tensor::CastOp::create(b, loc, type, input);
  }
  if (inputElement == outputElement)
    return input;
  input = quant::StorageCastOp::create(b, loc, getStorageType(type), input);
  return quant::StorageCastOp::create(b, loc, type.clone(outputElement), input);
}

/// Returns whether the elements are the same but for scale and zero point.
static bool haveSameCodes(Type input, Type output) {
  return input == output ||
         (isPoolableQuantized(input) && isPoolableQuantized(output) &&
          getStorageType(input) == getStorageType(output) &&
          hasUnsignedStorage(input) == hasUnsignedStorage(output));
}

Value OperatorConverter::convertPool() {
  auto *options = getOptions<wire::Pool2DOptions>(6);
  if (!options || (options->valid() != 0 && options->valid() != 1))
    return decline("its options are missing or unknown");
  if (importer.getGraph().dataFormat != 0)
    return decline("its subgraph is not channels last");
  if (inputType.hasRank() && inputType.getRank() != 4)
    return decline("its input has rank {0}, not 4", inputType.getRank());
  if (!isPoolableElement(inputElement) ||
      !haveSameCodes(inputElement, outputElement) ||
      (op.code == opcode::L2Pool && !isa<FloatType>(inputElement)))
    return decline("it pools {0} to {1}", debugString(inputElement),
                   debugString(outputElement));

  int64_t size[] = {options->size_h(), options->size_w()};
  int64_t strides[] = {options->stride_h(), options->stride_w()};
  if (std::min({size[0], size[1], strides[0], strides[1]}) < 1)
    return decline("its window of {0}x{1} or its strides of {2}x{3} are not "
                   "positive",
                   size[0], size[1], strides[0], strides[1]);
  for (int axis = 0; inputType.hasRank() && axis < 2; ++axis) {
    int64_t extent = inputType.getDimSize(axis + 1);
    if (ShapedType::isStatic(extent) &&
        extent < (options->valid() ? size[axis] : 1))
      return decline("its window of {0} does not fit the size {1} of axis {2}",
                     size[axis], extent, axis + 1);
  }

  NamedAttrList attrs;
  if (const Activation *fused = findFused(options->activation())) {
    if (isa<IntegerType>(inputElement))
      return decline("it has an activation on integers without a scale");
    attrs.append("clamp", b.getAttr<ClampAttr>(fused->lower, fused->upper));
  } else if (isIgnoredActivation(options->activation())) {
    origin.ignoredActivation = options->activation();
  } else if (options->activation() != 0) {
    return decline("it has the unknown activation {0}",
                   static_cast<int>(options->activation()));
  }
  attrs.append(
      "window",
      WindowAttr::get(b.getContext(), size, strides,
                      options->valid() ? Padding::Valid : Padding::SameUpper));
  if (op.code == opcode::MaxPool && isa<FloatType>(inputElement))
    attrs.append("ignore_nan", b.getUnitAttr());

  Value input = getRankFourInput();
  if (op.code == opcode::AveragePool)
    return AvgOp::create(b, loc, ValueRange(input), attrs.getAttrs());
  if (op.code == opcode::MaxPool)
    return MaxOp::create(b, loc, ValueRange(input), attrs.getAttrs());
  return L2Op::create(b, loc, ValueRange(input), attrs.getAttrs());
}

Value OperatorConverter::convertReduction() {
  std::optional<int8_t> keepDims = getByteOption();
  if (!keepDims)
    return decline("its options are unknown");
  if (!inputType.hasRank())
    return decline("the rank of its input is unknown");
  std::optional<SmallVector<int64_t>> axes = absorbIntegers(1);
  if (!axes)
    return decline("its axes are not a constant");
  int64_t rank = inputType.getRank();
  for (int64_t axis : *axes)
    if (axis < -rank || axis >= rank)
      return decline("axis {0} is out of range for rank {1}", axis, rank);
  if (op.code == opcode::ReduceMax)
    return convertGlobalMax(*axes, *keepDims);
  if (!isPoolableElement(inputElement) ||
      !haveSameCodes(inputElement, outputElement))
    return decline("it averages {0} to {1}", debugString(inputElement),
                   debugString(outputElement));

  SmallVector<int64_t> shape;
  SmallVector<int64_t> reduced = normalizeAxes(*axes, rank);
  for (int64_t axis : llvm::seq(rank))
    if (!llvm::is_contained(reduced, axis))
      shape.push_back(inputType.getDimSize(axis));
    else if (*keepDims)
      shape.push_back(1);
  return MeanOp::create(b, loc, RankedTensorType::get(shape, outputElement),
                        getInput(), *axes, *keepDims != 0, ClampAttr());
}

Value OperatorConverter::convertGlobalMax(ArrayRef<int64_t> axes,
                                          bool keepDims) {
  int64_t rank = inputType.getRank();
  if (rank < 3 || rank > 5 || !isPoolableElement(inputElement) ||
      inputElement != outputElement)
    return nullptr;
  SmallVector<int64_t> reduced = normalizeAxes(axes, rank);
  bool channelsFirst = reduced == getSpatialAxes(rank, /*channelsFirst=*/true);
  if (reduced != getSpatialAxes(rank, channelsFirst) ||
      llvm::is_contained(inputType.getShape().drop_front(), 0))
    return nullptr;
  Value result = AdaptiveMaxOp::create(
      b, loc, getInput(), SmallVector<int64_t>(rank - 2, 1), channelsFirst,
      /*ignore_nan=*/isa<FloatType>(inputElement), ClampAttr());
  chief = result.getDefiningOp();
  if (keepDims)
    return result;
  ReassociationIndices rest(llvm::to_vector(llvm::seq<int64_t>(1, rank)));
  return tensor::CollapseShapeOp::create(
      b, loc, result, ArrayRef<ReassociationIndices>{{0}, rest});
}
