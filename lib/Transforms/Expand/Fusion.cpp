//===- Fusion.cpp - Neighbours into a reduce_window -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Arithmetic.h"
#include "Expansion.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::pool;

/// A kernel repeats its regions for each vector of a tile, so fusion stops at
/// this many ops in a region.
constexpr size_t kMaxRegionOps = 96;
/// What a library call counts as, since it is repeated for each lane too.
constexpr size_t kLibraryCallOps = 48;

static bool callsLibrary(Operation &op) {
  if (!isa_and_present<math::MathDialect>(op.getDialect()))
    return isa<arith::RemFOp>(op);
  return isa<FloatType>(op.getResult(0).getType()) &&
         !isa<math::AbsFOp, math::CopySignOp, math::SqrtOp, math::RsqrtOp>(op);
}

static bool hasRoom(Region &region) {
  size_t ops = 0;
  for (Operation &op : region.front())
    ops += callsLibrary(op) ? kLibraryCallOps : 1;
  return ops < kMaxRegionOps;
}

/// Makes the `tensor.dim` ops on `tensor` ask its sources instead.
static void forwardSizes(Value tensor) {
  for (Operation *user : llvm::to_vector(tensor.getUsers())) {
    auto dim = dyn_cast<tensor::DimOp>(user);
    std::optional<int64_t> axis = dim ? dim.getConstantIndex() : std::nullopt;
    if (!axis)
      continue;
    OpBuilder builder(dim);
    OpFoldResult size = traceSizes(builder, dim.getLoc(), tensor)[*axis];
    dim.replaceAllUsesWith(
        getValueOrCreateConstantIndexOp(builder, dim.getLoc(), size));
    dim.erase();
  }
}

/// Erases `op`, and the splats and empty tensors that only it used.
static void eraseWithFillers(Operation *op) {
  SetVector<Operation *> fillers;
  for (Value operand : op->getOperands())
    if (Operation *source = operand.getDefiningOp();
        isa_and_present<arith::ConstantOp, tensor::SplatOp, tensor::EmptyOp>(
            source))
      fillers.insert(source);
  op->erase();
  for (Operation *filler : fillers)
    if (filler->use_empty())
      filler->erase();
}

/// Upstream calls some ops pure that may divide by zero.
static bool mayTrap(Operation *op) {
  return !isPure(op) || isa<arith::RemSIOp, arith::RemUIOp, arith::FloorDivSIOp,
                            math::IPowIOp>(op);
}

/// Lanes past the end of a row compute too, so `op` must not trap on them.
static bool isFusible(Operation *op, ReduceWindowOp into, Region &region) {
  auto holdsScalars = [](Type type) {
    return getElementTypeOrSelf(type).isSignlessIntOrIndexOrFloat();
  };
  return isElementwiseOnTensors(op) && !mayTrap(op) &&
         op->getBlock() == into->getBlock() &&
         llvm::all_of(op->getOperandTypes(), holdsScalars) &&
         holdsScalars(op->getResult(0).getType()) && hasRoom(region);
}

/// Returns the scalar that `value` is or repeats, if there is one.
static Value getUniformValue(OpBuilder &builder, Value value) {
  if (!isa<TensorType>(value.getType()))
    return value;
  if (auto splat = value.getDefiningOp<tensor::SplatOp>())
    return splat.getInput();
  SplatElementsAttr splat;
  if (!matchPattern(value, m_Constant(&splat)))
    return {};
  return arith::ConstantOp::create(builder, value.getLoc(),
                                   splat.getSplatValue<TypedAttr>());
}

/// Returns the argument of `body` for `tensor`, adding it to `operands` first
/// if it is not among them. Their arguments come last.
static Value getArgumentFor(Value tensor, MutableOperandRange operands,
                            Block &body) {
  for (auto [operand, argument] : llvm::zip_equal(
           operands, body.getArguments().take_back(operands.size())))
    if (operand.get() == tensor)
      return argument;
  operands.append(tensor);
  return body.addArgument(getElementTypeOrSelf(tensor), tensor.getLoc());
}

/// Clones the elementwise `op` for the scalars that `getElement` supplies.
static Value cloneOnScalars(OpBuilder &builder, Operation *op,
                            function_ref<Value(Value)> getElement) {
  IRMapping scalars;
  for (Value operand : op->getOperands()) {
    Value uniform = getUniformValue(builder, operand);
    scalars.map(operand, uniform ? uniform : getElement(operand));
  }
  Value result = builder.clone(*op, scalars)->getResult(0);
  result.setType(getElementTypeOrSelf(result));
  return result;
}

static bool isOnlyUsedBy(Value value, Operation *op) {
  forwardSizes(value);
  return llvm::all_of(value.getUsers(),
                      [&](Operation *user) { return user == op; });
}

/// Returns whether nothing else needs `input`, not even the finish region of
/// the op that reads it.
static bool hasNoOtherUse(Value input) {
  forwardSizes(input);
  return input.hasOneUse();
}

static bool hasVaryingOperand(Operation *op) {
  return llvm::any_of(op->getOperands(), [](Value operand) {
    SplatElementsAttr splat;
    return isa<TensorType>(operand.getType()) &&
           !operand.getDefiningOp<tensor::SplatOp>() &&
           !matchPattern(operand, m_Constant(&splat));
  });
}

static bool fuseProducer(ReduceWindowOp op) {
  Block &map = op.getMap().front();
  for (auto [index, input] : llvm::enumerate(op.getInputs())) {
    Operation *producer = input.getDefiningOp();
    if (!isFusible(producer, op, op.getMap()) || !hasVaryingOperand(producer) ||
        !hasNoOtherUse(input))
      continue;
    auto builder = OpBuilder::atBlockBegin(&map);
    Value element = cloneOnScalars(builder, producer, [&](Value tensor) {
      return getArgumentFor(tensor, op.getInputsMutable(), map);
    });
    unsigned argument = ReduceWindowOp::kLeadingMapArguments + index;
    map.getArgument(argument).replaceAllUsesWith(element);
    map.eraseArgument(argument);
    op.getInputsMutable().erase(index);
    eraseWithFillers(producer);
    return true;
  }
  return false;
}

/// Returns the first op of the block that uses a result of `op`, or holds such
/// a use.
static Operation *getFirstUser(ReduceWindowOp op) {
  for (Value result : op.getResults())
    forwardSizes(result);
  Operation *first = nullptr;
  for (Operation *user : op->getUsers())
    if (Operation *ancestor = op->getBlock()->findAncestorOpInBlock(*user))
      if (!first || ancestor->isBeforeInBlock(first))
        first = ancestor;
  return first;
}

/// Replaces `op` and its first user with one op at the user's place, whose
/// results are those that are still needed.
static bool fuseConsumer(ReduceWindowOp &op) {
  Operation *consumer = getFirstUser(op);
  if (!isFusible(consumer, op, op.getFinish()) || consumer->use_empty())
    return false;
  Block &finish = op.getFinish().front();
  Operation *yield = finish.getTerminator();
  OpBuilder builder(yield);
  SmallVector<Value> yielded = {
      cloneOnScalars(builder, consumer, [&](Value tensor) {
        if (tensor.getDefiningOp() == op)
          return yield->getOperand(cast<OpResult>(tensor).getResultNumber());
        return getArgumentFor(tensor, op.getExtrasMutable(), finish);
      })};

  Location loc = op.getLoc();
  builder.setInsertionPoint(consumer);
  auto type = cast<RankedTensorType>(consumer->getResult(0).getType());
  SmallVector<Value> dynamicSizes;
  for (auto [axis, size] :
       llvm::enumerate(traceSizes(builder, loc, op.getOutputs()[0])))
    if (type.isDynamicDim(axis))
      dynamicSizes.push_back(
          getValueOrCreateConstantIndexOp(builder, loc, size));
  SmallVector<Value> replaced = {consumer->getResult(0)};
  SmallVector<Value> outputs = {
      tensor::EmptyOp::create(builder, loc, type, dynamicSizes)};
  for (auto [result, output, element] : llvm::zip_equal(
           op.getResults(), op.getOutputs(), yield->getOperands())) {
    if (isOnlyUsedBy(result, consumer))
      continue;
    replaced.push_back(result);
    outputs.push_back(output);
    yielded.push_back(element);
  }

  yield->setOperands(yielded);
  auto fused = ReduceWindowOp::create(
      builder, loc, TypeRange(outputs), op.getCombiner(), op.getAxes(),
      op.getWindowAttr(), op.getInputs(), op.getExtras(), outputs);
  fused.getMap().takeBody(op.getMap());
  fused.getFinish().takeBody(op.getFinish());
  for (auto [from, to] : llvm::zip_equal(replaced, fused.getResults()))
    from.replaceAllUsesWith(to);
  eraseWithFillers(consumer);
  eraseWithFillers(op);
  op = fused;
  return true;
}

/// Returns the window of `op` with the padding of `pad` added, or null if no
/// window says the same.
static WindowAttr getPaddedWindow(ReduceWindowOp op, tensor::PadOp pad) {
  ArrayRef<int64_t> low = pad.getStaticLow(), high = pad.getStaticHigh();
  for (int64_t axis : llvm::seq<int64_t>(low.size()))
    if (low[axis] < 0 || high[axis] < 0 ||
        ((low[axis] || high[axis]) && !llvm::is_contained(op.getAxes(), axis)))
      return {};

  SmallVector<WindowAxis> axes = op.getWindowAttr().getAxes();
  for (auto [window, axis] : llvm::zip_equal(axes, op.getAxes())) {
    int64_t size = pad.getSourceType().getDimSize(axis);
    std::optional<AxisExtents<int64_t>> extents;
    if (ShapedType::isStatic(size))
      extents = resolveAxis(window, size + low[axis] + high[axis]);
    else if (!window.ceilMode && (!window.isSame() || window.stride == 1))
      extents = resolveAxis(window, window.getSpan());
    if (!extents)
      return {};
    window.ceilMode &= !window.isSame();
    window.padding = Padding::Explicit;
    window.padBefore = extents->padBefore + low[axis];
    window.padAfter = extents->padAfter + high[axis];
    // Ceil mode drops a window that starts in the padding.
    if (window.ceilMode) {
      auto padded = resolveAxis(window, size);
      if (!padded || padded->output != extents->output)
        return {};
    }
  }
  return WindowAttr::fromAxes(op.getContext(), axes);
}

/// Builds what the map region of `op` makes of `element`.
static Value inlineMap(Arithmetic &math, ReduceWindowOp op, Value element) {
  Block &map = op.getMap().front();
  IRMapping values;
  values.map(map.getArguments().back(), element);
  for (Operation &nested : map.without_terminator()) {
    Operation *clone = math.clone(nested, values);
    SmallVector<Value> folded;
    if (succeeded(math.tryFold(clone, folded)) && !folded.empty()) {
      values.map(nested.getResults(), folded);
      clone->erase();
    }
  }
  return values.lookupOrDefault(map.getTerminator()->getOperand(0));
}

/// Makes the padded cells of a window count as taps of the given `value`.
static void combinePadding(Arithmetic &math, ReduceWindowOp op, Value value) {
  Value combined = op.getFinish().getArgument(0);
  auto uses = llvm::to_vector(llvm::make_pointer_range(combined.getUses()));
  Value padded = math.make<arith::SubIOp>(op.getCells(), op.getTaps());
  if (op.getCombiner() == Combiner::Add) {
    Value copies = math.convert(padded, value.getType());
    value = isa<FloatType>(value.getType())
                ? math.make<arith::MulFOp>(value, copies)
                : math.make<arith::MulIOp>(value, copies);
  }
  value = math.select(math.compare(arith::CmpIPredicate::sgt, padded, 0), value,
                      arith::ConstantOp::create(math, op.getIdentity()));
  Value total = math.combine(op.getCombiner(), combined, value);
  for (OpOperand *use : uses)
    use->set(total);
}

static bool fusePad(ReduceWindowOp op) {
  auto pad = op.getInputs()[0].getDefiningOp<tensor::PadOp>();
  if (!pad || op.getInputs().size() != 1 || !op.getWindowAttr() ||
      !op.getPosition().use_empty() || pad.getNofold() ||
      pad.getSourceType().getEncoding() || !hasNoOtherUse(pad))
    return false;
  Value fill = pad.getConstantPaddingValue();
  WindowAttr window = fill ? getPaddedWindow(op, pad) : nullptr;
  if (!window)
    return false;

  auto math = Arithmetic(op.getLoc(), op.getContext());
  math.setInsertionPointToStart(&op.getFinish().front());
  if (TypedAttr constant; matchPattern(fill, m_Constant(&constant)))
    fill = arith::ConstantOp::create(math, constant);
  Value mapped = inlineMap(math, op, fill);
  Attribute constant;
  bool isNeutral = matchPattern(mapped, m_Constant(&constant)) &&
                   constant == op.getIdentity();
  // The counts cannot tell the pad's cells from the window's own padding.
  if (op.getWindowAttr().getPadding() != Padding::Valid &&
      (!isNeutral || !op.getTaps().use_empty()))
    return false;

  op.getTaps().replaceAllUsesWith(op.getCells());
  if (!isNeutral)
    combinePadding(math, op, mapped);
  op.setWindowAttr(window);
  op.getInputsMutable()[0].set(pad.getSource());
  eraseWithFillers(pad);
  return true;
}

void pool::fuseNeighbours(ArrayRef<ReduceWindowOp> ops) {
  // Between two pools, an op goes with the first: there it runs only once for
  // each element.
  SmallVector<ReduceWindowOp> fused(ops);
  for (ReduceWindowOp &op : fused)
    while (fuseConsumer(op))
      ;
  for (ReduceWindowOp op : fused)
    while (fuseProducer(op) || fusePad(op))
      ;
}
