//===- Sequences.cpp - Short sequences of TFLite operators ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Sequences.h"
#include "RawTable.h"
#include "Schema_generated.h"

#include "PoolDialect/IR/ElementTypes.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <cmath>

using namespace mlir;
using namespace mlir::pool;
using namespace mlir::pool::tflite;
using flatbuffers::FlatBufferBuilder;

static View addList(GraphBuilder &graph, View like, ArrayRef<int64_t> values) {
  return graph.addIntegers(like.type.getContext(), values, values.size());
}

template <typename Fn>
static RawTable makeOptions(GraphBuilder &graph, opcode::Code code, Fn create) {
  FlatBufferBuilder builder(64);
  return finishTable(builder, create(builder).o, getOptionsTag(code),
                     graph.getSaver());
}

static RawTable makeByteOptions(GraphBuilder &graph, opcode::Code code,
                                int8_t value) {
  return makeOptions(graph, code, [&](FlatBufferBuilder &builder) {
    return wire::CreateByteOptions(builder, value);
  });
}

/// RESHAPE can work out one size by itself.
static bool canSpell(ArrayRef<int64_t> shape) {
  return llvm::count(shape, ShapedType::kDynamic) <= 1;
}

static View emitReshape(GraphBuilder &graph, View input,
                        ArrayRef<int64_t> shape) {
  SmallVector<int64_t> sizes(shape);
  llvm::replace(sizes, ShapedType::kDynamic, int64_t(-1));
  return graph.emit(opcode::Reshape, {input, addList(graph, input, sizes)},
                    input.type.clone(shape));
}

View tflite::copy(GraphBuilder &graph, View input) {
  if (!input.type.hasRank())
    return graph.refuse(input.type, "it needs a copy of an unranked tensor");
  if (canSpell(input.getShape()))
    return emitReshape(graph, input, input.getShape());
  auto order = llvm::to_vector(llvm::seq(input.type.getRank()));
  return graph.emit(opcode::Transpose, {input, addList(graph, input, order)},
                    input.type);
}

View tflite::reshape(GraphBuilder &graph, View input, ArrayRef<int64_t> shape) {
  if (input.getShape() == shape || input.isSplat)
    return input.as(input.type.clone(shape));
  input = graph.resolve(input);
  if (canSpell(shape))
    return emitReshape(graph, input, shape);

  auto isNotOne = [](int64_t size) { return size != 1; };
  auto sizes = llvm::filter_to_vector(input.getShape(), isNotOne);
  if (sizes != llvm::filter_to_vector(shape, isNotOne))
    return graph.refuse(input.type.clone(shape),
                        "RESHAPE cannot work out more than one dynamic size");
  std::vector<int32_t> ones;
  for (auto [axis, size] : llvm::enumerate(input.getShape()))
    if (size == 1)
      ones.push_back(axis);
  if (!ones.empty())
    input =
        graph.emit(opcode::Squeeze, input, input.type.clone(sizes),
                   makeOptions(graph, opcode::Squeeze, [&](auto &builder) {
                     return wire::CreateSqueezeOptionsDirect(builder, &ones);
                   }));
  for (auto [axis, size] : llvm::enumerate(shape)) {
    if (size != 1)
      continue;
    sizes.insert(sizes.begin() + axis, 1);
    input = graph.emit(opcode::ExpandDims, {input, addList(graph, input, axis)},
                       input.type.clone(sizes));
  }
  return input;
}

View tflite::transpose(GraphBuilder &graph, View input,
                       ArrayRef<int64_t> order) {
  return graph.emit(
      opcode::Transpose, {graph.resolve(input), addList(graph, input, order)},
      input.type.clone(applyPermutation(input.getShape(), order)));
}

View tflite::pad(GraphBuilder &graph, View input, ArrayRef<int64_t> amounts,
                 double fill, bool preferV2) {
  SmallVector<int64_t> shape(input.getShape());
  View list = graph.addIntegers(input.type.getContext(), amounts,
                                {input.type.getRank(), 2});
  if (!llvm::all_of(amounts, [](int64_t n) { return llvm::isUInt<31>(n); }))
    return graph.refuse(input.type, "it pads by a negative or huge amount");
  for (auto [axis, size] : llvm::enumerate(shape))
    if (ShapedType::isStatic(size))
      size = llvm::SaturatingAdd<uint64_t>(size, amounts[2 * axis] +
                                                     amounts[2 * axis + 1]) &
             INT64_MAX;
  input = graph.resolve(input);
  bool isZero = fill == getZeroCode(input.getElement()) &&
                (fill != 0 || !std::signbit(fill));
  if (isZero && !preferV2)
    return graph.emit(opcode::Pad, {input, list}, input.type.clone(shape));
  return graph.emit(opcode::PadV2,
                    {input, list, graph.addSplat(input.type, fill)},
                    input.type.clone(shape));
}

View tflite::slice(GraphBuilder &graph, View input,
                   ArrayRef<Stretch> stretches) {
  SmallVector<int64_t> begin, end, strides, shape;
  int32_t toTheEnd = 0;
  bool isWhole = true;
  for (auto [axis, part] : llvm::enumerate(stretches)) {
    int64_t size = input.getShape()[axis];
    bool isOpen = ShapedType::isDynamic(part.count);
    bool isAll = part.start == 0 && part.stride == 1 &&
                 (isOpen ? part.margin == 0 : part.count == size);
    isWhole &= isAll;
    begin.push_back(part.start);
    strides.push_back(part.stride);
    end.push_back(
        isOpen ? -part.margin
               : std::max(part.start,
                          part.start + 1 + (part.count - 1) * part.stride));
    shape.push_back(isAll ? size : part.count);
    if (isOpen && part.margin == 0)
      toTheEnd |= 1u << (axis % 32);
  }
  if (isWhole)
    return input;
  if (shape.size() > 5)
    return graph.refuse(input.type.clone(shape),
                        "STRIDED_SLICE takes at most 5 axes");
  return graph.emit(
      opcode::StridedSlice,
      {graph.resolve(input), addList(graph, input, begin),
       addList(graph, input, end), addList(graph, input, strides)},
      input.type.clone(shape),
      makeOptions(graph, opcode::StridedSlice, [&](auto &builder) {
        return wire::CreateSliceOptions(builder, 0, toTheEnd);
      }));
}

View tflite::concatenate(GraphBuilder &graph, ArrayRef<View> inputs,
                         int64_t axis) {
  if (inputs.size() == 1)
    return inputs.front();
  SmallVector<int64_t> shape(inputs.front().getShape());
  SmallVector<View> parts;
  shape[axis] = 0;
  for (View input : inputs) {
    int64_t size = input.getShape()[axis];
    shape[axis] =
        size < 0 || shape[axis] < 0 ? ShapedType::kDynamic : shape[axis] + size;
    parts.push_back(graph.resolve(input));
  }
  return graph.emit(
      opcode::Concatenation, parts, parts.front().type.clone(shape),
      makeOptions(graph, opcode::Concatenation, [&](auto &builder) {
        return wire::CreateConcatOptions(builder, axis);
      }));
}

View tflite::apply(GraphBuilder &graph, opcode::Code code,
                   ArrayRef<View> operands) {
  SmallVector<View> inputs(operands);
  bool isAllSplat =
      llvm::all_of(inputs, [](const View &input) { return input.isSplat; });
  for (View &input : inputs)
    if (!input.isSplat || isAllSplat || graph.unwrap(input).type != input.type)
      input = graph.resolve(input);
  if (code != opcode::Mul)
    return graph.emit(code, inputs, inputs.front().type);
  return graph.emitFusable(
      code, inputs, inputs.front().type, [&graph](int8_t activation) {
        return makeByteOptions(graph, opcode::Mul, activation);
      });
}

View tflite::apply(GraphBuilder &graph, opcode::Code code, View input,
                   double constant) {
  return apply(graph, code, {input, graph.addSplat(input.type, constant)});
}

View tflite::convert(GraphBuilder &graph, opcode::Code code, View input,
                     Type element) {
  if (input.getElement() == element)
    return input;
  return graph.emit(code, graph.resolve(input),
                    input.type.cloneWith(std::nullopt, element));
}

View tflite::reduce(GraphBuilder &graph, opcode::Code code, View input,
                    ArrayRef<int64_t> axes, bool keepDims, TensorType result) {
  return graph.emit(code, {graph.resolve(input), addList(graph, input, axes)},
                    result, makeByteOptions(graph, code, keepDims));
}

/// Returns the value or code of `element` that a clamp takes `real` for.
static double roundBound(Type element, double real) {
  return isa<FloatType>(element)
             ? FloatAttr::get(element, real).getValueAsDouble()
             : getNearestCode(element, real);
}

/// Returns `element` with the range of codes that its storage allows, which is
/// the only one that TFLite knows.
static Type widenRange(Type element) {
  auto quantized = dyn_cast<quant::UniformQuantizedType>(element);
  if (!quantized)
    return element;
  bool isSigned = quantized.isSigned();
  unsigned width = quantized.getStorageTypeIntegralWidth();
  return quant::UniformQuantizedType::get(
      quantized.getFlags(), quantized.getStorageType(),
      quantized.getExpressedType(), quantized.getScale(),
      quantized.getZeroPoint(),
      quant::QuantizedType::getDefaultMinimumForInteger(isSigned, width),
      quant::QuantizedType::getDefaultMaximumForInteger(isSigned, width));
}

View tflite::clamp(GraphBuilder &graph, View input, double lower, double upper,
                   bool mayFuse, int32_t preferred) {
  Type element = input.getElement(), wide = widenRange(element);
  double low = roundBound(element, lower), high = roundBound(element, upper);
  bool raises = low > roundBound(wide, -INFINITY);
  bool lowers = high < roundBound(wide, INFINITY);

  // Among the activations that do the same, the closer spelling wins.
  const Activation *best = nullptr;
  int bestScore = raises || lowers ? 0 : 1;
  for (const Activation &activation : kActivations) {
    int score = activation.code == preferred                             ? 3
                : activation.lower == lower && activation.upper == upper ? 2
                                                                         : 1;
    if (score > bestScore && !isa<IntegerType>(element) &&
        roundBound(wide, activation.lower) == low &&
        roundBound(wide, activation.upper) == high)
      std::tie(best, bestScore) = std::pair(&activation, score);
  }
  if (best && best->fused && mayFuse && best->code != preferred &&
      graph.fuse(input, best->fused))
    return input;
  // On their own the activations take few kinds of 16-bit tensor.
  if (best &&
      (best->code == preferred || !getStorageType(element).isInteger(16)))
    return apply(graph, best->code, input);

  // With the bound first, the reference kernels let NaN through.
  if (raises)
    input =
        apply(graph, opcode::Maximum, {graph.addSplat(input.type, low), input});
  if (lowers)
    input = apply(graph, opcode::Minimum,
                  {graph.addSplat(input.type, high), input});
  return input;
}
