//===- Windows.h - Windows as TFLite can spell them -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_LIB_TARGET_TFLITE_WINDOWS_H
#define POOLDIALECT_LIB_TARGET_TFLITE_WINDOWS_H

#include "PoolDialect/IR/Geometry.h"
#include "mlir/IR/BuiltinTypeInterfaces.h"

namespace mlir::pool::tflite {

/// The most pools or slices that one op may become.
constexpr int64_t kMaxPieces = 1024;
constexpr int64_t kDynamic = ShapedType::kDynamic;

/// A window along one axis of an input, which may be of dynamic size.
struct Axis {
  Axis() = default;
  Axis(const WindowAxis &window, int64_t input);

  bool isStatic() const { return input != kDynamic; }
  bool isPadded() const { return !isKnown || before || after; }
  bool fitsValid() const { return !isPadded() && !overhang; }
  bool fitsSame() const;
  int64_t countTaps(int64_t position, bool countsPad) const;

  WindowAxis window;
  int64_t input = 1, output = 1;
  /// The padding that windows reach, and what they reach beyond it. For a
  /// dynamic size, `overhang` is the most that this can be.
  int64_t before = 0, after = 0, overhang = 0;
  /// Whether those three hold for every size that the input may have.
  bool isKnown = true;
};

/// Neighbouring windows along an axis that lie inside the input.
struct Run {
  int64_t start, size, stride, count;
};

/// Cuts each window to the input, and counts those of which nothing is left.
/// Stops after more than `kMaxPieces` runs.
SmallVector<Run> findRuns(const Axis &axis, int64_t &emptyBefore,
                          int64_t &emptyAfter);

/// The same for the windows of an adaptive pool.
SmallVector<Run> findAdaptiveRuns(int64_t input, int64_t output);

} // namespace mlir::pool::tflite

#endif // POOLDIALECT_LIB_TARGET_TFLITE_WINDOWS_H
