//===- Windows.h - The elements that each window reads --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_LIB_REFERENCE_WINDOWS_H
#define POOLDIALECT_LIB_REFERENCE_WINDOWS_H

#include "PoolDialect/IR/PoolOps.h"

#include <vector>

namespace mlir::pool::reference {

struct Window {
  /// The input offsets of the taps inside the input, ascending.
  std::vector<int64_t> taps;
  /// The number of taps inside the input and its padding.
  int64_t cells = 0;
};

/// The windows of a pool on an input of a given shape. This deliberately uses
/// none of Geometry.h's arithmetic, so that each can catch the other out.
class Windows {
public:
  Windows(PoolingOpInterface op, ArrayRef<int64_t> inputShape);

  /// Returns the number of windows along each axis of the input.
  SmallVector<int64_t> getCounts() const;

  /// Fills `window` for the result element at a row-major `offset`.
  void get(int64_t offset, Window &window) const;

private:
  /// Wide enough that no position of any window overflows.
  using Position = __int128;

  /// An axis that is not pooled has a sliding window of size 1.
  struct Axis {
    int64_t input = 0;
    int64_t count = 0;
    bool isAdaptive = false;
    Position size = 1, stride = 1, dilation = 1, before = 0, after = 0;
  };

  /// The taps of one window along one axis.
  struct Taps {
    int64_t first, step, count, cells;
  };

  static Axis getSlidingAxis(WindowAttr window, unsigned index, int64_t input);
  static Taps getTaps(const Axis &axis, int64_t index);

  SmallVector<Axis> axes;
};

} // namespace mlir::pool::reference

#endif // POOLDIALECT_LIB_REFERENCE_WINDOWS_H
