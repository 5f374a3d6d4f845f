//===- Tensor.h - A computed tensor and its allowed error -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_LIB_REFERENCE_TENSOR_H
#define POOLDIALECT_LIB_REFERENCE_TENSOR_H

#include "PoolDialect/Support/HostTensor.h"

#include <cmath>
#include <optional>
#include <vector>

namespace mlir::pool::reference {

/// The values that are allowed for one element. It starts out empty.
struct Interval {
  double lower = INFINITY;
  double upper = -INFINITY;
  bool hasNan = false;

  static Interval of(double value) {
    Interval interval;
    interval.include(value);
    return interval;
  }

  bool hasNumbers() const { return lower <= upper; }
  bool isSingleValue() const { return hasNan ? !hasNumbers() : lower == upper; }
  bool contains(double value) const {
    return std::isnan(value) ? hasNan : lower <= value && value <= upper;
  }

  void include(double value) {
    hasNan |= std::isnan(value);
    lower = std::fmin(lower, value);
    upper = std::fmax(upper, value);
  }
  void include(const Interval &other) {
    hasNan |= other.hasNan;
    lower = std::fmin(lower, other.lower);
    upper = std::fmax(upper, other.upper);
  }
};

/// What the accuracy rules need to know of a float type.
class Precision {
public:
  explicit Precision(Type type);

  /// Returns the precision that sums of `type` are computed in.
  static Precision getAccumulator(Type type);

  double round(double value) const;

  /// Returns `interval` together with what it rounds to. Both are allowed,
  /// since a fused kernel does not round between its ops.
  Interval includeRounded(Interval interval) const;

  /// Returns `interval` with the tolerance added at both ends.
  Interval widen(Interval interval) const;

  /// The allowed error, relative to the computation on magnitudes.
  double tolerance;
  double smallest;
  double largest;

private:
  const llvm::fltSemantics *semantics;
};

/// The interpreter's value. A scalar has rank 0.
struct Tensor {
  HostTensor values;
  /// One per element, or none if only `values` are allowed.
  std::vector<Interval> intervals;

  bool isExact() const { return intervals.empty(); }

  double getNumber(int64_t offset) const {
    return values.isFloat() ? values.getFloat(offset)
                            : values.getInteger(offset);
  }
  Interval getInterval(int64_t offset) const {
    return isExact() ? Interval::of(getNumber(offset)) : intervals[offset];
  }

  /// Sets the element at `offset` to one of `source`. A tensor that is exact
  /// stays so, and loses the element's interval.
  void copy(int64_t offset, const Tensor &source, int64_t sourceOffset);

  /// Gives each element an interval that holds just its value.
  void addIntervals();

  /// Frees the intervals if they allow nothing but the values.
  void dropExactIntervals();
};

/// Returns the indices of the element at a row-major `offset`.
SmallVector<int64_t> getIndices(ArrayRef<int64_t> shape, int64_t offset);

/// Returns the row-major offset of `indices`, if they lie within `shape`.
std::optional<int64_t> getOffset(ArrayRef<int64_t> shape,
                                 ArrayRef<int64_t> indices);

} // namespace mlir::pool::reference

#endif // POOLDIALECT_LIB_REFERENCE_TENSOR_H
