//===- Geometry.cpp - Window arithmetic along one axis --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PoolDialect/IR/Geometry.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace mlir::pool;

std::optional<AxisExtents<int64_t>> pool::resolveAxis(const WindowAxis &axis,
                                                      int64_t input) {
  // Every position of every window lies below this sum, so that nothing which
  // follows can overflow.
  std::optional<int64_t> bound = input;
  for (int64_t term :
       {axis.padBefore, axis.padAfter, axis.getSpan(), axis.stride})
    if (!(bound = llvm::checkedAdd(*bound, term)))
      return std::nullopt;

  if (axis.isSame()) {
    int64_t output = llvm::divideCeilSigned(input, axis.stride);
    int64_t total = std::max<int64_t>(
        (output - 1) * axis.stride + axis.getSpan() - input, 0);
    int64_t before =
        axis.padding == Padding::SameUpper ? total / 2 : total - total / 2;
    return {{output, before, total - before}};
  }

  int64_t slack = input + axis.padBefore + axis.padAfter - axis.getSpan();
  int64_t last = axis.ceilMode ? llvm::divideCeilSigned(slack, axis.stride)
                               : llvm::divideFloorSigned(slack, axis.stride);
  if (axis.ceilMode && last * axis.stride >= input + axis.padBefore)
    --last;
  return {{std::max<int64_t>(last + 1, 0), axis.padBefore, axis.padAfter}};
}

AxisExtents<OpFoldResult> pool::resolveAxis(OpBuilder &builder, Location loc,
                                            const WindowAxis &axis,
                                            OpFoldResult input) {
  if (std::optional<int64_t> size = getConstantIntValue(input))
    if (auto extents = resolveAxis(axis, *size))
      return {builder.getIndexAttr(extents->output),
              builder.getIndexAttr(extents->padBefore),
              builder.getIndexAttr(extents->padAfter)};

  auto constant = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(builder, loc, value);
  };
  auto add = [&](Value lhs, int64_t rhs) {
    return builder.createOrFold<arith::AddIOp>(loc, lhs, constant(rhs));
  };
  auto subtract = [&](Value lhs, Value rhs) {
    return builder.createOrFold<arith::SubIOp>(loc, lhs, rhs);
  };
  auto atLeastZero = [&](Value value) {
    return builder.createOrFold<arith::MaxSIOp>(loc, value, constant(0));
  };
  auto divide = [&](Value lhs, int64_t rhs) {
    return builder.createOrFold<arith::DivUIOp>(loc, lhs, constant(rhs));
  };
  auto lastStart = [&](Value output) {
    return builder.createOrFold<arith::MulIOp>(loc, add(output, -1),
                                               constant(axis.stride));
  };
  Value size = getValueOrCreateConstantIndexOp(builder, loc, input);

  if (axis.isSame()) {
    Value output = divide(add(size, axis.stride - 1), axis.stride);
    // At stride 1 the padding does not depend on the input.
    Value total = axis.stride == 1
                      ? constant(axis.getSpan() - 1)
                      : atLeastZero(subtract(
                            add(lastStart(output), axis.getSpan()), size));
    Value before = divide(add(total, axis.padding == Padding::SameLower), 2);
    return {output, getAsOpFoldResult(before),
            getAsOpFoldResult(subtract(total, before))};
  }

  int64_t rounding = axis.ceilMode ? axis.stride - 1 : 0;
  Value output = divide(
      atLeastZero(add(size, axis.padBefore + axis.padAfter - axis.getSpan() +
                                axis.stride + rounding)),
      axis.stride);
  if (axis.ceilMode) {
    Value startsBeyond =
        arith::CmpIOp::create(builder, loc, arith::CmpIPredicate::sge,
                              lastStart(output), add(size, axis.padBefore));
    output = arith::SelectOp::create(builder, loc, startsBeyond,
                                     add(output, -1), output);
  }
  return {output, builder.getIndexAttr(axis.padBefore),
          builder.getIndexAttr(axis.padAfter)};
}

SmallVector<int64_t> pool::getSpatialAxes(int64_t rank, bool channelsFirst) {
  int64_t first = channelsFirst ? 2 : 1;
  return llvm::to_vector(
      llvm::seq(first, first + std::max<int64_t>(rank - 2, 0)));
}
