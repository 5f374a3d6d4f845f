//===- Reduction.h - What a pool makes of one window ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_LIB_REFERENCE_REDUCTION_H
#define POOLDIALECT_LIB_REFERENCE_REDUCTION_H

#include "PoolDialect/IR/PoolOps.h"
#include "Tensor.h"

namespace mlir::pool::reference {

/// The arithmetic of a named pool. Each method takes the taps of one window
/// that lie inside the input, and the window's number of `cells`.
struct Reduction {
  enum Kind { Avg, Mean, Sum, L2, Lp, Max, Min };

  explicit Reduction(PoolingOpInterface op);

  /// Returns the result before it is rounded to the element type (rules V1 to
  /// V6).
  double reduceFloats(ArrayRef<double> taps, int64_t cells) const;

  /// Returns the result for integers or codes (rules Q1 to Q4). It never falls
  /// as a tap rises.
  int64_t reduceCodes(ArrayRef<int64_t> taps, int64_t cells) const;

  /// Returns the allowed results for floats that lie in the given intervals
  /// (rules E1 to E3).
  Interval reduceIntervals(ArrayRef<Interval> taps, int64_t cells) const;

  /// Returns what a sum is divided by (rule V2).
  int64_t getDivisor(int64_t numTaps, int64_t cells) const;

  /// Returns the result for the sum of the taps, or of their powers.
  long double finishSum(long double sum, int64_t numTaps, int64_t cells) const;

  /// Returns what a tap adds to the sum.
  long double getTerm(double tap) const;

  double clamp(double value) const {
    return value < lowerBound   ? lowerBound
           : value > upperBound ? upperBound
                                : value;
  }

  Kind kind;
  Type inputType;
  Type resultType;
  bool ignoresNan;
  bool countsPadding;
  double power = 1;
  /// The clamp in the result's type, within the range of that type.
  double lowerBound = -INFINITY;
  double upperBound = INFINITY;
  /// Set for floats.
  std::optional<Precision> element;
  std::optional<Precision> accumulator;
};

/// Returns the code of `type` nearest to `real`, or the zero code for NaN (rule
/// Q5).
int64_t quantize(double real, Type type, bool tiesToEven = false);

} // namespace mlir::pool::reference

#endif // POOLDIALECT_LIB_REFERENCE_REDUCTION_H
