//===- PlanAcrossChannels.cpp - Plans for many channels -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planners.h"

#include <numeric>

using namespace mlir;
using namespace mlir::pool;

/// Where pixels crowd, memory is fast only for this many bytes in a row.
constexpr int64_t kBurstBytes = 256;

namespace {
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
  int64_t width =
      getChannelWidth(channels.count, options.getLanes(), options.target);
  int64_t vectorBytes = width * options.accumulatorBytes;
  int64_t pixelVectors = llvm::divideCeil(channels.count, width);
  int64_t pixelBytes = channels.count * options.elementBytes;
  /// The sets of an L1 cache repeat with each page, so one channel of all
  /// pixels falls into one set for so many bytes of a page. There, loads evict
  /// the lines of stores that are still on their way.
  int64_t crowding = std::gcd(pixelBytes, kPageBytes);
  bool isCrowded = crowding >= kCrowdedBytes;

  Plan start(Schedule schedule, int64_t vectors) const {
    Plan plan{schedule, LaneAxis::Channels, width};
    plan.channelBlock = balance(pixelVectors, vectors) * width;
    return plan;
  }

  /// Rows that lie whole pages apart compete for the same cache sets.
  bool doRowsCollide() const {
    std::optional<int64_t> pixels = columns.input.getConstant();
    return pixels && *pixels * pixelBytes % kPageBytes == 0;
  }

  std::optional<Plan> planScan() const;
  int64_t getSlidingVectors() const;
  int64_t getMaxSlidingRows(int64_t vectors) const;
  std::optional<Plan> planSlide() const;
  std::optional<Plan> planTile() const;
  std::optional<Plan> planWholeImage() const;
  std::optional<Plan> planLine() const;
};
} // namespace

std::optional<Plan> ChannelPlanner::planScan() const {
  // Lower windows are faster with a line buffer, and higher ones would make the
  // sums too long.
  constexpr int64_t kMaxHeight = 128;
  int64_t minHeight = !doRowsCollide() ? 20 : isCrowded ? 12 : 8;
  const WindowAxis &window = rows.window;
  if (window.stride > 1 || window.dilation > 1 || window.size > kMaxHeight ||
      window.size < (isForced ? 2 : minHeight) ||
      (!isForced && planWholeImage()))
    return std::nullopt;

  int64_t group = getGroupSize(columns, options.target);
  // One more vector in each slot keeps the slots out of each other's cache
  // sets.
  int64_t slotVectors =
      options.maxScratchBytes / (vectorBytes * (window.size + 1)) - 1;
  if (slotVectors < group)
    return std::nullopt;
  Plan plan = start(Schedule::Scan,
                    std::min(kBurstBytes / vectorBytes, slotVectors / group));
  int64_t groups = slotVectors * width / (plan.channelBlock * group);
  plan.columns = group;
  plan.lineColumns = llvm::alignTo(cap(columns.output, groups * group), group);
  plan.lineStride = plan.lineColumns * plan.channelBlock + width;
  plan.scratchElements = (window.size + 1) * plan.lineStride;
  return plan;
}

/// Returns the vectors that a walk takes along, or zero if others do better.
int64_t ChannelPlanner::getSlidingVectors() const {
  // Only a walk gives the last few channels a narrow vector.
  if (size <= 5 && channels.count % width != 0 && channels.count > width &&
      pixelVectors <= (size > 3 && hasManyRegisters ? 3 : 4))
    return pixelVectors;
  // Larger windows leave too few registers for bursts.
  if (size > 3 && !isForced && (isCrowded || (size > 5 && !hasManyRegisters)))
    return 0;
  if (size > 3)
    return hasManyRegisters ? 1 : 2;

  int64_t readBytes = width * options.elementBytes;
  if (isCrowded)
    return crowding > kCrowdedBytes
               ? std::max<int64_t>(kBurstBytes / readBytes, 4)
               : 4;
  if (nest.depth.window.size > 1)
    return 2;
  // A tile finds the small pixels that it shares with the last one still in L1.
  bool prefersTile =
      !isForced && 2 * pixelBytes <= kCrowdedBytes && options.elementBytes >= 4;
  if (columns.window.stride > 1)
    return prefersTile && hasManyRegisters ? 0 : 4;
  if (prefersTile)
    return 0;
  // With room in the sets, the registers are better spent on rows.
  bool hasRoom = 4 * crowding <= kCrowdedBytes && !doRowsCollide();
  return hasRoom && readBytes >= kCacheLineBytes && !rows.output.isDynamic()
             ? 1
             : 2;
}

/// Each band reads the rows that it shares with the last one again, so bands
/// are as tall as the cache's sets let them be.
int64_t ChannelPlanner::getMaxSlidingRows(int64_t vectors) const {
  if (isCrowded && doRowsCollide())
    return 2;
  if (rows.output.isDynamic() || vectors > 1)
    return 4;
  // Wider accumulators leave a large window bound by arithmetic.
  return size <= 3 ? 10 : options.accumulatorBytes == 1 ? 6 : 4;
}

std::optional<Plan> ChannelPlanner::planSlide() const {
  int64_t open = getOverlap(columns) - 1, vectors = getSlidingVectors();
  if (size > 7 || nest.depth.window.size > kMaxTiledDepth || open == 0 ||
      vectors == 0 || (rows.kind == Axis::Kept && !isForced))
    return std::nullopt;

  Plan plan = start(Schedule::Slide, vectors);
  vectors = plan.channelBlock / width;
  int64_t fitting = registers * 3 / 4 / (open * vectors);
  if (getOverlap(rows) > 1)
    plan.rows =
        balance(rows.output,
                std::clamp<int64_t>(fitting, 2, getMaxSlidingRows(vectors)));
  // Two windows at a time share the sum of their new cells. That takes more
  // registers, which bursts need more.
  if (columns.window.stride == 1 &&
      (plan.rows < fitting || !isCrowded || !hasManyRegisters))
    plan.columns = cap(columns.output, 2);
  // Without truncating stores, two vectors are narrowed together.
  if (options.elementBytes < options.accumulatorBytes &&
      !options.target.hasMasks &&
      std::min(plan.channelBlock, channels.count) >= 2 * width)
    plan.width *= 2;
  return plan;
}

std::optional<Plan> ChannelPlanner::planTile() const {
  bool thrashes = isCrowded && size > 3 && getOverlap(rows) > 2;
  if (nest.depth.window.size > kMaxTiledDepth ||
      (isForced ? size > 8 : size > 5 || thrashes))
    return std::nullopt;

  Plan plan = start(Schedule::Tile, 1);
  // A stride multiplies the rows that a tile reads at once.
  int64_t height = rows.window.stride == 1               ? 4
                   : size > 3 || rows.output.isDynamic() ? 2
                   : doRowsCollide()                     ? 3
                                                         : 4;
  if (getOverlap(rows) > 1)
    plan.rows = balance(rows.output, height);
  if (getOverlap(columns) > 1)
    plan.columns = balance(columns.output,
                           getOverlap(columns) > 2 && hasManyRegisters ? 4 : 2);
  return plan;
}

/// Much of a large window on a small image is padding. Unrolled whole, the axes
/// spend nothing on that, and read each cell once.
std::optional<Plan> ChannelPlanner::planWholeImage() const {
  constexpr int64_t kMinOverlap = 7;
  int64_t maxCells = isCrowded && !hasManyRegisters ? 16 : 24;
  for (const Axis &axis : {rows, columns})
    if (getOverlap(axis) < kMinOverlap ||
        cap(max(axis.input, axis.output), maxCells + 1) > maxCells)
      return std::nullopt;
  Plan plan = start(Schedule::Line,
                    (isCrowded ? 2 : 1) * kCacheLineBytes / vectorBytes);
  plan.omitsPadding = true;
  plan.rows = *rows.output.getConstant();
  plan.columns = plan.lineColumns = *columns.output.getConstant();
  // Rows an odd number of vectors apart fall into different cache sets.
  plan.lineStride =
      (*columns.input.getConstant() * plan.channelBlock / width | 1) * width;
  plan.scratchElements = plan.rows * plan.lineStride;
  if (plan.scratchElements * options.accumulatorBytes > options.maxScratchBytes)
    return std::nullopt;
  return plan;
}

std::optional<Plan> ChannelPlanner::planLine() const {
  if (!isForced && getOverlap(rows) == 1 && getOverlap(columns) == 1)
    return std::nullopt;
  if (std::optional<Plan> plan = planWholeImage())
    return plan;
  // Blocks of at least a cache line, and more where whole rows stay in L1.
  constexpr int64_t kTypicalColumns = 64;
  int64_t rowBytes = getGroupSize(rows, options.target) * vectorBytes *
                     columns.getCells(cap(columns.output, kTypicalColumns));
  // Four sets take the stores of half a burst, and of two groups at a time.
  bool hasFourSets = channels.isExact && crowding == kCrowdedBytes &&
                     !columns.output.isDynamic();
  int64_t burstBytes = hasFourSets ? kBurstBytes / 2
                       : isCrowded ? kBurstBytes
                                   : kCacheLineBytes;
  Plan plan =
      start(Schedule::Line, std::max(burstBytes / vectorBytes,
                                     hasFourSets ? 0 : kLineBytes / rowBytes));
  if (getOverlap(columns) > 1)
    plan.columns = getGroupSize(columns, options.target);
  if (hasFourSets && plan.columns <= 4 && getOverlap(columns) > 1)
    plan.columns = balance(columns.output, 10);
  if (std::optional<Plan> complete = completeLinePlan(plan, nest, options))
    return complete;
  plan.channelBlock = width;
  return completeLinePlan(plan, nest, options);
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
