//===- Rewriting.h - What the rewrite rules share -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_LIB_IR_REWRITING_H
#define POOLDIALECT_LIB_IR_REWRITING_H

#include "PoolDialect/IR/PoolOps.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::pool::detail {

/// A window's axis on an input of some size. Its padding is explicit, unless it
/// is SAME and depends on a dynamic size.
struct PlacedAxis : WindowAxis {
  PlacedAxis(const WindowAxis &axis, int64_t input);

  /// Both may be dynamic.
  int64_t input;
  int64_t output = ShapedType::kDynamic;

  bool isStatic() const { return ShapedType::isStatic(output); }

  /// Returns how far the last window may reach beyond the input.
  int64_t getOverrun() const;

  /// Returns whether every tap lies inside the input.
  bool staysInside() const { return padBefore == 0 && getOverrun() == 0; }

  /// Returns whether the last window is known to reach the last element.
  bool reachesEnd() const;

  /// Returns whether each element is a window of its own.
  bool isUnit() const;

  /// Returns whether a tap may lie in the padding proper, which the overhang of
  /// ceil mode is not.
  bool mayReadPadding() const;

  bool mayHaveEmptyWindow() const;

  /// Returns whether an axis of the same size and stride reads the same cells.
  bool hasSameTaps(const PlacedAxis &other) const;
};
using Placement = SmallVector<PlacedAxis, 3>;

/// Places `window` on the pooled axes of `pool`'s input.
Placement place(PoolingOpInterface pool, WindowAttr window);

/// Places `pool`'s own window. A pool without one gives no axes.
Placement place(PoolingOpInterface pool);

/// Returns the window with these axes, none of which is still SAME.
WindowAttr getExplicitWindow(MLIRContext *context, const Placement &axes);

bool mayHaveEmptyWindow(PoolingOpInterface pool);

/// Returns whether `pool` has one window per element, holding just that one.
bool hasUnitWindow(PoolingOpInterface pool);

/// Returns the pool that defines `value` alone, or null. Unpooling is no pool.
PoolingOpInterface getPool(Value value);

/// Returns whether one operand reads the elements of `value`, and does so in
/// the same block, so that no work moves into a loop. Asking for a size does
/// not count, as every constant of dynamic shape does that.
bool hasOneReader(Value value);

/// Gives the op of `replacement` the discardable attributes of that of `last`,
/// since they describe the tensor that it takes over.
void inheritAttributes(Value replacement, Value last);

/// Builds a variation on an existing pool.
class PoolBuilder {
public:
  explicit PoolBuilder(Value pool);

  /// Changes the op, and forgets the settings that the new one lacks.
  template <typename OpT>
  PoolBuilder &as() {
    name = OperationName(OpT::getOperationName(), name.getContext());
    return *this;
  }
  PoolBuilder &on(Value newInput);

  /// A null `value` removes the setting.
  PoolBuilder &set(StringRef setting, Attribute value);
  PoolBuilder &setFlag(StringRef setting, bool value);

  Value create(OpBuilder &builder, Location loc, Type type) const;

  /// Creates the op with the type, location and attributes of `last`.
  Value createInPlaceOf(OpBuilder &builder, Value last) const;

private:
  OperationName name;
  Value input;
  NamedAttrList settings;
};

/// Adds the canonicalization patterns that keep every bit.
void populateExactCanonicalizations(RewritePatternSet &patterns);

} // namespace mlir::pool::detail

#endif // POOLDIALECT_LIB_IR_REWRITING_H
