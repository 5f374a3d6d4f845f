//===- PlanAcrossChannels.cpp - Plans for many channels -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planners.h"

#include <numeric>

using namespace mlir;
using namespace mlir::pool;

/// Memory is fast in runs of so many bytes, however pixels crowd.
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
    return size <= 5 && channels.count % width != 0 && channels.count > width &&
           pixelVectors <= (size <= 3          ? 4
                            : hasManyRegisters ? 3
                                               : 2);
  }

  bool prefersTile() const;
  bool prefersLine() const;
  std::optional<Plan> planScan() const;
  int64_t getSlidingVectors() const;
  int64_t getMaxSlidingRows(int64_t vectors) const;
  std::optional<Plan> planSlide() const;
  std::optional<Plan> planTile() const;
  int64_t getLineBlockBytes() const;
  std::optional<Plan> planWholeImage() const;
  std::optional<Plan> planLine() const;
};
} // namespace

/// Much of a large window on a short axis is padding. Unrolled whole, the axis
/// spends nothing on that, and reads each cell once.
static bool isShort(const Axis &axis) {
  constexpr int64_t kMaxCells = 24;
  return cap(max(axis.input, axis.output), kMaxCells + 1) <= kMaxCells;
}

std::optional<Plan> ChannelPlanner::planScan() const {
  // Lower windows are faster with a line buffer, and higher ones would make the
  // sums too long.
  constexpr int64_t kMaxHeight = 128;
  const WindowAxis &window = rows.window;
  // On a low image, most of a scan's rows would only lead in.
  bool isLow = cap(rows.output, 3 * window.size) < 3 * window.size;
  int64_t minHeight = !doRowsCollide() || isLow ? 20 : isCrowded ? 12 : 8;
  if (window.stride > 1 || window.dilation > 1 || window.size > kMaxHeight ||
      window.size < (isForced ? 2 : minHeight) ||
      (!isForced && isShort(rows) && planWholeImage()))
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
    return crowding > kCrowdedBytes;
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

  Plan plan = start(Schedule::Slide, getSlidingVectors());
  int64_t vectors = plan.channelBlock / width;
  // Widening and narrowing take registers of their own.
  int64_t fitting =
      (registers - (isWidened ? 8 : registers / 4)) / (open * vectors);
  if (getOverlap(rows) > 1)
    plan.rows =
        balance(rows.output,
                std::clamp<int64_t>(fitting, 2, getMaxSlidingRows(vectors)));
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
  if (nest.depth.window.size > kMaxTiledDepth ||
      (isForced ? size > 8
                : size > 5 ||
                      (overlaps && rows.kind != Axis::Kept && prefersLine())))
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

int64_t ChannelPlanner::getLineBlockBytes() const {
  // Any other block of such a pixel would split cache lines.
  if (pixelBytes % kCacheLineBytes != 0 && pixelBytes <= kBurstBytes)
    return pixelVectors * vectorBytes;
  // Half a burst leaves room in L1 for a longer line.
  if (crowding == kCrowdedBytes && channels.isExact &&
      (hasManyRegisters ? !columns.output.isDynamic() : doRowsCollide()))
    return kBurstBytes / 2;
  if (isCrowded)
    return std::max(crowding / 8, kBurstBytes);
  constexpr int64_t kTypicalColumns = 64;
  int64_t cells = getGroupSize(rows, options.target) *
                  columns.getCells(cap(columns.output, kTypicalColumns));
  return std::clamp(std::max(kLineBytes / cells, spreadBytes), kCacheLineBytes,
                    kBurstBytes / 2);
}

std::optional<Plan> ChannelPlanner::planWholeImage() const {
  constexpr int64_t kMinOverlap = 7;
  bool takesAllRows = isShort(rows) && getOverlap(rows) >= kMinOverlap;
  if (!isShort(columns) || getOverlap(columns) < 2 ||
      (hasManyRegisters &&
       (!takesAllRows || getOverlap(columns) < kMinOverlap)))
    return std::nullopt;
  int64_t blockBytes = hasManyRegisters ? (isCrowded ? 2 : 1) * kCacheLineBytes
                                        : getLineBlockBytes();
  Plan plan = start(Schedule::Line, blockBytes / vectorBytes);
  plan.omitsPadding = true;
  plan.rows = takesAllRows ? *rows.output.getConstant()
                           : getGroupSize(rows, options.target);
  plan.columns = plan.lineColumns = *columns.output.getConstant();
  // Stores that are half done would push each other out of their sets.
  if (isCrowded && readBytes < kCacheLineBytes)
    plan.columns = balance(columns.output, crowding == kPageBytes ? 4 : 10);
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
  Plan plan = start(Schedule::Line, getLineBlockBytes() / vectorBytes);
  if (getOverlap(columns) > 1)
    plan.columns = getGroupSize(columns, options.target);
  // With four sets or more, the stores of two groups have room.
  if (plan.columns <= 4 && getOverlap(columns) > 3 && channels.isExact &&
      crowding <= kCrowdedBytes && !columns.output.isDynamic())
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
