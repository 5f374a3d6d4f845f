//===- ImportOperators.cpp - Operators that become ops --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "OperatorConverter.h"
#include "Schema_generated.h"
#include "Types.h"

#include "PoolDialect/IR/PoolOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tensor/Utils/Utils.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/Support/Endian.h"

using namespace mlir;
using namespace mlir::pool;
using namespace mlir::pool::tflite;
using namespace llvm::support::endian;

bool OperatorConverter::checkTensors(size_t numInputs) {
  if (op.inputs.size() != numInputs || op.outputs.size() != 1 ||
      llvm::is_contained(op.inputs, -1) || op.outputs[0] < 0) {
    decline("it should have {0} input(s) and one output", numInputs);
    return false;
  }
  if (op.options2 || !op.customOptions.empty() || op.customOptionsFormat ||
      !op.intermediates.empty() || !op.mutatedInputs.empty()) {
    decline("it has fields that such an operator does not use");
    return false;
  }
  for (int32_t tensor : llvm::concat<const int32_t>(op.inputs, op.outputs)) {
    if (!isPlain(getTensor(tensor), importer.getType(tensor))) {
      decline("tensor '{0}' is not a dense value with at most one valid scale",
              getTensor(tensor).name);
      return false;
    }
  }
  loc = importer.getLoc(op.outputs[0]);
  inputType = importer.getType(op.inputs[0]);
  inputElement = inputType.getElementType();
  outputElement = importer.getType(op.outputs[0]).getElementType();
  origin.code = op.code;
  origin.version = op.version;
  origin.type = getTensor(op.outputs[0]).type;
  origin.optionsTag = op.options ? op.options->tag : 0;
  origin.debugIndex = op.debugIndex;
  return true;
}

bool OperatorConverter::hasNoOptions() const {
  return !op.options ||
         countFields(op.options->bytes.data() + op.options->root) == 0;
}

std::optional<int8_t> OperatorConverter::getByteOption() const {
  if (hasNoOptions())
    return 0;
  auto *options = getOptions<wire::ByteOptions>(1);
  return options ? std::optional(options->value()) : std::nullopt;
}

void OperatorConverter::absorb(int32_t position) {
  origin.inputs.push_back({position, getTensor(op.inputs[position])});
}

std::optional<SmallVector<int64_t>>
OperatorConverter::absorbIntegers(int32_t position) {
  const Tensor &tensor = getTensor(op.inputs[position]);
  TensorType type = importer.getType(tensor.index);
  bool isEmpty = type.hasStaticShape() && type.getNumElements() == 0 &&
                 !importer.getProducer(tensor.index);
  if (!isEmpty && importer.getConstantData(tensor.index).empty())
    return std::nullopt;
  std::optional<SmallVector<int64_t>> values = getIntegers(tensor);
  if (values)
    absorb(position);
  return values;
}

/// Takes an f32 constant with one value that does not broadcast `other`.
std::optional<float> OperatorConverter::absorbSplat(int32_t position,
                                                    TensorType other) {
  int32_t index = op.inputs[position];
  TensorType type = importer.getType(index);
  if (!type.hasStaticShape() || !type.getElementType().isF32() ||
      !other.hasRank() || type.getRank() > other.getRank() ||
      (type.getNumElements() != 1 && type != other))
    return std::nullopt;
  StringRef data = importer.getConstantData(index);
  if (!data.empty() && importer.isSplat(data)) {
    absorb(position);
    return llvm::bit_cast<float>(read32le(data.data()));
  }

  // A model with f16 weights widens its scalars too.
  const Operator *producer = importer.getProducer(index);
  if (!producer || producer->code != opcode::Dequantize ||
      producer->inputs.size() != 1 || producer->inputs[0] < 0 ||
      getTensor(producer->inputs[0]).type != Float16)
    return std::nullopt;
  data = importer.getConstantData(producer->inputs[0]);
  if (data.size() != 2 || type.getNumElements() != 1)
    return std::nullopt;
  float value = APFloat(APFloat::IEEEhalf(), APInt(16, read16le(data.data())))
                    .convertToFloat();
  absorb(position);
  origin.inputs.back().tensor.data =
      b.getStringAttr(StringRef(reinterpret_cast<char *>(&value), sizeof value))
          .getValue();
  return value;
}

Value OperatorConverter::buildSplat(TypedAttr element, Value like) {
  auto type = cast<RankedTensorType>(like.getType());
  if (type.hasStaticShape())
    return arith::ConstantOp::create(b, loc,
                                     DenseElementsAttr::get(type, element));
  Value scalar = arith::ConstantOp::create(b, loc, element);
  return tensor::SplatOp::create(b, loc, scalar, type,
                                 tensor::createDynamicDimValues(b, loc, like));
}

/// A quantized tensor is clamped as its codes.
Value OperatorConverter::buildClamp(Value input, const Activation &activation) {
  Type type = input.getType(), element = getElementTypeOrSelf(type);
  Type storage = getStorageType(element);
  bool isFloat = isa<FloatType>(element);
  if (!isFloat)
    input = quant::StorageCastOp::create(b, loc, getStorageType(type), input);
  auto apply = [&](double bound, StringRef real, StringRef signedCodes,
                   StringRef unsignedCodes) {
    TypedAttr attr =
        isFloat
            ? TypedAttr(b.getFloatAttr(element, bound))
            : b.getIntegerAttr(storage, APInt(storage.getIntOrFloatBitWidth(),
                                              getNearestCode(element, bound),
                                              !hasUnsignedStorage(element)));
    StringRef name = isFloat                       ? real
                     : hasUnsignedStorage(element) ? unsignedCodes
                                                   : signedCodes;
    input = b.create(loc, b.getStringAttr(name),
                     {input, buildSplat(attr, input)}, input.getType())
                ->getResult(0);
  };
  apply(activation.lower, arith::MaximumFOp::getOperationName(),
        arith::MaxSIOp::getOperationName(), arith::MaxUIOp::getOperationName());
  if (activation.upper != INFINITY)
    apply(activation.upper, arith::MinimumFOp::getOperationName(),
          arith::MinSIOp::getOperationName(),
          arith::MinUIOp::getOperationName());
  if (!chief)
    chief = input.getDefiningOp();
  return isFloat ? input : quant::StorageCastOp::create(b, loc, type, input);
}

template <typename OpTy>
Value OperatorConverter::convertUnary() {
  if (!hasNoOptions() || !inputType.hasRank() || !inputElement.isF32() ||
      !outputElement.isF32())
    return nullptr;
  if constexpr (std::is_same_v<OpTy, arith::MulFOp>)
    return OpTy::create(b, loc, getInput(), getInput());
  else
    return OpTy::create(b, loc, getInput());
}

/// Upstream ops do not broadcast, and dynamic sizes may do so at run time.
template <typename OpTy>
Value OperatorConverter::convertBinary() {
  TensorType types[] = {inputType, importer.getType(op.inputs[1])};
  std::optional<int8_t> fused = getByteOption();
  if (!fused || (*fused != 0 && (op.code != opcode::Mul || !findFused(*fused))))
    return nullptr;
  if (!outputElement.isF32() || llvm::any_of(types, [](TensorType type) {
        return !type.hasRank() || !type.getElementType().isF32();
      }))
    return nullptr;

  Value operands[2];
  for (int side : {1, 0}) {
    std::optional<float> splat = absorbSplat(side, types[1 - side]);
    if (!splat)
      continue;
    operands[1 - side] = importer.getValue(op.inputs[1 - side]);
    operands[side] = buildSplat(b.getF32FloatAttr(*splat), operands[1 - side]);
    break;
  }
  if (!operands[0]) {
    if (op.inputs[0] != op.inputs[1] &&
        (types[0] != types[1] || !types[0].hasStaticShape()))
      return nullptr;
    for (int side : {0, 1})
      operands[side] = importer.getValue(op.inputs[side]);
  }
  Value result = OpTy::create(b, loc, operands[0], operands[1]);
  chief = result.getDefiningOp();
  return *fused ? buildClamp(result, *findFused(*fused)) : result;
}

/// With different scales on its two sides it would also rescale.
Value OperatorConverter::convertActivation() {
  if (!hasNoOptions() || !inputType.hasRank() ||
      inputElement != outputElement ||
      (!inputElement.isF32() && !isPoolableQuantized(inputElement)))
    return nullptr;
  return buildClamp(getInput(),
                    *llvm::find_if(kActivations, [&](const Activation &entry) {
                      return entry.code == op.code;
                    }));
}

Value OperatorConverter::convertPad() {
  if (!hasNoOptions() || !inputType.hasRank() || inputType.getRank() == 0 ||
      inputElement != outputElement || !isPoolableElement(inputElement) ||
      inputElement.isUnsignedInteger())
    return nullptr;
  std::optional<SmallVector<int64_t>> amounts = absorbIntegers(1);
  if (!amounts || amounts->size() != 2 * inputType.getShape().size())
    return nullptr;
  SmallVector<OpFoldResult> low, high;
  int64_t numElements = 1;
  for (auto [axis, size] : llvm::enumerate(inputType.getShape())) {
    int64_t before = (*amounts)[2 * axis], after = (*amounts)[2 * axis + 1];
    if (!llvm::isUInt<31>(before) || !llvm::isUInt<31>(after))
      return nullptr;
    int64_t padded = std::max<int64_t>(size, 1) + before + after;
    if (padded > INT32_MAX || padded > kMaxElements / numElements)
      return nullptr;
    numElements *= padded;
    low.push_back(b.getIndexAttr(before));
    high.push_back(b.getIndexAttr(after));
  }

  Type storage = getStorageType(inputElement);
  int64_t zero = getZeroCode(inputElement);
  StringRef data(reinterpret_cast<char *>(&zero),
                 storage.getIntOrFloatBitWidth() / 8);
  if (op.code == opcode::PadV2) {
    StringRef given = importer.getConstantData(op.inputs[2]);
    if (importer.getType(op.inputs[2]).getElementType() != inputElement ||
        given.size() != data.size())
      return nullptr;
    data = given;
    absorb(2);
  }
  Value input = getInput();
  Value fill = arith::ConstantOp::create(
      b, loc,
      DenseElementsAttr::getFromRawBuffer(RankedTensorType::get({}, storage),
                                          {data.data(), data.size()})
          .getSplatValue<TypedAttr>());
  if (storage != inputElement)
    fill = quant::StorageCastOp::create(b, loc, inputElement, fill);
  return tensor::PadOp::create(b, loc, Type(), input, low, high, fill);
}

Value OperatorConverter::convertTranspose() {
  if (!hasNoOptions() || !inputType.hasRank() || inputType.getRank() == 0 ||
      inputElement != outputElement || !isPoolableElement(inputElement))
    return nullptr;
  std::optional<SmallVector<int64_t>> order = absorbIntegers(1);
  if (!order || order->size() != inputType.getShape().size() ||
      !llvm::equal(normalizeAxes(*order, inputType.getRank()),
                   llvm::seq(inputType.getRank())) ||
      *llvm::min_element(*order) < 0)
    return nullptr;
  b.getContext()->loadDialect<linalg::LinalgDialect>();
  Value input = getInput();
  Value init = tensor::EmptyOp::create(
      b, loc, applyPermutation(tensor::getMixedSizes(b, loc, input), *order),
      inputElement);
  return linalg::TransposeOp::create(b, loc, input, init, *order)->getResult(0);
}

Value OperatorConverter::convertQuantization() {
  bool isQuantize = op.code == opcode::Quantize;
  if (!hasNoOptions() || !inputType.hasRank() ||
      !(isQuantize ? inputElement : outputElement).isF32() ||
      !isPoolableQuantized(isQuantize ? outputElement : inputElement))
    return nullptr;
  Type type = inputType.clone(outputElement);
  if (isQuantize)
    return QuantizeOp::create(b, loc, type, getInput(), /*ties_to_even=*/false);
  return DequantizeOp::create(b, loc, type, getInput());
}

Value OperatorConverter::convert() {
  auto with = [&](size_t numInputs, Value (OperatorConverter::*method)()) {
    return checkTensors(numInputs) ? (this->*method)() : nullptr;
  };
  switch (op.code) {
  case opcode::AveragePool:
  case opcode::L2Pool:
  case opcode::MaxPool:
    return with(1, &OperatorConverter::convertPool);
  case opcode::Mean:
  case opcode::ReduceMax:
    return with(2, &OperatorConverter::convertReduction);
  case opcode::Abs:
    return with(1, &OperatorConverter::convertUnary<math::AbsFOp>);
  case opcode::Sqrt:
    return with(1, &OperatorConverter::convertUnary<math::SqrtOp>);
  case opcode::Square:
    return with(1, &OperatorConverter::convertUnary<arith::MulFOp>);
  case opcode::Mul:
    return with(2, &OperatorConverter::convertBinary<arith::MulFOp>);
  case opcode::Pow:
    return with(2, &OperatorConverter::convertBinary<math::PowFOp>);
  case opcode::Relu:
  case opcode::Relu0To1:
  case opcode::Relu6:
  case opcode::ReluN1To1:
    return with(1, &OperatorConverter::convertActivation);
  case opcode::Pad:
    return with(2, &OperatorConverter::convertPad);
  case opcode::PadV2:
    return with(3, &OperatorConverter::convertPad);
  case opcode::Transpose:
    return with(2, &OperatorConverter::convertTranspose);
  case opcode::Dequantize:
  case opcode::Quantize:
    return with(1, &OperatorConverter::convertQuantization);
  default:
    return nullptr;
  }
}

/// Returns why `op` stays opaque, if it is a kind of pooling that always does.
static StringRef getStandingReason(const Operator &op) {
  if (op.code == opcode::Custom && op.customCode.contains_insensitive("pool"))
    return "it is a custom operator, whose meaning the format does not define";
  if (op.code == opcode::ReduceWindow ||
      op.code == opcode::StableHloReduceWindow)
    return "general reductions of windows are not imported";
  return "";
}

Conversion tflite::convertOperator(const Operator &op,
                                   SubgraphImporter &importer) {
  if (StringRef reason = getStandingReason(op); !reason.empty())
    return {nullptr, nullptr, {}, reason.str()};
  OperatorConverter converter(op, importer);
  Value result = converter.convert();
  bool isPooling = llvm::is_contained(
      {opcode::AveragePool, opcode::L2Pool, opcode::MaxPool, opcode::Mean},
      op.code);
  if (result && !converter.chief)
    converter.chief = result.getDefiningOp();
  return {result, converter.chief, std::move(converter.origin),
          isPooling ? converter.reason : ""};
}
