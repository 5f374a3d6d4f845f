//===- ChannelPlanner.h - What plans for many channels go by --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_LIB_CONVERSION_POOLTOAFFINE_CHANNELPLANNER_H
#define POOLDIALECT_LIB_CONVERSION_POOLTOAFFINE_CHANNELPLANNER_H

#include "Planners.h"

#include <numeric>

namespace mlir::pool {

/// Memory is fast in runs of so many bytes, however pixels crowd.
constexpr int64_t kBurstBytes = 256;

/// The rules for lanes that run across the channels.
struct ChannelPlanner {
  const SlidingNest &nest;
  Channels channels;
  const PlanOptions &options;

  const Axis &rows = nest.rows;
  const Axis &columns = nest.columns;
  int64_t registers = options.target.registers;
  bool hasManyRegisters = registers >= 32;
  bool isForced = options.forced.has_value();
  int64_t size = std::max(rows.window.size, columns.window.size);
  /// Whether a cell lies in at most three windows along each axis.
  bool hasLittleOverlap = std::max(getOverlap(rows), getOverlap(columns)) <= 3;
  bool isStrided = columns.window.stride > 1;
  bool isWidened = options.elementBytes < options.accumulatorBytes;
  int64_t width =
      getChannelWidth(channels.count, options.getLanes(), options.target);
  int64_t vectorBytes = width * options.accumulatorBytes;
  int64_t readBytes = width * options.elementBytes;
  int64_t pixelVectors = llvm::divideCeil(channels.count, width);
  int64_t pixelBytes = channels.count * options.elementBytes;
  /// The sets of an L1 cache repeat with each page, so one channel of all
  /// pixels falls into one set for so many bytes of a page. There, loads evict
  /// the lines of stores that are still on their way.
  int64_t crowding = std::gcd(pixelBytes, kPageBytes);
  bool isCrowded = crowding >= kCrowdedBytes;
  /// The block of channels that spreads over a quarter of the sets.
  int64_t spreadBytes = std::min(crowding / 4, 2 * kBurstBytes);

  Plan start(Schedule schedule, int64_t vectors) const {
    Plan plan{schedule, LaneAxis::Channels, width};
    plan.channelBlock =
        getBlockVectors(channels.count, width, vectors, options) * width;
    return plan;
  }

  /// Rows that lie whole pages apart compete for the same cache sets.
  bool doRowsCollide() const {
    std::optional<int64_t> pixels = columns.input.getConstant();
    return pixels && *pixels * pixelBytes % kPageBytes == 0;
  }

  /// Only a walk gives the last few channels of a small pixel a narrow vector.
  bool needsNarrowVector() const {
    int64_t maxVectors = size <= 3 ? 4 : hasManyRegisters ? 3 : 2;
    return size <= 5 && channels.count % width != 0 && channels.count > width &&
           pixelVectors <= maxVectors;
  }

  bool prefersTile() const;
  bool prefersLine() const;
  int64_t getSlidingVectors() const;
  int64_t getMaxSlidingRows(int64_t vectors) const;
  std::optional<Plan> planSlide() const;
  std::optional<Plan> planTile() const;

  std::optional<Plan> planScan() const;
  int64_t getLineBlockBytes() const;
  Plan startLine() const;
  std::optional<Plan> planShortRows() const;
  std::optional<Plan> planLine() const;
};

} // namespace mlir::pool

#endif // POOLDIALECT_LIB_CONVERSION_POOLTOAFFINE_CHANNELPLANNER_H
