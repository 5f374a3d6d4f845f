//===- LinalgToPool.cpp - Raises linalg's pools ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "LinalgPool.h"
#include "PoolDialect/Conversion/Passes.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

namespace mlir::pool {
#define GEN_PASS_DEF_CONVERTLINALGTOPOOLPASS
#include "PoolDialect/Conversion/Passes.h.inc"
} // namespace mlir::pool

using namespace mlir;
using namespace mlir::pool;
using namespace mlir::pool::raising;

namespace {
/// Builds the pool ops for one linalg pool.
class PoolBuilder {
public:
  PoolBuilder(const LinalgPool &pool, Operation *replaced)
      : pool(pool), sliding(pool.sliding),
        builder(replaced->getLoc(), replaced), shape(*sliding.inferShape()) {}

  /// Returns null, having built nothing, if no pool ops have the same meaning.
  Value buildReduction();
  Value buildAverage(const LinalgAverage &average);

private:
  Value convertInput();
  Value cutTo(Value value, Type type);
  Value combineWithInit(Value pooled);
  Value buildExtremum();
  Value buildWrappingSum();
  Value buildSum(Value source) {
    return sliding.build<SumOp>(builder, source, shape, ClampAttr());
  }

  const LinalgPool &pool;
  const Sliding &sliding;
  ImplicitLocOpBuilder builder;
  /// The shape of all windows that fit the input.
  SmallVector<int64_t> shape;
};
} // namespace

Value PoolBuilder::convertInput() {
  if (!pool.conversion)
    return sliding.input;
  Operation *converted = builder.clone(*pool.conversion);
  converted->setOperand(0, sliding.input);
  converted->getResult(0).setType(
      sliding.input.getType().clone(pool.getType().getElementType()));
  return converted->getResult(0);
}

/// A linalg op computes as many windows as its `outs` have room for, which may
/// be fewer than fit the input.
Value PoolBuilder::cutTo(Value value, Type type) {
  RankedTensorType wanted = pool.getType().clone(getElementTypeOrSelf(value));
  bool isWhole = llvm::all_of(sliding.getPooledAxes(), [&](int64_t axis) {
    return ShapedType::isStatic(shape[axis]) &&
           shape[axis] == wanted.getDimSize(axis);
  });
  if (!isWhole) {
    SmallVector<OpFoldResult> zeros(shape.size(), builder.getIndexAttr(0));
    SmallVector<OpFoldResult> ones(shape.size(), builder.getIndexAttr(1));
    value = tensor::ExtractSliceOp::create(
        builder, value, zeros,
        tensor::getMixedSizes(builder, builder.getLoc(), pool.init), ones);
  }
  if (value.getType() == type)
    return value;
  return tensor::CastOp::create(builder, type, value);
}

Value PoolBuilder::combineWithInit(Value pooled) {
  return builder
      .create(builder.getLoc(), pool.combine->getName().getIdentifier(),
              {pool.init, pooled}, pool.getType())
      ->getResult(0);
}

Value PoolBuilder::buildExtremum() {
  // Flipping the sign bit maps the unsigned order onto the signed one.
  int64_t bias = pool.isUnsigned()
                     ? getCodeRange(pool.getType().getElementType()).lowest
                     : 0;
  auto flip = [&](Value value) {
    return bias ? buildWithConstant<arith::XOrIOp>(builder, value, bias)
                : value;
  };

  // Starting from a constant is clamping to it.
  bool isNeutral = pool.start == pool.getIdentity();
  ClampAttr clamp;
  if (!isNeutral && std::isfinite(pool.start))
    clamp = pool.isMax()
                ? builder.getAttr<ClampAttr>(pool.start + bias, HUGE_VAL)
                : builder.getAttr<ClampAttr>(-HUGE_VAL, pool.start + bias);

  Value value = flip(convertInput());
  value = pool.isMax() ? sliding.build<MaxOp>(builder, value, shape,
                                              pool.ignoresNan(), clamp)
                       : sliding.build<MinOp>(builder, value, shape,
                                              pool.ignoresNan(), clamp);
  value = cutTo(flip(value), pool.getType());
  return isNeutral || clamp ? value : combineWithInit(value);
}

/// linalg's sum of integers wraps around where `pool.sum` saturates, so this
/// sums in a type that cannot overflow.
Value PoolBuilder::buildWrappingSum() {
  Type element = pool.getType().getElementType();
  bool isZeroExtended = isa_and_present<arith::ExtUIOp>(pool.conversion);
  bool isExtended =
      isZeroExtended || isa_and_present<arith::ExtSIOp>(pool.conversion);
  unsigned sumBits =
      (isExtended ? sliding.input.getType().getElementTypeBitWidth()
                  : element.getIntOrFloatBitWidth()) +
      isZeroExtended + llvm::Log2_64_Ceil(sliding.getWindowVolume());
  if (sumBits <= element.getIntOrFloatBitWidth())
    return buildSum(convertInput());
  if (sumBits <= 32) {
    Value wide = buildCast<arith::ExtSIOp>(builder, convertInput(),
                                           builder.getI32Type());
    return buildCast<arith::TruncIOp>(builder, buildSum(wide), element);
  }

  // There is no wider pool than i32, but each half has room for 2^15 taps.
  if (sliding.getWindowVolume() > (1 << 15))
    return nullptr;
  Value input = convertInput();
  Value low = buildWithConstant<arith::AndIOp>(builder, input, 0xFFFF);
  Value high = buildWithConstant<arith::ShRSIOp>(builder, input, 16);
  low = buildSum(low);
  high = buildWithConstant<arith::ShLIOp>(builder, buildSum(high), 16);
  return arith::AddIOp::create(builder, low, high);
}

Value PoolBuilder::buildReduction() {
  if (pool.combiner != Combiner::Add)
    return buildExtremum();
  Value sum = isa<FloatType>(pool.getType().getElementType())
                  ? buildSum(convertInput())
                  : buildWrappingSum();
  if (!sum)
    return nullptr;
  sum = cutTo(sum, pool.getType());
  return pool.start == 0 ? sum : combineWithInit(sum);
}

Value PoolBuilder::buildAverage(const LinalgAverage &average) {
  Type type = average.division->getResult(0).getType();
  if (average.zeroPoints)
    return cutTo(buildTosaAverage(builder, sliding, sliding.input, shape,
                                  *average.zeroPoints, average.countIncludePad),
                 type);

  // `pool.avg` accumulates half types in f32 by itself.
  Type element = getElementTypeOrSelf(type);
  bool widensOnlyToSum = isa_and_present<arith::ExtFOp>(pool.conversion) &&
                         pool.getType().getElementType().isF32() &&
                         sliding.input.getType().getElementType() == element &&
                         isPoolableElement(element);
  Value value = widensOnlyToSum ? Value(sliding.input) : convertInput();
  value = sliding.build<AvgOp>(builder, value, shape, average.countIncludePad,
                               ClampAttr());
  return cutTo(buildCast<arith::TruncFOp>(builder, value, element), type);
}

/// Returns the op whose uses were replaced, if any.
static Operation *raisePool(const LinalgPool &pool) {
  if (std::optional<LinalgAverage> average = matchAverage(pool)) {
    Operation *division = average->division;
    division->getResult(0).replaceAllUsesWith(
        PoolBuilder(pool, division).buildAverage(*average));
    // The uses that remain ask only for the sum's sizes.
    pool.op->getResult(0).replaceAllUsesExcept(pool.init, division);
    return division;
  }
  Value raised = PoolBuilder(pool, pool.op).buildReduction();
  if (!raised)
    return nullptr;
  pool.op->getResult(0).replaceAllUsesWith(raised);
  return pool.op;
}

namespace {
struct ConvertLinalgToPool
    : pool::impl::ConvertLinalgToPoolPassBase<ConvertLinalgToPool> {
  void runOnOperation() override {
    SmallVector<Operation *> replaced;
    getOperation()->walk([&](linalg::LinalgOp op) {
      if (std::optional<LinalgPool> pool = matchLinalgPool(op))
        if (Operation *last = raisePool(*pool))
          replaced.push_back(last);
    });
    eraseWithDeadProducers(replaced);
  }
};
} // namespace
