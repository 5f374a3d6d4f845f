//===- Tensor.cpp - A computed tensor and its allowed error ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Tensor.h"

#include "llvm/ADT/APFloat.h"

#include <algorithm>

using namespace mlir;
using namespace mlir::pool::reference;

Precision::Precision(Type type)
    : semantics(&cast<FloatType>(type).getFloatSemantics()) {
  tolerance = type.isF64()   ? 1e-12
              : type.isF32() ? 1e-5
              : type.isF16() ? 1e-3
                             : 8e-3;
  smallest = APFloat::getSmallest(*semantics).convertToDouble();
  largest = APFloat::getLargest(*semantics).convertToDouble();
}

Precision Precision::getAccumulator(Type type) {
  return Precision(type.isF64() ? type : Float32Type::get(type.getContext()));
}

double Precision::round(double value) const {
  if (semantics == &APFloat::IEEEdouble())
    return value;
  if (semantics == &APFloat::IEEEsingle())
    return static_cast<float>(value);
  APFloat rounded(value);
  bool losesInfo = false;
  rounded.convert(*semantics, APFloat::rmNearestTiesToEven, &losesInfo);
  return rounded.convertToDouble();
}

Interval Precision::includeRounded(Interval interval) const {
  if (!interval.hasNumbers() || semantics == &APFloat::IEEEdouble())
    return interval;
  for (double bound : {interval.lower, interval.upper}) {
    interval.include(round(bound));
    // Half types are computed in f32.
    interval.include(static_cast<float>(bound));
    interval.include(round(static_cast<float>(bound)));
  }
  return interval;
}

Interval Precision::widen(Interval interval) const {
  // An error cannot change a sign, nor move a zero or an infinity.
  auto move = [&](double bound, double direction) {
    if (std::isinf(bound) || bound == 0)
      return bound;
    double moved = bound + direction * (std::abs(bound) * tolerance + smallest);
    return std::signbit(moved) == std::signbit(bound) ? moved : 0;
  };
  return {move(interval.lower, -1), move(interval.upper, 1), interval.hasNan};
}

void Tensor::copy(int64_t offset, const Tensor &source, int64_t sourceOffset) {
  unsigned size = values.getElementSize();
  std::copy_n(source.values.getBytes().data() + sourceOffset * size, size,
              values.getBytes().data() + offset * size);
  if (!isExact())
    intervals[offset] = source.getInterval(sourceOffset);
}

void Tensor::addIntervals() {
  intervals.resize(values.getNumElements());
  for (auto [offset, interval] : llvm::enumerate(intervals))
    interval = Interval::of(getNumber(offset));
}

void Tensor::dropExactIntervals() {
  if (llvm::all_of(intervals, [](const Interval &interval) {
        return interval.isSingleValue();
      }))
    intervals = std::vector<Interval>();
}

SmallVector<int64_t> pool::reference::getIndices(ArrayRef<int64_t> shape,
                                                 int64_t offset) {
  SmallVector<int64_t> indices(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; offset /= shape[axis])
    indices[axis] = offset % shape[axis];
  return indices;
}

std::optional<int64_t> pool::reference::getOffset(ArrayRef<int64_t> shape,
                                                  ArrayRef<int64_t> indices) {
  int64_t offset = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (indices[axis] < 0 || indices[axis] >= shape[axis])
      return std::nullopt;
    offset = offset * shape[axis] + indices[axis];
  }
  return offset;
}
