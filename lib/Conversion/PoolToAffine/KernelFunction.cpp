//===- KernelFunction.cpp - A pool as a function of its own ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "KernelFunction.h"

#include "PoolDialect/Conversion/Passes.h"
#include "Schedules.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Iterators.h"

using namespace mlir;
using namespace mlir::pool;

static Value flatten(Arithmetic &math, Value buffer, Index elements) {
  auto type = cast<MemRefType>(buffer.getType());
  OpFoldResult size = elements.isDynamic()
                          ? OpFoldResult(elements.materialize(math))
                          : math.getIndexAttr(*elements.getConstant());
  auto flat = MemRefType::get(
      elements.getConstant().value_or(ShapedType::kDynamic),
      type.getElementType(), AffineMap(), type.getMemorySpace());
  return memref::ReinterpretCastOp::create(
      math, flat, buffer, math.getIndexAttr(0), size, {math.getIndexAttr(1)});
}

/// Returns whether the sizes of `nest` allow `plan`, as an i1.
static Value isApplicable(Kernel &kernel, const Nest &nest, const Plan &plan) {
  Value all = arith::ConstantIntOp::create(kernel.math, 1, 1);
  auto require = [&](Index lhs, Index rhs) {
    all = kernel.math.make<arith::AndIOp>(all, kernel.loops.isAtMost(lhs, rhs));
  };
  if (plan.exactChannels) {
    require(*plan.exactChannels, nest.channels);
    require(nest.channels, *plan.exactChannels);
  } else {
    require(plan.minChannels, nest.channels);
  }
  require(plan.minImageElements, nest.getImageElements());
  if (plan.schedule == Schedule::Reduce)
    return all;
  if (plan.minPrefetched > 0)
    require(plan.minPrefetched,
            nest.getInputElements() + nest.getOutputElements());
  SlidingNest sliding = *SlidingNest::match(nest);
  require(plan.rows, sliding.rows.output);
  // A walk ends with steps of any length.
  require(plan.schedule == Schedule::Slide ? 1 : plan.columns,
          sliding.columns.output);
  for (const Axis &axis : {sliding.depth, sliding.rows, sliding.columns})
    require(1, axis.input);
  if (plan.schedule == Schedule::Line && plan.laneAxis == LaneAxis::Row)
    require(plan.width, sliding.getInputRowLength());
  return all;
}

static void emitPlan(Kernel &kernel, Nest nest, const Plan &plan,
                     Value scratch) {
  if (plan.exactChannels)
    nest.channels = *plan.exactChannels;
  std::optional<SlidingNest> sliding = SlidingNest::match(nest);
  if (sliding)
    sliding->prefetches = plan.minPrefetched > 0;
  switch (plan.schedule) {
  case Schedule::Tile:
    return emitTileSchedule(kernel, *sliding, plan);
  case Schedule::Slide:
    if (plan.laneAxis == LaneAxis::Row)
      return emitRowWalk(kernel, *sliding, plan);
    return emitSlideSchedule(kernel, *sliding, plan);
  case Schedule::Line:
    return emitLineSchedule(kernel, *sliding, plan, scratch);
  case Schedule::Scan:
    return emitScanSchedule(kernel, *sliding, plan, scratch);
  case Schedule::Reduce:
    return emitReduceSchedule(kernel, nest, plan, scratch);
  }
}

static void emitFirstApplicable(Kernel &kernel, const Nest &nest,
                                ArrayRef<Plan> plans, Value scratch) {
  auto emitFirst = [&] { emitPlan(kernel, nest, plans.front(), scratch); };
  if (plans.size() == 1)
    return emitFirst();
  kernel.loops.when(isApplicable(kernel, nest, plans.front()), emitFirst, [&] {
    emitFirstApplicable(kernel, nest, plans.drop_front(), scratch);
  });
}

static void emitBody(Arithmetic &math, Loops &loops, ReduceWindowOp op,
                     IRMapping &values, const KernelOptions &options) {
  auto getSizes = [&](Value operand) {
    return memref::getMixedSizes(math, math.getLoc(), values.lookup(operand));
  };
  SmallVector<Axis> axes = getAxes(math, op, getSizes(op.getInputs()[0]),
                                   getSizes(op.getOutputs()[0]));
  if (llvm::any_of(axes, [](const Axis &axis) { return axis.output.is(0); }))
    return;

  Nest whole{axes};
  Index inputElements = whole.getInputElements();
  Index outputElements = whole.getOutputElements();
  IRMapping flat = values;
  for (Value operand : op->getOperands())
    flat.map(operand, flatten(math, values.lookup(operand),
                              llvm::is_contained(op.getInputs(), operand)
                                  ? inputElements
                                  : outputElements));

  int64_t firstPooled = op.getAxes().empty() ? 0 : op.getAxes().front();
  Nest image{llvm::to_vector(llvm::drop_begin(axes, firstPooled))};
  Kernel kernel(math, loops, op, flat, options.target,
                max(image.getInputElements(), 1));
  PlanOptions planOptions{options.target,
                          getBytes(getElementTypeOrSelf(op.getInputs()[0])),
                          getBytes(kernel.getStateType()),
                          getBytes(kernel.getRunType()),
                          options.maxScratchBytes,
                          options.forced,
                          options.threads};
  NestOptions nestOptions{!op.getCells().use_empty(),
                          !op.getPosition().use_empty(),
                          planOptions.getLanes() / 2};
  Nest nest = normalize(axes, nestOptions);
  SmallVector<Plan> plans = choosePlans(nest, planOptions);

  int64_t scratchElements = 0;
  for (const Plan &plan : plans)
    scratchElements = std::max(scratchElements, plan.scratchElements);
  Value scratch;
  if (scratchElements > 0)
    scratch = kernel.allocate(scratchElements, kernel.getStateType());
  emitFirstApplicable(kernel, nest, plans, scratch);
}

/// Emitters build index arithmetic before they know that it is needed, and a
/// constant for each use.
static void tidy(func::FuncOp function) {
  Block &entry = function.front();
  DenseMap<Attribute, Operation *> constants;
  function.walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op->getNumRegions() == 0 && isOpTriviallyDead(op))
      op->erase();
  });
  function.walk([&](arith::ConstantOp op) {
    auto [known, isNew] = constants.try_emplace(op.getValue(), op);
    if (isNew)
      return op->moveBefore(&entry, entry.begin());
    op->replaceAllUsesWith(known->second);
    op.erase();
  });
}

KernelFunction pool::buildKernelFunction(ReduceWindowOp op,
                                         TypeRange bufferTypes,
                                         ArrayRef<Value> captured,
                                         const KernelOptions &options) {
  Arithmetic math(op.getLoc(), op.getContext());
  SmallVector<Type> types(bufferTypes);
  llvm::append_range(types, ValueRange(captured).getTypes());
  if (options.threads > 1)
    types.append(2, math.getIndexType());
  auto function = func::FuncOp::create(op.getLoc(), "pool_kernel",
                                       math.getFunctionType(types, {}));
  function.setPrivate();
  function->setAttr(kKernelAttrName, math.getUnitAttr());
  Block *entry = function.addEntryBlock();
  math.setInsertionPointToStart(entry);

  IRMapping values;
  values.map(op->getOperands(), entry->getArguments());
  values.map(captured, entry->getArguments().drop_front(bufferTypes.size()));
  Index share = 0, shares = 1;
  if (options.threads > 1) {
    share = Index(math, entry->getArgument(types.size() - 2));
    shares = Index(math, entry->getArgument(types.size() - 1));
  }
  Loops loops(math, share, shares);
  emitBody(math, loops, op, values, options);
  func::ReturnOp::create(math);
  tidy(function);
  return {function, loops.isDivisible()};
}
