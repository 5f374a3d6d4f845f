//===- ExpandUnpool.cpp - Unpooling as a fill and a scatter ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Arithmetic.h"
#include "Expansion.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::pool;

static SmallVector<Value> getSizes(Arithmetic &math, Value tensor) {
  return getValueOrCreateConstantIndexOp(
      math, math.getLoc(), traceSizes(math, math.getLoc(), tensor));
}

static void assertSameSizes(Arithmetic &math, Value values, Value indices) {
  for (auto [lhs, rhs] :
       llvm::zip_equal(getSizes(math, values), getSizes(math, indices))) {
    Value equal = math.make<arith::CmpIOp>(arith::CmpIPredicate::eq, lhs, rhs);
    if (!matchPattern(equal, m_One()))
      cf::AssertOp::create(math, equal,
                           "the indices must have the shape of the values");
  }
}

static Value createZeros(Arithmetic &math, MaxUnpoolOp op) {
  Type element = op.getResult().getType().getElementType();
  Type storage = getStorageType(element);
  ReifiedRankedShapedTypeDims sizes;
  (void)op.reifyResultShapes(math, sizes);
  Value zero = arith::ConstantOp::create(math, math.getZeroAttr(storage));
  if (getZeroCode(element) != 0)
    zero = math.integer(zero, getZeroCode(element));
  Value empty = tensor::EmptyOp::create(math, sizes.front(), storage);
  return linalg::FillOp::create(math, zero, empty).getResult(0);
}

Value pool::expandUnpool(OpBuilder &builder, MaxUnpoolOp op) {
  Location loc = op.getLoc();
  Arithmetic math(loc, builder);
  Value values = castToStorage(math, loc, op.getInput());
  assertSameSizes(math, values, op.getIndices());
  Value zeros = createZeros(math, op);

  // With the spatial axes as one, an index is a coordinate.
  SmallVector<int64_t> spatial = op.getPooledAxes();
  int64_t planeAxis = spatial.front();
  SmallVector<ReassociationIndices> groups = {{0}};
  groups.push_back({op.getChannelsFirst() ? 1 : spatial.back() + 1});
  groups.insert(groups.begin() + planeAxis,
                ReassociationIndices(spatial.begin(), spatial.end()));
  auto flatten = [&](Value tensor) {
    return spatial.size() == 1
               ? tensor
               : math.make<tensor::CollapseShapeOp>(tensor, groups);
  };
  Value flatValues = flatten(values), flatIndices = flatten(op.getIndices());
  Value planes = flatten(zeros);
  Value planeSize = math.make<arith::IndexCastOp>(
      math.getI64Type(), math.make<tensor::DimOp>(planes, planeAxis));

  auto scatter = [&](OpBuilder &nested, Location, ValueRange at,
                     ValueRange state) -> scf::ValueVector {
    Value index = tensor::ExtractOp::create(nested, loc, flatIndices, at);
    // As unsigned numbers, negative indices are out of range too.
    Value inRange = arith::CmpIOp::create(
        nested, loc, arith::CmpIPredicate::ult, index, planeSize);
    auto write = [&](OpBuilder &then, Location) {
      SmallVector<Value> target(at);
      target[planeAxis] =
          arith::IndexCastOp::create(then, loc, then.getIndexType(), index);
      Value value = tensor::ExtractOp::create(then, loc, flatValues, at);
      Value updated =
          tensor::InsertOp::create(then, loc, value, state[0], target);
      scf::YieldOp::create(then, loc, updated);
    };
    auto skip = [&](OpBuilder &otherwise, Location) {
      scf::YieldOp::create(otherwise, loc, state);
    };
    return {scf::IfOp::create(nested, loc, inRange, write, skip).getResult(0)};
  };
  SmallVector<Value> starts(3, arith::ConstantIndexOp::create(math, 0));
  SmallVector<Value> steps(3, arith::ConstantIndexOp::create(math, 1));
  Value result =
      scf::buildLoopNest(math, loc, starts, getSizes(math, flatValues), steps,
                         planes, scatter)
          .results.front();
  if (spatial.size() > 1)
    result = tensor::ExpandShapeOp::create(
        math, zeros.getType(), result, groups, traceSizes(math, loc, zeros));
  return castFromStorage(math, loc, result, op.getResult().getType());
}
