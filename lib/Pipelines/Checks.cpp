//===- Checks.cpp - Run-time checks that return a status ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "KernelABI.h"

#include "PoolDialect/IR/PoolOps.h"
#include "Steps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/RuntimeVerifiableOpInterface.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::pool;

/// On an assertion, the status that it fails with. On a function, says that it
/// returns one.
constexpr StringLiteral kStatusAttrName = "pool.status";

void pool::createCheck(ImplicitLocOpBuilder &builder, Value condition,
                       KernelStatus status) {
  cf::AssertOp::create(builder, condition, "sizes cannot work")
      ->setAttr(kStatusAttrName,
                builder.getI32IntegerAttr(llvm::to_underlying(status)));
}

void pool::markReturnsStatus(func::FuncOp function) {
  function->setAttr(kStatusAttrName, UnitAttr::get(function.getContext()));
}

//===----------------------------------------------------------------------===//
// Inserting checks
//===----------------------------------------------------------------------===//

static void checkEqual(ImplicitLocOpBuilder &builder, Value lhs, Value rhs) {
  createCheck(
      builder,
      builder.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::eq, lhs, rhs),
      KernelStatus::CheckFailed);
}

static Value getSize(ImplicitLocOpBuilder &builder, Value buffer,
                     int64_t axis) {
  return builder.createOrFold<memref::DimOp>(buffer, axis);
}

static void checkSameShapes(ImplicitLocOpBuilder &builder, ValueRange buffers) {
  for (Value buffer : buffers.drop_front())
    for (int64_t axis : llvm::seq(cast<ShapedType>(buffer.getType()).getRank()))
      checkEqual(builder, getSize(builder, buffer, axis),
                 getSize(builder, buffers.front(), axis));
}

/// Checks that all axes that one loop runs over are equally long.
static void checkLoopBounds(ImplicitLocOpBuilder &builder,
                            linalg::LinalgOp op) {
  for (unsigned loop : llvm::seq(op.getNumLoops())) {
    SmallVector<std::pair<Value, unsigned>> axes;
    op.mapIterationSpaceDimToAllOperandDims(loop, axes);
    for (auto [buffer, axis] : llvm::drop_begin(axes, !axes.empty()))
      checkEqual(builder, getSize(builder, buffer, axis),
                 getSize(builder, axes.front().first, axes.front().second));
  }
}

/// Checks that each source axis is as long as the axes that it is split into.
static void checkProducts(ImplicitLocOpBuilder &builder,
                          memref::ExpandShapeOp op) {
  SmallVector<Value> sizes = getValueOrCreateConstantIndexOp(
      builder, op.getLoc(), op.getMixedOutputShape());
  for (auto [axis, group] : llvm::enumerate(op.getReassociationIndices())) {
    Value product = arith::ConstantIndexOp::create(builder, 1);
    for (int64_t part : group)
      product = builder.createOrFold<arith::MulIOp>(product, sizes[part]);
    checkEqual(builder, product, getSize(builder, op.getSrc(), axis));
  }
}

static void checkWithUpstream(ImplicitLocOpBuilder &builder, Operation *op) {
  cast<RuntimeVerifiableOpInterface>(op).generateRuntimeVerification(
      builder, op->getLoc(),
      [](Operation *, StringRef message) { return message.str(); });
}

static void checkOperandSizes(Operation *op) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](ReduceWindowOp pool) {
        checkSameShapes(builder, pool.getInputs());
        checkSameShapes(builder, llvm::to_vector(llvm::concat<Value>(
                                     pool.getOutputs(), pool.getExtras())));
      })
      .Case([&](linalg::LinalgOp structured) {
        checkLoopBounds(builder, structured);
        if (!structured.hasOnlyProjectedPermutations())
          checkWithUpstream(builder, op);
      })
      .Case(
          [&](memref::ExpandShapeOp expand) { checkProducts(builder, expand); })
      .Case<memref::CastOp, memref::CopyOp, memref::SubViewOp>(
          [&](Operation *) { checkWithUpstream(builder, op); });
}

LogicalResult pool::insertSizeChecks(ModuleOp module) {
  auto isDynamic = [](Type type) {
    return isa<MemRefType>(type) && !cast<MemRefType>(type).hasStaticShape();
  };
  SmallVector<Operation *> ops;
  module.walk([&](Operation *op) {
    if (llvm::any_of(op->getOperandTypes(), isDynamic) ||
        llvm::any_of(op->getResultTypes(), isDynamic))
      ops.push_back(op);
  });
  llvm::for_each(ops, checkOperandSizes);
  return success();
}

Value pool::isAllocated(ImplicitLocOpBuilder &builder, Value allocation) {
  Value address =
      memref::ExtractAlignedPointerAsIndexOp::create(builder, allocation);
  Value null = arith::ConstantIndexOp::create(builder, 0);
  return arith::CmpIOp::create(builder, arith::CmpIPredicate::ne, address,
                               null);
}

LogicalResult pool::checkAllocations(ModuleOp module) {
  module.walk([](memref::AllocOp allocation) {
    if (!needsDeallocation(allocation))
      return;
    ImplicitLocOpBuilder builder(allocation.getLoc(),
                                 allocation->getNextNode());
    createCheck(builder, isAllocated(builder, allocation),
                KernelStatus::OutOfMemory);
  });
  return success();
}

//===----------------------------------------------------------------------===//
// Returning from failed checks
//===----------------------------------------------------------------------===//

static Value createStatus(ImplicitLocOpBuilder &builder, KernelStatus status) {
  return arith::ConstantIntOp::create(builder, llvm::to_underlying(status), 32);
}

/// Gives `function` a status to return, which its callers then check.
static void addStatusResult(func::FuncOp function, ModuleOp module) {
  ImplicitLocOpBuilder builder(function.getLoc(), function.getContext());
  (void)function.insertResult(0, builder.getI32Type(), {});
  markReturnsStatus(function);
  for (auto exit : function.getOps<func::ReturnOp>()) {
    builder.setInsertionPoint(exit);
    exit->setOperands(createStatus(builder, KernelStatus::Success));
  }
  module.walk([&](func::CallOp call) {
    if (call.getCallee() != function.getName())
      return;
    builder.setInsertionPoint(call);
    auto checked = func::CallOp::create(builder, function, call.getOperands());
    checkEqual(builder, checked.getResult(0),
               createStatus(builder, KernelStatus::Success));
    call.erase();
  });
}

static void returnIfFailed(cf::AssertOp assertion) {
  auto status = KernelStatus::CheckFailed;
  if (auto code = assertion->getAttrOfType<IntegerAttr>(kStatusAttrName))
    status = static_cast<KernelStatus>(code.getInt());
  Block *before = assertion->getBlock();
  Block *after = before->splitBlock(assertion);
  ImplicitLocOpBuilder builder(assertion.getLoc(), assertion.getContext());
  Block *failure = builder.createBlock(after);
  func::ReturnOp::create(builder, createStatus(builder, status));
  builder.setInsertionPointToEnd(before);
  cf::CondBranchOp::create(builder, assertion.getArg(), after, failure);
  assertion.erase();
}

LogicalResult pool::returnFailedAssertions(ModuleOp module) {
  // A new status adds assertions to the callers, so go on until none is added.
  for (bool changed = true; std::exchange(changed, false);) {
    for (auto function : module.getOps<func::FuncOp>()) {
      SmallVector<cf::AssertOp> assertions(function.getOps<cf::AssertOp>());
      if (!assertions.empty() && function.getNumResults() == 0) {
        addStatusResult(function, module);
        changed = true;
      }
      if (function->hasAttr(kStatusAttrName))
        llvm::for_each(llvm::reverse(assertions), returnIfFailed);
    }
  }
  return success();
}
