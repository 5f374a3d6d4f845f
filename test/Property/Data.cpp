//===- Data.cpp - Random tensors with awkward values ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Cases.h"
#include "PoolDialect/IR/ElementTypes.h"

#include <cmath>

using namespace mlir;
using namespace mlir::pool;
using namespace mlir::pool::test;

static void spoilFloats(Dice &dice, HostTensor &tensor) {
  enum Style { Plain, Negative, Positive, Special, Huge, Ties };
  Style style =
      dice.pick({Plain, Negative, Positive, Special, Special, Huge, Ties});
  // Some tensors have so few odd values that large windows can miss them.
  int64_t count = tensor.getNumElements();
  int64_t rarity = dice.pick<int64_t>({1, 3, 30, count / 2 + 1});
  double special = dice.pick<double>({NAN, INFINITY, -INFINITY, 0});
  double huge = tensor.getType().getElementType().isF16() ? 6e4 : 1e30;
  auto spoil = [&](double value) -> double {
    bool isOdd = dice.between(1, rarity) == 1;
    switch (style) {
    case Plain:
      return value;
    case Negative:
      return -1 - std::abs(value);
    case Positive:
      return std::abs(value);
    case Special:
      if (isOdd && special == 0)
        return dice.pick<double>({NAN, -NAN, INFINITY, -INFINITY});
      return isOdd ? special : value;
    case Huge:
      return isOdd ? std::copysign(huge, value) : 1;
    case Ties:
      return dice.pick({-1.0, -0.0, 0.0, 0.5});
    }
  };
  for (int64_t offset = 0; offset < count; ++offset)
    tensor.setFloat(offset, spoil(tensor.getFloat(offset)));
}

static void spoilCodes(Dice &dice, HostTensor &tensor) {
  Type element = tensor.getType().getElementType();
  CodeRange range = getCodeRange(element);
  if (dice.percent(45))
    return;
  // Codes near one or two of these, so that sums are extreme or end in ties.
  auto drawCentre = [&] {
    return dice.pick<int64_t>(
        {range.lowest, range.highest, 0, getZeroCode(element)});
  };
  int64_t first = drawCentre(),
          second = dice.percent(50) ? first : drawCentre();
  int64_t spread = dice.pick({0, 1, 3});
  for (int64_t offset : llvm::seq(tensor.getNumElements())) {
    int64_t code = dice.pick({first, second});
    code += dice.between(-spread, spread);
    tensor.setInteger(offset, std::clamp(code, range.lowest, range.highest));
  }
}

/// Indices for unpooling: repeated, negative and far out of range too.
static void spoilIndices(Dice &dice, HostTensor &tensor) {
  int64_t highest = dice.pick({4, 40, 400});
  for (int64_t offset : llvm::seq(tensor.getNumElements()))
    tensor.setInteger(
        offset, dice.percent(90)
                    ? dice.between(-2, highest)
                    : dice.pick<int64_t>({INT64_MIN, INT64_MAX, INT32_MIN,
                                          int64_t(1) << 32, int64_t(1) << 62}));
}

HostTensor pool::test::drawTensor(Dice &dice, RankedTensorType type) {
  HostTensor tensor = HostTensor::getRandom(type, dice.bits());
  if (tensor.isFloat())
    spoilFloats(dice, tensor);
  else if (type.getElementType().isInteger(64))
    spoilIndices(dice, tensor);
  else
    spoilCodes(dice, tensor);
  return tensor;
}
