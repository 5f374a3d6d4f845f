//===- Rewriting.cpp - What the rewrite rules share -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Rewriting.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include <algorithm>
#include <functional>

using namespace mlir;
using namespace mlir::pool;
using pool::detail::PlacedAxis;
using pool::detail::Placement;
using pool::detail::PoolBuilder;

PlacedAxis::PlacedAxis(const WindowAxis &axis, int64_t input)
    : WindowAxis(axis), input(input) {
  std::optional<AxisExtents<int64_t>> extents;
  if (ShapedType::isStatic(input) && (extents = resolveAxis(axis, input)))
    output = extents->output;
  else if (!isSame() || stride == 1 || size == 1)
    extents = resolveAxis(axis, 1); // The padding is that of any other size.

  if (isSame() || (stride == 1 && padAfter < getSpan()))
    ceilMode = false;
  if (extents) {
    padding = Padding::Explicit;
    padBefore = extents->padBefore;
    padAfter = extents->padAfter;
  }
}

int64_t PlacedAxis::getOverrun() const {
  if (isStatic())
    return std::max<int64_t>(
        (output - 1) * stride + getSpan() - padBefore - input, 0);
  return isSame() ? getSpan() - 1 : padAfter + (ceilMode ? stride - 1 : 0);
}

bool PlacedAxis::mayReadPadding() const {
  return isSame() || padBefore > 0 || std::min(padAfter, getOverrun()) > 0;
}

bool PlacedAxis::mayHaveEmptyWindow() const {
  if (staysInside())
    return false;
  if (isStatic())
    return dilation > input || std::max(padBefore, getOverrun()) >= getSpan();
  // A dynamic size may be small enough to fall between two taps, or zero.
  return dilation > 1 || padBefore + padAfter >= size ||
         (ceilMode && padBefore > 0);
}

Placement pool::detail::place(PoolingOpInterface pool, WindowAttr window) {
  Placement placement;
  for (auto [index, axis] : llvm::enumerate(pool.getPooledAxes()))
    placement.emplace_back(window.getAxis(index),
                           pool.getInput().getType().getDimSize(axis));
  return placement;
}

Placement pool::detail::place(PoolingOpInterface pool) {
  WindowAttr window = pool.getWindowAttr();
  return window ? place(pool, window) : Placement();
}

WindowAttr pool::detail::getExplicitWindow(MLIRContext *context,
                                           const Placement &axes) {
  SmallVector<WindowAxis> window(axes.begin(), axes.end());
  window.front().ceilMode =
      llvm::any_of(axes, [](const PlacedAxis &axis) { return axis.ceilMode; });
  return WindowAttr::fromAxes(context, window);
}

bool pool::detail::mayHaveEmptyWindow(PoolingOpInterface pool) {
  if (pool.getWindowAttr())
    return llvm::any_of(place(pool),
                        std::mem_fn(&PlacedAxis::mayHaveEmptyWindow));
  // A dynamic size is negative, and may turn out to be zero.
  return llvm::any_of(pool.getPooledAxes(), [&](int64_t axis) {
    return pool.getInput().getType().getDimSize(axis) < 1;
  });
}

bool pool::detail::hasUnitWindow(PoolingOpInterface pool) {
  if (isa<MeanOp>(pool))
    return llvm::all_of(pool.getPooledAxes(), [&](int64_t axis) {
      return pool.getInput().getType().getDimSize(axis) == 1;
    });
  return pool.getWindowAttr() &&
         llvm::all_of(place(pool), [](const PlacedAxis &axis) {
           return axis.size == 1 && (axis.stride == 1 || axis.input == 1) &&
                  axis.staysInside();
         });
}

PoolingOpInterface pool::detail::getPool(Value value) {
  auto pool = value.getDefiningOp<PoolingOpInterface>();
  return pool && !isa<MaxWithIndicesOp, MaxUnpoolOp>(pool) ? pool : nullptr;
}

bool pool::detail::hasOneReader(Value value) {
  return llvm::hasNItems(value.user_begin(), value.user_end(), 1,
                         std::not_fn(llvm::IsaPred<tensor::DimOp>));
}

void pool::detail::inheritAttributes(Value replacement, Value last) {
  // The verifier takes a name without a dialect for a misspelt setting.
  for (NamedAttribute attribute : last.getDefiningOp()->getDiscardableAttrs())
    if (attribute.getName().strref().contains('.'))
      replacement.getDefiningOp()->setDiscardableAttr(attribute.getName(),
                                                      attribute.getValue());
}

PoolBuilder::PoolBuilder(Value pool)
    : name(pool.getDefiningOp()->getName()),
      input(pool.getDefiningOp()->getOperand(0)) {
  name.populateInherentAttrs(pool.getDefiningOp(), settings);
}

PoolBuilder &PoolBuilder::on(Value newInput) {
  input = newInput;
  return *this;
}

PoolBuilder &PoolBuilder::set(StringRef setting, Attribute value) {
  if (value)
    settings.set(setting, value);
  else
    settings.erase(setting);
  return *this;
}

PoolBuilder &PoolBuilder::setFlag(StringRef setting, bool value) {
  return set(setting, value ? UnitAttr::get(name.getContext()) : nullptr);
}

OperationState PoolBuilder::getState(Location loc) const {
  OperationState state(loc, name);
  state.addOperands(input);
  for (NamedAttribute setting : settings)
    if (llvm::is_contained(name.getAttributeNames(), setting.getName()))
      state.attributes.push_back(setting);
  return state;
}

Value PoolBuilder::create(OpBuilder &builder, Location loc) const {
  OperationState state = getState(loc);
  state.addTypes(input.getType());
  Operation *op = Operation::create(state);
  SmallVector<Type, 1> types;
  if (succeeded(cast<InferTypeOpInterface>(op).inferReturnTypes(
          op->getContext(), loc, input, op->getRawDictionaryAttrs(),
          op->getPropertiesStorage(), {}, types)))
    op->getResult(0).setType(types.front());
  return builder.insert(op)->getResult(0);
}

Value PoolBuilder::createInPlaceOf(OpBuilder &builder, Value last) const {
  OperationState state = getState(last.getLoc());
  state.addTypes(last.getType());
  Value result = builder.create(state)->getResult(0);
  inheritAttributes(result, last);
  return result;
}
