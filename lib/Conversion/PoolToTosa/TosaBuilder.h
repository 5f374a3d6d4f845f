//===- TosaBuilder.h - Builds TOSA ops on static tensors ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_LIB_CONVERSION_POOLTOTOSA_TOSABUILDER_H
#define POOLDIALECT_LIB_CONVERSION_POOLTOTOSA_TOSABUILDER_H

#include "PoolDialect/IR/Geometry.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/Builders.h"

namespace mlir::pool::detail {

inline ArrayRef<int64_t> getShape(Value tensor) {
  return cast<ShapedType>(tensor.getType()).getShape();
}

/// Every tensor here has a static shape. A step that would change nothing
/// builds nothing.
class TosaBuilder : public ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  /// Returns `value` as a float or a signed integer of `type`.
  TypedAttr getNumber(Type type, double value);

  Value splat(RankedTensorType type, double value);
  /// Builds a constant with one element, which broadcasts at `rank`.
  Value constant(Type element, double value, int64_t rank = 1);
  Value constantFor(Value tensor, double value);

  /// Builds an elementwise `OpT` whose first operand is `tensor`.
  template <typename OpT, typename... Rest>
  Value map(Value tensor, Rest... rest) {
    return OpT::create(*this, tensor.getType(), tensor, rest...);
  }
  template <typename OpT, typename... Rest>
  Value mapWith(Value tensor, double operand, Rest... rest) {
    return map<OpT>(tensor, constantFor(tensor, operand), rest...);
  }
  Value multiply(Value lhs, Value rhs, int64_t shift = 0);
  Value convert(Value tensor, Type element);
  Value clamp(Value tensor, double lower, double upper);

  Value reshape(Value tensor, ArrayRef<int64_t> shape);
  /// Transposes `tensor` so that its axis `from` becomes the axis `to`.
  Value moveAxis(Value tensor, int64_t from, int64_t to);
  Value pad(Value tensor, int64_t axis, int64_t before, int64_t after,
            double value);
  Value keepLeading(Value tensor, ArrayRef<int64_t> shape);
  /// The `axes` stay, with size 1.
  Value sumOver(Value tensor, ArrayRef<int64_t> axes);
};

/// How TOSA's pools reduce a window.
struct Reduction {
  enum Kind { Max, Average, AverageWithPadding, Sum };

  Kind kind;
  bool ignoreNan = false;
  /// What a counted cell of padding holds.
  int64_t zeroCode = 0;
  /// The integer that an average's ties round away from.
  int64_t roundingCenter = 0;
};

/// Pools the spatial axes of `tensor`, which has its channels last. What TOSA
/// cannot express is reported with `emitError`.
FailureOr<Value> buildWindows(TosaBuilder &builder, Value tensor,
                              ArrayRef<WindowAxis> axes, Reduction reduction,
                              function_ref<InFlightDiagnostic()> emitError);

} // namespace mlir::pool::detail

#endif // POOLDIALECT_LIB_CONVERSION_POOLTOTOSA_TOSABUILDER_H
