//===- ReductionIntervals.cpp - The allowed error of a float pool ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Reduction.h"

#include <algorithm>

using namespace mlir;
using namespace mlir::pool::reference;

static Interval negate(Interval interval) {
  return {-interval.upper, -interval.lower, interval.hasNan};
}

static Interval getAllowedExtremes(const Reduction &reduction,
                                   ArrayRef<Interval> taps) {
  bool isMin = reduction.kind == Reduction::Min;
  Interval best = Interval::of(-INFINITY);
  for (Interval tap : taps) {
    if (isMin)
      tap = negate(tap);
    if (tap.hasNan && reduction.ignoresNan)
      tap = {-INFINITY, tap.upper};
    if (!tap.hasNumbers())
      return tap;
    best = {std::max(best.lower, tap.lower), std::max(best.upper, tap.upper),
            best.hasNan || tap.hasNan};
  }
  return isMin ? negate(best) : best;
}

namespace {
/// Bounds a sum whose terms are added in any order.
struct SumBounds {
  void add(long double least, long double most) {
    lower += least;
    upper += most;
    negative += std::min(least, 0.0L);
    positive += std::max(most, 0.0L);
    holdsInfinity |= least == INFINITY;
    holdsMinusInfinity |= most == -INFINITY;
    magnitude += std::max(std::isinf(least) ? 0 : std::abs(least),
                          std::isinf(most) ? 0 : std::abs(most));
  }

  long double lower = 0, upper = 0;
  /// The extremes that a partial sum can reach.
  long double negative = 0, positive = 0;
  long double magnitude = 0;
  bool holdsInfinity = false, holdsMinusInfinity = false;
};
} // namespace

static Interval getAllowedSums(const Reduction &reduction,
                               ArrayRef<Interval> taps, int64_t cells) {
  bool takesPowers =
      reduction.kind == Reduction::L2 || reduction.kind == Reduction::Lp;
  SumBounds sum;
  Interval result;
  for (const Interval &tap : taps) {
    if (!tap.hasNumbers())
      return tap;
    result.hasNan |= tap.hasNan;
    long double first = reduction.getTerm(tap.lower);
    long double second =
        tap.lower == tap.upper ? first : reduction.getTerm(tap.upper);
    sum.add(takesPowers && tap.contains(0) ? 0 : std::min(first, second),
            std::max(first, second));
  }

  const Precision &accumulator = *reduction.accumulator;
  long double limit = accumulator.largest * (1 - accumulator.tolerance);
  bool mayOverflow = sum.positive > limit;
  bool mayOverflowBelow = sum.negative < -limit;
  result.hasNan |= mayOverflow && mayOverflowBelow;
  if (mayOverflow && !sum.holdsMinusInfinity)
    result.include(INFINITY);
  if (mayOverflowBelow && !sum.holdsInfinity)
    result.include(-INFINITY);
  if (sum.holdsInfinity || sum.holdsMinusInfinity)
    return result;

  // Each power, and the quotient, may underflow.
  int64_t numTaps = taps.size();
  long double slack = 0;
  if (sum.magnitude != 0)
    slack = (takesPowers ? 0 : sum.magnitude * accumulator.tolerance) +
            accumulator.smallest *
                (1.0L * numTaps + reduction.getDivisor(numTaps, cells));
  long double lower = sum.lower - slack, upper = sum.upper + slack;
  if (sum.negative == 0)
    lower = std::max(lower, 0.0L);
  Interval finished = Interval::of(reduction.finishSum(lower, numTaps, cells));
  finished.include(reduction.finishSum(upper, numTaps, cells));
  result.include(takesPowers ? accumulator.widen(finished) : finished);
  return result;
}

Interval Reduction::reduceIntervals(ArrayRef<Interval> taps,
                                    int64_t cells) const {
  Interval interval =
      kind == Max || kind == Min
          ? getAllowedExtremes(*this, taps)
          : accumulator->includeRounded(getAllowedSums(*this, taps, cells));
  if (!interval.hasNumbers())
    return interval;
  return element->includeRounded(
      {clamp(interval.lower), clamp(interval.upper), interval.hasNan});
}
