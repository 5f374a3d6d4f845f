//===- TosaBuilder.cpp - Builds TOSA ops on static tensors ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "TosaBuilder.h"

#include "mlir/Dialect/Tosa/Utils/ConversionUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using pool::detail::TosaBuilder;

static RankedTensorType withShape(Value tensor, ArrayRef<int64_t> shape) {
  return RankedTensorType::get(shape, getElementTypeOrSelf(tensor));
}

TypedAttr TosaBuilder::getNumber(Type type, double value) {
  if (isa<FloatType>(type))
    return getFloatAttr(type, value);
  return getIntegerAttr(type, static_cast<int64_t>(value));
}

Value TosaBuilder::splat(RankedTensorType type, double value) {
  TypedAttr element = getNumber(type.getElementType(), value);
  return tosa::ConstOp::create(*this, type,
                               SplatElementsAttr::get(type, element));
}

Value TosaBuilder::constant(Type element, double value, int64_t rank) {
  return splat(RankedTensorType::get(SmallVector<int64_t>(rank, 1), element),
               value);
}

Value TosaBuilder::constantFor(Value tensor, double value) {
  return constant(getElementTypeOrSelf(tensor), value, getShape(tensor).size());
}

Value TosaBuilder::multiply(Value lhs, Value rhs, int64_t shift) {
  return map<tosa::MulOp>(lhs, rhs, constant(getI8Type(), shift));
}

Value TosaBuilder::convert(Value tensor, Type element) {
  if (getElementTypeOrSelf(tensor) == element)
    return tensor;
  return tosa::CastOp::create(
      *this, RankedTensorType::get(getShape(tensor), element), tensor);
}

Value TosaBuilder::clamp(Value tensor, double lower, double upper) {
  Type element = getElementTypeOrSelf(tensor);
  // `tosa.clamp` takes no i32.
  if (element.isInteger(32))
    return mapWith<tosa::MinimumOp>(mapWith<tosa::MaximumOp>(tensor, lower),
                                    upper);
  return map<tosa::ClampOp>(tensor, getNumber(element, lower),
                            getNumber(element, upper));
}

Value TosaBuilder::reshape(Value tensor, ArrayRef<int64_t> shape) {
  if (getShape(tensor) == shape)
    return tensor;
  return tosa::ReshapeOp::create(*this, withShape(tensor, shape), tensor,
                                 tosa::getTosaConstShape(*this, shape));
}

Value TosaBuilder::moveAxis(Value tensor, int64_t from, int64_t to) {
  auto order = llvm::to_vector(llvm::seq<int32_t>(getShape(tensor).size()));
  order.erase(order.begin() + from);
  order.insert(order.begin() + to, from);
  SmallVector<int64_t> shape = llvm::map_to_vector(
      order, [&](int32_t axis) { return getShape(tensor)[axis]; });
  return tosa::TransposeOp::create(*this, withShape(tensor, shape), tensor,
                                   getDenseI32ArrayAttr(order));
}

// At level 8K, --tosa-validate refuses every `tosa.pad` above rank 3.
Value TosaBuilder::pad(Value tensor, int64_t axis, int64_t before,
                       int64_t after, double value) {
  if (before == 0 && after == 0)
    return tensor;
  auto withSize = [&](int64_t size) {
    SmallVector<int64_t> shape(getShape(tensor));
    shape[axis] = size;
    return withShape(tensor, shape);
  };
  SmallVector<Value> parts;
  if (before > 0)
    parts.push_back(splat(withSize(before), value));
  parts.push_back(tensor);
  if (after > 0)
    parts.push_back(splat(withSize(after), value));
  return tosa::ConcatOp::create(
      *this, withSize(before + getShape(tensor)[axis] + after), parts,
      getI32IntegerAttr(axis));
}

Value TosaBuilder::keepLeading(Value tensor, ArrayRef<int64_t> shape) {
  if (getShape(tensor) == shape)
    return tensor;
  Value start =
      tosa::getTosaConstShape(*this, SmallVector<int64_t>(shape.size(), 0));
  return tosa::SliceOp::create(*this, withShape(tensor, shape), tensor, start,
                               tosa::getTosaConstShape(*this, shape));
}

Value TosaBuilder::sumOver(Value tensor, ArrayRef<int64_t> axes) {
  for (int64_t axis : axes)
    tensor = tosa::ReduceSumOp::create(*this, tensor, getI32IntegerAttr(axis));
  return tensor;
}
