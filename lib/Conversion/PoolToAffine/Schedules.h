//===- Schedules.h - The emitters of the schedules ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_LIB_CONVERSION_POOLTOAFFINE_SCHEDULES_H
#define POOLDIALECT_LIB_CONVERSION_POOLTOAFFINE_SCHEDULES_H

#include "AxisTile.h"
#include "Plan.h"

namespace mlir::pool {

/// `scratch` has the plan's number of elements of the kernel's state type.
void emitTileSchedule(Kernel &kernel, const SlidingNest &nest,
                      const Plan &plan);
void emitLineSchedule(Kernel &kernel, const SlidingNest &nest, const Plan &plan,
                      Value scratch);
void emitReduceSchedule(Kernel &kernel, const Nest &nest, const Plan &plan,
                        Value scratch);

/// A few output rows of one image and depth: what the tile and the line
/// schedule have in common. Both reduce its depth and its rows first, which
/// vectorizes for any number of channels.
class Band {
public:
  Band(Kernel &kernel, const SlidingNest &nest, Index image, Index depth,
       Index firstRow, int64_t rows);

  /// Calls `body` for each band and each origin of the `columns`, or once
  /// with the origin 0 if `columns` is null.
  static void forEach(Kernel &kernel, const SlidingNest &nest, int64_t rows,
                      std::optional<Blocks> columns,
                      function_ref<void(Band &, Index firstColumn)> body);

  /// Returns, for each row, its windows' combination at an `offset` of a row.
  Partials reduceRows(Index offset, Lanes lanes);

  /// Writes results at an `offset` of a `row`, given their counts along it.
  void write(Index row, Index offset, Lanes lanes, Partial partial,
             Counts columnCounts);

private:
  Kernel &kernel;
  const SlidingNest &nest;
  Index firstRow;
  Index inputOffset;
  Index outputOffset;
  AxisTile depthTile;
  AxisTile rowTile;
};

/// Calls `body` for vectors of `width` that cover `channels`, which are no
/// fewer unless they are static.
void forEachChannelVector(Kernel &kernel, Index channels, int64_t width,
                          function_ref<void(Index first, Lanes)> body);

} // namespace mlir::pool

#endif // POOLDIALECT_LIB_CONVERSION_POOLTOAFFINE_SCHEDULES_H
