//===- PlanAcrossChannels.cpp - Plans for many channels -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ChannelPlanner.h"

using namespace mlir;
using namespace mlir::pool;

/// A tile reads memory in the order of its addresses, but more than once. That
/// is best while the pixels that it shares with the last tile are still in L1.
bool ChannelPlanner::prefersTile() const {
  if (nest.depth.window.size > 1 || needsNarrowVector())
    return false;
  bool isWide = options.elementBytes >= 4 && !isWidened;
  if (hasManyRegisters)
    return size <= 3 && isWide &&
           (isStrided ? pixelBytes < kCrowdedBytes
                      : 2 * pixelBytes <= kCrowdedBytes);
  // A walk could take only as many of dynamic channels as there must be.
  if (!channels.isExact)
    return size <= 5 && !isCrowded;
  if (pixelBytes <= (isStrided ? kBurstBytes : kCacheLineBytes))
    return false;
  if (size > 3)
    return size <= 5 && !hasLittleOverlap &&
           (options.accumulatorBytes == 1 ? crowding : pixelBytes) <
               kBurstBytes;
  return isWide && pixelBytes <= (size == 2 ? 2 : 1) * kCrowdedBytes;
}

/// Large windows and bursts leave a walk too few registers for its rows.
bool ChannelPlanner::prefersLine() const {
  if (prefersTile() || needsNarrowVector())
    return false;
  if (hasLittleOverlap && size > 3)
    return isCrowded && !hasManyRegisters;
  if (hasManyRegisters)
    return size > 3 &&
           (isCrowded || (size > 5 && options.accumulatorBytes >= 4));
  if (size == 3)
    return isCrowded && !isStrided && !isWidened &&
           nest.depth.window.size == 1 && !rows.output.isDynamic();
  return size > 5 || (size > 3 && pixelBytes > kCacheLineBytes);
}

int64_t ChannelPlanner::getSlidingVectors() const {
  // A whole pixel makes each row one stream, which is worth a few spills.
  if (needsNarrowVector() || (hasLittleOverlap && isStrided &&
                              pixelVectors * vectorBytes <= kBurstBytes))
    return pixelVectors;

  // Dynamic sizes have more versions of the code.
  int64_t spread = std::min<int64_t>(spreadBytes / readBytes,
                                     rows.output.isDynamic() ? 4 : 8);
  if (!hasLittleOverlap)
    return std::clamp<int64_t>(spread, hasManyRegisters ? 1 : 2, 2);
  bool isDeep = nest.depth.window.size > 1;
  if (isStrided && !isDeep)
    return std::max<int64_t>(spread, 4);
  // With room in the sets, the registers are better spent on rows.
  bool hasRoom = !doRowsCollide() && readBytes >= kCacheLineBytes &&
                 !rows.output.isDynamic() && !isDeep;
  return std::max<int64_t>(spread, hasRoom ? 1 : 2);
}

/// Each band reads the rows that it shares with the last one again, so bands
/// are as tall as the cache's sets let them be.
int64_t ChannelPlanner::getMaxSlidingRows(int64_t vectors) const {
  if (isCrowded && doRowsCollide())
    return 2;
  // LLVM takes seconds over the addresses of many rows of dynamic length.
  if (columns.input.isDynamic() && rows.window.stride > 1)
    return size > 3 ? 1 : 2;
  if (rows.window.stride > 2)
    return 2;
  if (rows.output.isDynamic() || vectors > 1)
    return 4;
  // Wider accumulators leave a large window bound by arithmetic.
  return size <= 3 ? 10 : options.accumulatorBytes == 1 ? 6 : 4;
}

std::optional<Plan> ChannelPlanner::planSlide() const {
  int64_t open = getOverlap(columns) - 1;
  if (size > 7 || nest.depth.window.size > kMaxTiledDepth || open == 0 ||
      (!isForced &&
       (rows.kind == Axis::Kept || prefersTile() || prefersLine())))
    return std::nullopt;

  // A step is unrolled whole, several times over.
  int64_t maxLoads = rows.output.isDynamic() ? 80 : 128;
  int64_t loads = nest.depth.window.size * columns.window.stride *
                  (rows.window.size + std::min(rows.window.stride, size));
  Plan plan =
      start(Schedule::Slide, std::min(getSlidingVectors(), maxLoads / loads));
  int64_t vectors = plan.channelBlock / width;
  // Widening and narrowing take registers of their own.
  int64_t fitting =
      (registers - (isWidened ? 8 : registers / 4)) / (open * vectors);
  if (getOverlap(rows) > 1)
    plan.rows = balance(rows.output, std::min(std::max<int64_t>(fitting, 2),
                                              getMaxSlidingRows(vectors)));
  // Two windows at a time share the sum of their new cells. That takes more
  // registers, which bursts and large windows need more.
  if (!isStrided && open > 1 &&
      (hasManyRegisters ? plan.rows < fitting || !isCrowded
                        : hasLittleOverlap || options.accumulatorBytes == 1))
    plan.columns = cap(columns.output, 2);
  // Without truncating stores, two vectors are narrowed together.
  if (isWidened && !options.target.hasMasks &&
      std::min(plan.channelBlock, channels.count) >= 2 * width)
    plan.width *= 2;
  return plan;
}

std::optional<Plan> ChannelPlanner::planTile() const {
  bool overlaps = getOverlap(rows) > 1 || getOverlap(columns) > 1;
  bool yields = overlaps && rows.kind != Axis::Kept && prefersLine();
  if (nest.depth.window.size > kMaxTiledDepth ||
      (isForced ? size > 8 : size > 5 || yields))
    return std::nullopt;

  Plan plan = start(Schedule::Tile, 1);
  // A stride multiplies the rows that a tile reads at once.
  int64_t height = rows.window.stride == 1                ? 4
                   : size > 3 || rows.output.isDynamic()  ? 2
                   : doRowsCollide() || !hasManyRegisters ? 3
                                                          : 4;
  if (getOverlap(rows) > 1)
    plan.rows = balance(rows.output, height);
  // With one column, each row stays one stream even of large pixels.
  int64_t overlap = getOverlap(columns);
  bool isOneColumn =
      overlap <= 3 && plan.rows > 1 &&
      (hasManyRegisters ? 2 * pixelBytes > kCrowdedBytes
                        : 2 * pixelBytes >= kCrowdedBytes || overlap == 2);
  if (overlap > 1 && !isOneColumn)
    plan.columns =
        balance(columns.output, overlap > (hasManyRegisters ? 2 : 3) ? 4 : 2);
  return plan;
}

std::optional<Plan> pool::planAcrossChannels(const SlidingNest &nest,
                                             Channels channels,
                                             const PlanOptions &options) {
  using Step = std::optional<Plan> (ChannelPlanner::*)() const;
  const std::pair<Schedule, Step> steps[] = {
      {Schedule::Scan, &ChannelPlanner::planScan},
      {Schedule::Slide, &ChannelPlanner::planSlide},
      {Schedule::Tile, &ChannelPlanner::planTile},
      {Schedule::Line, &ChannelPlanner::planLine}};
  ChannelPlanner planner{nest, channels, options};
  for (auto [schedule, step] : steps)
    if (options.allows(schedule))
      if (std::optional<Plan> plan = (planner.*step)())
        return plan;
  return std::nullopt;
}
