//===- ConvertNeighbours.cpp - ONNX operators around a pool ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Importer.h"
#include "PoolDialect/IR/PoolOps.h"
#include "ShapeRules.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSwitch.h"

#include <cmath>

using namespace mlir;
using namespace mlir::pool;
using namespace mlir::pool::onnx_import;

/// Returns the one value that all elements of a constant have, or null.
static TypedAttr getSplat(const Tensor &tensor) {
  DenseElementsAttr constant = tensor.getConstant();
  if (!constant || constant.empty() || !constant.isSplat())
    return {};
  return constant.getSplatValue<TypedAttr>();
}

/// Returns `number` in `type`. A float type takes any number that it can hold,
/// since Pow's exponent has a type of its own.
static TypedAttr convertNumber(TypedAttr number, Type type) {
  if (!number || number.getType() == type)
    return number;
  if (!isa<FloatType>(type))
    return {};
  auto real = dyn_cast<FloatAttr>(number);
  double value = real ? real.getValueAsDouble()
                      : cast<IntegerAttr>(number).getValue().roundToDouble(
                            !number.getType().isUnsignedInteger());
  auto converted = FloatAttr::get(type, value);
  return converted.getValueAsDouble() == value ? converted : TypedAttr();
}

namespace {
/// Converts one node whose first input and output are ranked.
class NeighbourConverter {
public:
  NeighbourConverter(Importer &builder, const Node &node)
      : builder(builder), node(node), output(node.getOutput()),
        type(output.elementType) {}

  template <typename OpT>
  Value convertUnary();
  template <typename OpT>
  Value convertBinary();
  template <bool IsMax>
  Value convertExtremum();
  Value convertSign();
  Value convertRelu();
  Value convertClip();
  Value convertCast();
  Value convertDropout();
  Value convertReshape();
  Value convertTranspose();
  Value convertPad();
  Value convertQuantize();
  Value convertDequantize();

private:
  bool isFloat() const { return isa<FloatType>(type); }
  bool hasOutputShape(const Tensor &tensor) const;
  Value getOperand(const Tensor &tensor) const;
  SmallVector<Value> getOperands() const;
  Value createExtremum(bool isMax, Value lhs, Value rhs) const;
  std::optional<TypedAttr> getScalar(StringRef name, size_t input) const;
  Type getQuantizedType(Type storage) const;
  Value reinterpret(Value codes, Type quantized) const;

  Importer &builder;
  const Node &node;
  const Tensor &output;
  Type type;
};
} // namespace

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

bool NeighbourConverter::hasOutputShape(const Tensor &tensor) const {
  return tensor.shape && areSame(*tensor.shape, *output.shape);
}

/// Returns the value of `tensor`, if arith takes it and it has the result type.
Value NeighbourConverter::getOperand(const Tensor &tensor) const {
  if (!hasOutputShape(tensor) || tensor.elementType != type ||
      type.isUnsignedInteger())
    return {};
  Value value = builder.getValue(tensor);
  return getElementTypeOrSelf(value) == type ? value : Value();
}

/// Returns all operands, or none if one needs a broadcast that is no splat.
SmallVector<Value> NeighbourConverter::getOperands() const {
  auto getSplatOperand = [&](Tensor *input) {
    return convertNumber(getSplat(*input), type);
  };
  const auto *full = llvm::find_if(
      node.inputs, [&](Tensor *input) { return hasOutputShape(*input); });
  if (full == node.inputs.end() ||
      llvm::any_of(node.inputs, [&](Tensor *input) {
        return !hasOutputShape(*input) && !getSplatOperand(input);
      }))
    return {};
  Value like = getOperand(**full);
  if (!like)
    return {};
  SmallVector<Value> operands;
  for (Tensor *input : node.inputs) {
    Value operand = getOperand(*input);
    TypedAttr splat = operand ? TypedAttr() : getSplatOperand(input);
    if (!operand && !splat)
      return {};
    operands.push_back(operand ? operand : builder.createSplat(like, splat));
  }
  return operands;
}

template <typename OpT>
Value NeighbourConverter::convertUnary() {
  Value input = isFloat() ? getOperand(node.getInput()) : Value();
  return input ? OpT::create(builder, input) : Value();
}

/// Also serves Sum, which takes any number of operands.
template <typename OpT>
Value NeighbourConverter::convertBinary() {
  if (!isFloat())
    return {};
  Value result;
  for (Value operand : getOperands())
    result = result ? OpT::create(builder, result, operand) : operand;
  return result;
}

Value NeighbourConverter::createExtremum(bool isMax, Value lhs,
                                         Value rhs) const {
  if (!isFloat())
    return isMax ? Value(arith::MaxSIOp::create(builder, lhs, rhs))
                 : arith::MinSIOp::create(builder, lhs, rhs);
  return isMax ? Value(arith::MaximumFOp::create(builder, lhs, rhs))
               : arith::MinimumFOp::create(builder, lhs, rhs);
}

template <bool IsMax>
Value NeighbourConverter::convertExtremum() {
  Value result;
  for (Value operand : getOperands())
    result = result ? createExtremum(IsMax, result, operand) : operand;
  return result;
}

/// PyTorch's exporter has a Sign in every Lp pool.
Value NeighbourConverter::convertSign() {
  Value input = isFloat() ? getOperand(node.getInput()) : Value();
  if (!input)
    return {};
  Value zero = builder.createSplat(input, builder.getZeroAttr(type));
  Value one = builder.createSplat(input, builder.getOneAttr(type));
  Value hasSign =
      arith::CmpFOp::create(builder, arith::CmpFPredicate::ONE, input, zero);
  return arith::SelectOp::create(
      builder, hasSign, math::CopySignOp::create(builder, one, input), input);
}

Value NeighbourConverter::convertRelu() {
  Value input = getOperand(node.getInput());
  if (!input)
    return {};
  return createExtremum(/*isMax=*/true, input,
                        builder.createSplat(input, builder.getZeroAttr(type)));
}

/// Returns a number that old opsets give as the attribute `name` and new ones
/// as an input. It is null if missing, and nothing if it is not constant.
std::optional<TypedAttr> NeighbourConverter::getScalar(StringRef name,
                                                       size_t input) const {
  if (auto real = node.attributes.getAs<FloatAttr>(name)) {
    if (!isFloat())
      return std::nullopt;
    return builder.getFloatAttr(type, real.getValueAsDouble());
  }
  if (!node.getInput(input).isPresent())
    return TypedAttr();
  if (TypedAttr number = convertNumber(getSplat(node.getInput(input)), type))
    return number;
  return std::nullopt;
}

Value NeighbourConverter::convertClip() {
  std::optional<TypedAttr> lower = getScalar("min", 1);
  std::optional<TypedAttr> upper = getScalar("max", 2);
  Value input = lower && upper ? getOperand(node.getInput()) : Value();
  if (!input)
    return {};
  Value result = input;
  for (auto [isMax, bound] : {std::pair(true, *lower), {false, *upper}})
    if (bound)
      result = createExtremum(isMax, result, builder.createSplat(input, bound));
  return result;
}

Value NeighbourConverter::convertCast() {
  const Tensor &input = node.getInput();
  if (input.elementType == type)
    return convertReshape();
  if (!isFloat() || !isa<FloatType>(input.elementType) ||
      !isPoolableElement(input.elementType) || !hasOutputShape(input))
    return {};
  unsigned from = input.elementType.getIntOrFloatBitWidth();
  unsigned to = type.getIntOrFloatBitWidth();
  if (from == to)
    return {};
  Type result = builder.getTensorType(output, type);
  Value value = builder.getValue(input);
  return from < to ? Value(arith::ExtFOp::create(builder, result, value))
                   : arith::TruncFOp::create(builder, result, value);
}

//===----------------------------------------------------------------------===//
// Layout
//===----------------------------------------------------------------------===//

Value NeighbourConverter::convertDropout() {
  const Tensor &isTraining = node.getInput(2);
  if (isTraining.isPresent() && !isTraining.getElement(0).is(0))
    return {};
  return convertReshape();
}

Value NeighbourConverter::convertReshape() {
  const Tensor &input = node.getInput();
  if (input.isConstant())
    return {};
  return builder.reshapeUnitAxes(builder.getValue(input), *input.shape,
                                 *output.shape);
}

Value NeighbourConverter::convertTranspose() {
  std::optional<SmallVector<int64_t>> permutation = getPermutation(node);
  if (!permutation || node.getInput().isConstant())
    return {};
  Value input = builder.getValue(node.getInput());
  if (isIdentityPermutation(*permutation))
    return input;
  Value empty = tensor::EmptyOp::create(
      builder,
      applyPermutation(tensor::getMixedSizes(builder, builder.getLoc(), input),
                       *permutation),
      getElementTypeOrSelf(input));
  return linalg::TransposeOp::create(builder, input, empty, *permutation)
      ->getResult(0);
}

Value NeighbourConverter::convertPad() {
  std::optional<SmallVector<int64_t>> amounts = getPadAmounts(node);
  if (!amounts || llvm::any_of(*amounts, [](int64_t amount) {
        return amount < 0 || amount > INT32_MAX;
      }))
    return {};
  if (llvm::all_of(*amounts, [](int64_t amount) { return amount == 0; }))
    return convertReshape();
  std::optional<TypedAttr> number = getScalar("value", 2);
  if (!number || node.getString("mode", "constant") != "constant")
    return {};

  Value input = builder.getValue(node.getInput());
  Type element = getElementTypeOrSelf(input);
  if (element.isUnsignedInteger())
    return {};
  TypedAttr fill = *number ? *number : builder.getZeroAttr(type);
  if (auto code = dyn_cast<IntegerAttr>(fill))
    fill = builder.getIntegerAttr(getStorageType(type), code.getValue());
  Value value = arith::ConstantOp::create(builder, fill);
  if (element != type)
    value = quant::StorageCastOp::create(builder, element, value);
  SmallVector<OpFoldResult> pads =
      getAsIndexOpFoldResult(node.getContext(), *amounts);
  size_t rank = pads.size() / 2;
  return tensor::PadOp::create(builder, builder.getTensorType(output, element),
                               input, ArrayRef(pads).take_front(rank),
                               ArrayRef(pads).take_back(rank), value);
}

//===----------------------------------------------------------------------===//
// Quantization
//===----------------------------------------------------------------------===//

/// Returns the type that the node's scale and zero point give to codes of
/// `storage`, or null if it is not one that pool ops take.
Type NeighbourConverter::getQuantizedType(Type storage) const {
  auto scale = dyn_cast_if_present<FloatAttr>(getSplat(node.getInput(1)));
  if (!scale || !scale.getType().isF32() || !(scale.getValueAsDouble() > 0) ||
      !scale.getValue().isNormal() || !isPoolableInteger(storage) ||
      storage.isInteger(32) || !hasOutputShape(node.getInput()) ||
      node.getInput().isConstant() || node.getInteger("precision", 0) > 1)
    return {};
  bool isSigned = !storage.isUnsignedInteger();
  int64_t zeroPoint = 0;
  if (node.getInput(2).isPresent()) {
    TypedAttr code = getSplat(node.getInput(2));
    if (!code || code.getType() != storage)
      return {};
    APInt bits = cast<IntegerAttr>(code).getValue();
    zeroPoint = isSigned ? bits.getSExtValue() : bits.getZExtValue();
  }
  CodeRange range = getCodeRange(storage);
  return quant::UniformQuantizedType::get(
      isSigned ? quant::QuantizationFlags::Signed : 0, getStorageType(storage),
      scale.getType(), scale.getValueAsDouble(), zeroPoint, range.lowest,
      range.highest);
}

Value NeighbourConverter::convertQuantize() {
  Type quantized = getQuantizedType(type);
  if (!quantized || !node.getInput().elementType.isF32())
    return {};
  return QuantizeOp::create(builder, builder.getTensorType(output, quantized),
                            builder.getValue(node.getInput()),
                            /*ties_to_even=*/true);
}

/// Returns the same codes with the element type `quantized`.
Value NeighbourConverter::reinterpret(Value codes, Type quantized) const {
  Type element = getElementTypeOrSelf(codes);
  Type result = builder.getTensorType(output, quantized);
  if (element == quantized)
    return codes;
  // No cast is needed where nothing depends on the plain type yet.
  if (isa<IntegerType>(element) &&
      (isa<BlockArgument>(codes) || codes.getDefiningOp<OpaqueOp>()) &&
      llvm::all_of(codes.getUsers(), llvm::IsaPred<OpaqueOp>)) {
    codes.setType(result);
    return codes;
  }
  Type storage = getStorageType(result);
  if (element.isUnsignedInteger())
    codes = tensor::BitcastOp::create(builder, storage, codes);
  else if (!isa<IntegerType>(element))
    codes = quant::StorageCastOp::create(builder, storage, codes);
  return quant::StorageCastOp::create(builder, result, codes);
}

Value NeighbourConverter::convertDequantize() {
  Type quantized = getQuantizedType(node.getInput().elementType);
  if (!quantized || !type.isF32())
    return {};
  return DequantizeOp::create(
      builder, builder.getTensorType(output, type),
      reinterpret(builder.getValue(node.getInput()), quantized));
}

Value onnx_import::convertNeighbour(Importer &importer, const Node &node) {
  using Self = NeighbourConverter;
  auto convert =
      llvm::StringSwitch<Value (Self::*)()>(node.kind)
          .Case("Abs", &Self::convertUnary<math::AbsFOp>)
          .Case("Neg", &Self::convertUnary<arith::NegFOp>)
          .Case("Sqrt", &Self::convertUnary<math::SqrtOp>)
          .Case("Tanh", &Self::convertUnary<math::TanhOp>)
          .Cases({"Add", "Sum"}, &Self::convertBinary<arith::AddFOp>)
          .Case("Sub", &Self::convertBinary<arith::SubFOp>)
          .Case("Mul", &Self::convertBinary<arith::MulFOp>)
          .Case("Div", &Self::convertBinary<arith::DivFOp>)
          .Case("Pow", &Self::convertBinary<math::PowFOp>)
          .Case("Max", &Self::convertExtremum<true>)
          .Case("Min", &Self::convertExtremum<false>)
          .Case("Sign", &Self::convertSign)
          .Case("Relu", &Self::convertRelu)
          .Case("Clip", &Self::convertClip)
          .Cases({"Cast", "CastLike"}, &Self::convertCast)
          .Case("Dropout", &Self::convertDropout)
          .Cases({"Flatten", "Identity", "Reshape", "Squeeze", "Unsqueeze"},
                 &Self::convertReshape)
          .Case("Transpose", &Self::convertTranspose)
          .Case("Pad", &Self::convertPad)
          .Case("QuantizeLinear", &Self::convertQuantize)
          .Case("DequantizeLinear", &Self::convertDequantize)
          .Default(nullptr);
  const Tensor &input = node.getInput(), &output = node.getOutput();
  if (!convert || !input.shape || !input.elementType || !output.shape ||
      !output.elementType || !isPoolableElement(output.elementType))
    return {};
  return (Self(importer, node).*convert)();
}
