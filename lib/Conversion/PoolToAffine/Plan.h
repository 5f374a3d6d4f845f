//===- Plan.h - The choice of a schedule ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_LIB_CONVERSION_POOLTOAFFINE_PLAN_H
#define POOLDIALECT_LIB_CONVERSION_POOLTOAFFINE_PLAN_H

#include "Nest.h"
#include "VectorTarget.h"

namespace mlir::pool {

enum class Schedule {
  /// Small windows: a tile of outputs straight from the input, in registers.
  Tile,
  /// Small windows that overlap: a walk along the rows, in registers.
  Slide,
  /// Large windows: rows into a line buffer, then along the line.
  Line,
  /// Very tall windows: along each row, then prefixes and suffixes of rows.
  Scan,
  /// Anything: loops over the taps of each output.
  Reduce,
};

/// What the lanes of a vector run along.
enum class LaneAxis {
  Channels,
  /// The flat row of pixels and channels, for few channels.
  Row,
  /// The contiguous elements of one window, for few channels.
  Window,
};

/// A schedule with its block sizes.
struct Plan {
  Schedule schedule = Schedule::Reduce;
  LaneAxis laneAxis = LaneAxis::Channels;
  int64_t width = 1;
  /// The outputs that are computed together, along each axis.
  int64_t rows = 1;
  int64_t columns = 1;
  int64_t channelBlock = 1;
  /// The output columns that one filling of the line buffer serves.
  int64_t lineColumns = 0;
  /// The elements from one row of the line buffer to the next.
  int64_t lineStride = 0;
  int64_t scratchElements = 0;
  /// Whether the line buffer holds just the input's row, which is static and
  /// short enough to unroll.
  bool omitsPadding = false;
  /// Nonzero if a reduction sweeps over so many channels for each few taps, and
  /// keeps their totals in a buffer of its own.
  int64_t sweptChannels = 0;

  /// What dynamic sizes must meet, besides holding the blocks.
  int64_t minChannels = 0;
  int64_t minImageElements = 0;
  /// Nonzero if the plan prefetches, which pays only for so many elements.
  int64_t minPrefetched = 0;
  std::optional<int64_t> exactChannels = std::nullopt;
};

struct PlanOptions {
  VectorTarget target;
  int64_t elementBytes = 4;
  int64_t accumulatorBytes = 4;
  /// The width in which a short run of taps can be added.
  int64_t runBytes = 4;
  int64_t maxScratchBytes = 0;
  std::optional<Schedule> forced = std::nullopt;
  /// May size the blocks, but must not change a bit of any result.
  int64_t threads = 1;

  int64_t getLanes() const { return target.getLanes(accumulatorBytes); }
  bool allows(Schedule schedule) const { return !forced || forced == schedule; }
};

/// Returns the plans for `nest`, to be tried in order at run time. The last one
/// takes any sizes, and is the only one if the sizes that matter are static.
SmallVector<Plan> choosePlans(const Nest &nest, const PlanOptions &options);

/// Returns by how many outputs a walk along `axis` trails its input. The
/// leading padding must be static.
int64_t getLag(const Axis &axis);

/// Returns by how much shuffles lengthen a window in each stage. Nine take as
/// many steps in two stages of three as in three of two.
inline int64_t getRadix(int64_t size) { return size == 9 ? 3 : 2; }

/// Returns the fewest vectors of `width` that hold a whole number of pixels.
int64_t getPeriod(int64_t channels, int64_t width);

} // namespace mlir::pool

#endif // POOLDIALECT_LIB_CONVERSION_POOLTOAFFINE_PLAN_H
