//===- Sinks.cpp - Rules that move elementwise ops behind a pool ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Cost.h"
#include "Elementwise.h"
#include "Rules.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace mlir::pool;
using namespace mlir::pool::detail;

static bool isFiniteConstant(Value value) {
  return std::isfinite(getConstant(value).value_or(NAN));
}

static bool canSinkRoot(RuleRewriter &rewriter, Value pool, Value radicand) {
  Bounds bounds = getBounds(radicand);
  return rewriter.require(bounds.range.lower >= 0,
                          "the root's argument may be negative") &&
         (!bounds.mayBeNan || !getPool(pool).getIgnoreNan() ||
          rewriter.allows(Inexactness::FastMath,
                          "a window of nothing but NaN may give NaN instead "
                          "of an infinity"));
}

/// The error of a sum scales with its terms, which an offset may have shrunk.
static bool allowsCancelling(RuleRewriter &rewriter, Value) {
  return rewriter.allows(Inexactness::FastMath,
                         "the offset may cancel most of the sum's digits");
}

/// Pools `input`, and applies to that the op that made `elementwise` of it.
static Value sink(RuleRewriter &rewriter, Value pool, Value elementwise,
                  Value input) {
  Operation *op = elementwise.getDefiningOp();
  auto type = cast<RankedTensorType>(pool.getType());
  Value pooled = PoolBuilder(pool).on(input).create(
      rewriter, op->getLoc(), type.clone(getElementTypeOrSelf(input)));
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return operand == input ? pooled
                            : createSplat(rewriter, pool.getLoc(), pooled,
                                          *getConstant(operand));
  });

  OperationState state(pool.getLoc(), op->getName(), operands, type);
  state.propertiesAttr = op->getPropertiesAsAttribute();
  Value result = rewriter.create(state)->getResult(0);
  inheritAttributes(result, pool);
  return result;
}

static float getScale(Value codes) {
  return cast<quant::UniformQuantizedType>(getElementTypeOrSelf(codes))
      .getScale();
}

/// Returns whether quantizing to `after` undoes dequantizing `before`.
static bool restoresCodes(RuleRewriter &rewriter, Value after, Value before) {
  Type type = getElementTypeOrSelf(before);
  CodeRange codes = getCodeRange(type);
  return rewriter.require(type == getElementTypeOrSelf(after),
                          "the two sides are quantized differently") &&
         rewriter.require(
             std::isfinite(getScale(before) * (codes.highest - codes.lowest)),
             "the scale overflows f32");
}

static bool canPoolCodes(RuleRewriter &rewriter, Value codes, Value pool) {
  if (!isExtremum(getPool(pool)))
    return rewriter.allowsRounding(codes);
  // A clamp on codes rounds its bounds away from zero.
  auto isTie = [&](float bound) {
    return std::abs(std::fmod(bound / getScale(codes), 1)) == 0.5;
  };
  Interval clamp = Interval::of(getPool(pool).getClampAttr());
  return !codes.getDefiningOp<QuantizeOp>().getTiesToEven() ||
         (!isTie(clamp.lower) && !isTie(clamp.upper)) ||
         rewriter.allowsRounding(codes);
}

namespace {
#include "Sinks.inc"
} // namespace

void pool::detail::populateSinkRules(RewritePatternSet &patterns) {
  populateWithGenerated(patterns);
}
