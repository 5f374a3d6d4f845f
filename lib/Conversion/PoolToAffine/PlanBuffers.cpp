//===- PlanBuffers.cpp - Plans that keep rows on the stack ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ChannelPlanner.h"

using namespace mlir;
using namespace mlir::pool;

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
      (!isForced && isShort(rows) && planShortRows()))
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

/// The buffer stays within L1, unless that would spend too much on the columns
/// that neighbouring lines share.
std::optional<Plan> pool::completeLinePlan(Plan plan, const SlidingNest &nest,
                                           const PlanOptions &options) {
  const Axis &columns = nest.columns;
  int64_t stride = columns.window.stride, span = columns.window.getSpan();

  // A vector of slack at both ends, one to align, one to round up and one to
  // make the stride odd.
  int64_t slack = 5 * plan.width;
  auto getFittingColumns = [&](int64_t bytes) {
    int64_t elements = bytes / (options.accumulatorBytes * plan.rows) - slack;
    int64_t cells = elements / plan.channelBlock;
    return llvm::divideFloorSigned(cells - span, stride) + 1;
  };
  int64_t needed =
      cap(columns.output, std::max(plan.columns, span / (2 * stride)));
  while (plan.rows > 1 && getFittingColumns(options.maxScratchBytes) < needed)
    plan.rows /= 2;
  int64_t wanted = std::max(
      {getFittingColumns(kLineBytes), 8 * (span - 1) / stride, plan.columns});
  int64_t fitting =
      std::min(wanted, getFittingColumns(options.maxScratchBytes));
  if (fitting < needed)
    return std::nullopt;

  plan.lineColumns = cap(columns.output, fitting + 1);
  if (plan.lineColumns > fitting)
    plan.lineColumns = llvm::alignDown(fitting, plan.columns);
  plan.lineStride =
      llvm::alignDown(columns.getCells(plan.lineColumns) * plan.channelBlock +
                          slack - plan.width,
                      plan.width);
  // Rows an odd number of vectors apart fall into different cache sets.
  if (plan.lineStride / plan.width % 2 == 0)
    plan.lineStride += plan.width;
  plan.scratchElements = plan.rows * plan.lineStride;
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

/// Rows that collide push each other out of L1 before the second half of a
/// cache line is read. So both halves are read at once, and a stride, which
/// multiplies the rows, keeps the band low.
Plan ChannelPlanner::startLine() const {
  Plan plan = start(Schedule::Line, getLineBlockBytes() / vectorBytes);
  plan.rows = getLineRows(rows, options.target);
  if (!doRowsCollide() || hasManyRegisters)
    return plan;
  if (2 * readBytes == kCacheLineBytes && channels.count >= plan.channelBlock &&
      plan.channelBlock % (2 * width) == 0)
    plan.width *= 2;
  if (rows.window.stride > 1)
    plan.rows = std::min<int64_t>(plan.rows, 2);
  return plan;
}

std::optional<Plan> ChannelPlanner::planShortRows() const {
  constexpr int64_t kMinOverlap = 7;
  bool takesAllRows = isShort(rows) && getOverlap(rows) >= kMinOverlap;
  if (!isShort(columns) || getOverlap(columns) < 2 ||
      (hasManyRegisters &&
       (!takesAllRows || getOverlap(columns) < kMinOverlap)))
    return std::nullopt;
  Plan plan = startLine();
  if (takesAllRows) {
    int64_t blockBytes = hasManyRegisters
                             ? (isCrowded ? 2 : 1) * kCacheLineBytes
                             : getLineBlockBytes();
    plan = start(Schedule::Line, blockBytes / vectorBytes);
    plan.rows = *rows.output.getConstant();
  }
  plan.omitsPadding = true;
  plan.columns = plan.lineColumns = *columns.output.getConstant();
  // Stores that are half done would push each other out of their sets.
  if (isCrowded && readBytes < kCacheLineBytes)
    plan.columns = balance(columns.output, crowding == kPageBytes ? 4 : 10);
  // Rows an odd number of vectors apart fall into different cache sets.
  plan.lineStride =
      (*columns.input.getConstant() * plan.channelBlock / plan.width | 1) *
      plan.width;
  plan.scratchElements = plan.rows * plan.lineStride;
  if (plan.scratchElements * options.accumulatorBytes > options.maxScratchBytes)
    return std::nullopt;
  return plan;
}

std::optional<Plan> ChannelPlanner::planLine() const {
  if (!isForced && getOverlap(rows) == 1 && getOverlap(columns) == 1)
    return std::nullopt;
  if (std::optional<Plan> plan = planShortRows())
    return plan;
  Plan plan = startLine();
  if (getOverlap(columns) > 1)
    plan.columns = getGroupSize(columns, options.target);
  // With four sets or more, the stores of two groups have room.
  if (plan.columns <= 6 && getOverlap(columns) > 3 && channels.isExact &&
      crowding <= kCrowdedBytes && !columns.output.isDynamic())
    plan.columns = balance(columns.output, 10);
  if (std::optional<Plan> complete = completeLinePlan(plan, nest, options))
    return complete;
  plan.channelBlock = plan.width = width;
  return completeLinePlan(plan, nest, options);
}
