//===- Graph.cpp - An ONNX graph, free of protobuf ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Graph.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/bit.h"

using namespace mlir;
using namespace mlir::pool;
using namespace mlir::pool::onnx_import;

Size onnx_import::encodeFloat(double value) {
  return llvm::bit_cast<int64_t>(value);
}

std::optional<double> onnx_import::decodeFloat(Size element) {
  if (!element.isKnown())
    return std::nullopt;
  return llvm::bit_cast<double>(element.getValue());
}

std::optional<int64_t> onnx_import::normalizeAxis(int64_t axis, int64_t rank) {
  if (axis < -rank || axis >= rank)
    return std::nullopt;
  return axis < 0 ? axis + rank : axis;
}

bool onnx_import::isReduction(StringRef kind) {
  return kind == "ReduceMean" || kind == "ReduceMax";
}

bool onnx_import::isPoolingKind(StringRef kind) {
  return kind.contains_insensitive("pool") || isReduction(kind);
}

llvm::Error onnx_import::checkLimits(StringRef name, ArrayRef<Size> shape) {
  if (shape.size() > kMaxRank)
    return llvm::createStringError("tensor '" + name + "' has rank " +
                                   Twine(shape.size()) + ", but the limit is " +
                                   Twine(kMaxRank));
  double count = 1;
  for (Size size : shape)
    if (size.isKnown() && size.getValue() > 0)
      count *= size.getValue();
  if (count > kMaxElements)
    return llvm::createStringError("tensor '" + name +
                                   "' exceeds the limit of 2^48 elements");
  return llvm::Error::success();
}

Type onnx_import::getElementType(int64_t dataType, MLIRContext *context) {
  Builder builder(context);
  auto getUnsigned = [&](unsigned width) {
    return builder.getIntegerType(width, /*isSigned=*/false);
  };
  // By number, since libonnx may know only the first few.
  const Type types[] = {{},
                        builder.getF32Type(),
                        getUnsigned(8),
                        builder.getI8Type(),
                        getUnsigned(16),
                        builder.getI16Type(),
                        builder.getI32Type(),
                        builder.getI64Type(),
                        /*string*/ {},
                        builder.getI1Type(),
                        builder.getF16Type(),
                        builder.getF64Type(),
                        getUnsigned(32),
                        getUnsigned(64),
                        ComplexType::get(builder.getF32Type()),
                        ComplexType::get(builder.getF64Type()),
                        builder.getBF16Type(),
                        Float8E4M3FNType::get(context),
                        Float8E4M3FNUZType::get(context),
                        Float8E5M2Type::get(context),
                        Float8E5M2FNUZType::get(context),
                        getUnsigned(4),
                        builder.getI4Type(),
                        Float4E2M1FNType::get(context),
                        Float8E8M0FNUType::get(context),
                        getUnsigned(2),
                        builder.getI2Type(),
                        Float6E2M3FNType::get(context),
                        Float6E3M2FNType::get(context)};
  return static_cast<uint64_t>(dataType) < std::size(types) ? types[dataType]
                                                            : Type();
}

//===----------------------------------------------------------------------===//
// Tensor
//===----------------------------------------------------------------------===//

Size Tensor::getSize(int64_t axis) const {
  std::optional<int64_t> index = normalizeAxis(axis, shape ? shape->size() : 0);
  return index ? (*shape)[*index] : Size();
}

Size Tensor::getElement(ArrayRef<int64_t> index) const {
  if (!elements || index.size() < shape->size())
    return {};
  int64_t offset = 0;
  for (auto [position, size] :
       llvm::zip_equal(index.take_back(shape->size()), *shape)) {
    if (size.is(1))
      continue;
    if (position < 0 || position >= size.getValue())
      return {};
    offset = offset * size.getValue() + position;
  }
  return (*elements)[offset];
}

std::optional<SmallVector<int64_t>> Tensor::getKnownElements() const {
  return elements ? getKnownValues(*elements) : std::nullopt;
}

std::optional<SmallVector<int64_t>> Tensor::getIntegers() const {
  return isa_and_present<IntegerType>(elementType) ? getKnownElements()
                                                   : std::nullopt;
}

std::optional<SmallVector<double>> Tensor::getFloats() const {
  if (!isa_and_present<FloatType>(elementType) || !getKnownElements())
    return std::nullopt;
  return SmallVector<double>(llvm::map_range(
      *elements, [](Size element) { return *decodeFloat(element); }));
}

Type Tensor::getType(MLIRContext *context) const {
  if (!elementType)
    return NoneType::get(context);
  if (!shape)
    return UnrankedTensorType::get(elementType);
  return RankedTensorType::get(getDimensions(*shape), elementType);
}

DenseElementsAttr Tensor::getConstant() const {
  if (!constant && isConstant())
    constant = buildConstant();
  return constant;
}

DenseElementsAttr Tensor::buildConstant() const {
  auto type = cast<RankedTensorType>(getType(elementType.getContext()));
  if (data && elementType.isInteger(1))
    return DenseElementsAttr::get(
        type,
        llvm::map_to_vector(data->bytes, [](char byte) { return byte != 0; }));
  if (data)
    return DenseElementsAttr::getFromRawBuffer(type, data->bytes);
  auto toAttribute = [&](Size element) -> Attribute {
    if (isa<FloatType>(elementType))
      return FloatAttr::get(elementType, *decodeFloat(element));
    return IntegerAttr::get(elementType,
                            APInt(64, element.getValue())
                                .trunc(elementType.getIntOrFloatBitWidth()));
  };
  return DenseElementsAttr::get(type,
                                llvm::map_to_vector(*elements, toAttribute));
}

//===----------------------------------------------------------------------===//
// Node
//===----------------------------------------------------------------------===//

const Tensor &Node::getInput(size_t index) const {
  static const Tensor absent;
  return index < inputs.size() ? *inputs[index] : absent;
}

int64_t Node::getInteger(StringRef name, int64_t fallback) const {
  auto attribute = attributes.getAs<IntegerAttr>(name);
  return attribute ? attribute.getInt() : fallback;
}

StringRef Node::getString(StringRef name, StringRef fallback) const {
  auto attribute = attributes.getAs<StringAttr>(name);
  return attribute && !attribute.empty() ? attribute.getValue() : fallback;
}

ArrayRef<int64_t> Node::getIntegers(StringRef name) const {
  auto attribute = attributes.getAs<DenseI64ArrayAttr>(name);
  return attribute ? attribute.asArrayRef() : ArrayRef<int64_t>();
}

std::optional<SmallVector<int64_t>> Node::getList(StringRef name,
                                                  size_t input) const {
  if (getInput(input).isPresent())
    return getInput(input).getIntegers();
  return SmallVector<int64_t>(getIntegers(name));
}

llvm::Error Node::makeError(const Twine &message) const {
  return llvm::createStringError(kind + " node '" + getOutput().name +
                                 "': " + message);
}
