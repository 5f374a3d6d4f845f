//===- Geometry.h - Window arithmetic along one axis ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_IR_GEOMETRY_H
#define POOLDIALECT_IR_GEOMETRY_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"

#include <cstdint>
#include <optional>

#include "PoolDialect/IR/PoolEnums.h.inc"

namespace mlir::pool {

/// A window along one axis.
struct WindowAxis {
  int64_t size = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  Padding padding = Padding::Valid;
  /// Zero unless the padding is explicit.
  int64_t padBefore = 0;
  int64_t padAfter = 0;
  bool ceilMode = false;

  /// Returns the distance from the first tap to the last, both included.
  int64_t getSpan() const { return (size - 1) * dilation + 1; }
  bool isSame() const {
    return padding == Padding::SameUpper || padding == Padding::SameLower;
  }
};

/// What a window comes to on an input of some size.
template <typename T>
struct AxisExtents {
  /// The number of windows, zero if none fits.
  T output;
  T padBefore;
  T padAfter;
};

/// Returns the extents of a valid `axis` on `input` elements, or nothing if
/// they overflow 64 bits.
std::optional<AxisExtents<int64_t>> resolveAxis(const WindowAxis &axis,
                                                int64_t input);

/// Builds the same arithmetic for an `input` size that may be dynamic.
AxisExtents<OpFoldResult> resolveAxis(OpBuilder &builder, Location loc,
                                      const WindowAxis &axis,
                                      OpFoldResult input);

/// Returns the axes of a tensor of `rank` that are neither batch nor channel.
SmallVector<int64_t> getSpatialAxes(int64_t rank, bool channelsFirst);

} // namespace mlir::pool

#endif // POOLDIALECT_IR_GEOMETRY_H
