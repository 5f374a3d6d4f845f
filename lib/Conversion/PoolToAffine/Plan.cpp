//===- Plan.cpp - The choice of a schedule --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planners.h"

#include <numeric>

using namespace mlir;
using namespace mlir::pool;

int64_t pool::getPeriod(int64_t channels, int64_t width) {
  return channels / std::gcd(channels, width);
}

int64_t pool::getLag(const Axis &axis) {
  return *(max(axis.window.size - 1 - axis.padBefore, 0) / axis.window.stride)
              .getConstant();
}

int64_t pool::getChannelWidth(int64_t channels, int64_t full,
                              const VectorTarget &target) {
  if (channels >= full)
    return full;
  return target.hasMasks ? llvm::PowerOf2Ceil(channels)
                         : llvm::bit_floor<uint64_t>(channels);
}

int64_t pool::getBlockVectors(int64_t channels, int64_t width, int64_t limit,
                              const PlanOptions &options) {
  int64_t line = kCacheLineBytes / options.elementBytes;
  int64_t unit = std::max<int64_t>(line / width, 1);
  if (limit < unit || channels % line != 0)
    unit = 1;
  return balance(llvm::divideCeil(channels, unit * width), limit / unit) * unit;
}

static std::optional<Plan> planAlongWindows(const Nest &nest, int64_t channels,
                                            const PlanOptions &options) {
  const Axis &last = nest.axes.back();
  int64_t lanes = options.getLanes();
  int64_t width = options.target.getLanes(options.runBytes);
  int64_t taps = std::min(last.getMaxTaps().value_or(width), width);
  if (taps < 2 || last.window.dilation > 1 || channels > lanes)
    return std::nullopt;
  width = std::min<int64_t>(width, llvm::PowerOf2Ceil(taps * channels));
  int64_t period = getPeriod(channels, width), slot = period * width;
  // Each output keeps its slot, and its counts in two padded buffers of i64.
  int64_t outputBytes = slot * options.accumulatorBytes + 64 * channels;
  // Enough outputs to fill a vector, but with a bounded fold.
  constexpr int64_t kMaxFoldedVectors = 16;
  int64_t outputs =
      std::min({lanes / channels, kMaxFoldedVectors * lanes / slot,
                (options.maxScratchBytes - lanes * options.accumulatorBytes) /
                    outputBytes});
  if (2 * channels > width || period > kMaxPeriod || outputs < 1)
    return std::nullopt;

  Plan plan{Schedule::Reduce, LaneAxis::Window, width};
  plan.columns =
      cap(nest.getOutputPixels(), llvm::bit_floor<uint64_t>(outputs));
  plan.exactChannels = plan.channelBlock = channels;
  // The fold reads whole vectors.
  plan.scratchElements = plan.columns * slot + lanes;
  return plan;
}

/// With one block of channels after the other, an image beyond the L2 cache is
/// read in pieces that the hardware fails to prefetch.
static std::optional<Plan> planSweep(const Nest &nest, int64_t channels,
                                     int64_t width,
                                     const PlanOptions &options) {
  constexpr int64_t kMinImageBytes = 512 << 10, kMinTaps = 128;
  constexpr int64_t kMaxChannels = 2048, kTotalBytes = 8;
  int64_t minElements = kMinImageBytes / options.elementBytes;
  double taps = 1;
  for (const Axis &axis : nest.axes)
    taps *= axis.getMaxTaps().value_or(kMinTaps);
  // Narrower types are bound by arithmetic, and sums of doubles need more than
  // a total to be accurate.
  if (options.elementBytes != 4 || options.accumulatorBytes != 4 ||
      taps < kMinTaps ||
      cap(nest.getImageElements(), minElements) < minElements ||
      2 * kMaxChannels * kTotalBytes > options.maxScratchBytes)
    return std::nullopt;

  Plan plan{Schedule::Reduce, LaneAxis::Channels, width};
  plan.minImageElements = minElements;
  plan.channelBlock = getBlockVectors(channels, width, 4, options) * width;
  int64_t blocks = llvm::divideCeil(channels, plan.channelBlock);
  int64_t parts = nest.getOutputPixels().is(1) ? options.threads : 1;
  int64_t limit = std::min<int64_t>(kMaxChannels / plan.channelBlock + 1,
                                    llvm::divideCeil(blocks, parts));
  plan.sweptChannels =
      std::min(balance(blocks, limit) * plan.channelBlock, channels);
  return plan;
}

static void planReduction(const Nest &nest, const PlanOptions &options,
                          SmallVector<Plan> &plans) {
  const VectorTarget &target = options.target;
  int64_t full = target.getLanes(options.runBytes);
  auto add = [&](int64_t width, int64_t vectors, int64_t minChannels) {
    Plan &plan =
        plans.emplace_back(Plan{Schedule::Reduce, LaneAxis::Channels, width});
    plan.channelBlock = vectors * width;
    plan.minChannels = minChannels;
  };
  if (std::optional<int64_t> channels = nest.channels.getConstant()) {
    if (std::optional<Plan> plan = planAlongWindows(nest, *channels, options))
      return plans.push_back(*plan);
    int64_t width = getChannelWidth(*channels, full, target);
    // Long runs of channels keep the loads in the order of their addresses.
    int64_t accumulators = std::min<int64_t>(target.registers * 3 / 4, 12);
    if (*channels > accumulators * width) {
      accumulators = accumulators * 5 / 6;
      std::optional<Plan> sweep = planSweep(nest, *channels, width, options);
      if (sweep && plans.empty()) {
        plans.push_back(*sweep);
        if (!nest.getImageElements().isDynamic())
          return;
      }
    }
    return add(width, getBlockVectors(*channels, width, accumulators, options),
               0);
  }
  // Behind a sliding plan, only tiny images and odd channels are left.
  if (plans.empty()) {
    add(full, 4, 8 * full);
    add(full, 2, 2 * full);
    if (std::optional<Plan> plan = planAlongWindows(nest, 1, options))
      plans.push_back(*plan);
  }
  if (!target.hasMasks)
    add(full, 1, full);
  add(full, 1, 0);
}

/// Tiles count taps in 32-bit lanes, and read the nearest cell for padding.
static bool isTileable(const SlidingNest &nest) {
  constexpr int64_t kMaxReach = 1 << 20;
  double cells = 1;
  for (const Axis &axis : {nest.depth, nest.rows, nest.columns}) {
    const WindowAxis &window = axis.window;
    cells *= window.size;
    if (axis.input.is(0) ||
        std::max({window.getSpan(), window.stride, window.padBefore,
                  window.padAfter}) > kMaxReach)
      return false;
  }
  return cells < 0x1p31;
}

static LaneAxis chooseLaneAxis(const Nest &nest, const Axis &columns,
                               int64_t channels, const PlanOptions &options) {
  int64_t lanes = options.getLanes(), stride = columns.window.stride;
  if (2 * channels > lanes)
    return LaneAxis::Channels;
  // Along a row, each result is gathered from `stride` vectors.
  constexpr int64_t kShortStride = 4, kMaxGatheredStride = 8;
  bool fillsVector = options.target.hasMasks || llvm::isPowerOf2_64(channels);
  bool canGather = stride == 1 || (stride <= kMaxGatheredStride &&
                                   (4 * channels <= lanes || !fillsVector) &&
                                   getPeriod(channels, lanes) <= kMaxPeriod);
  // Long windows that hardly overlap have nothing to share.
  bool isLong = stride > kShortStride && getOverlap(columns) <= 8 &&
                columns.window.size * channels >= lanes;
  if (!options.forced && (isLong || stride > kMaxGatheredStride) &&
      planAlongWindows(nest, channels, options))
    return LaneAxis::Window;
  return canGather ? LaneAxis::Row : LaneAxis::Channels;
}

/// A band reads and writes several rows at once, and the hardware's prefetchers
/// fall behind once those come from main memory. In a cache, asking for them
/// only costs time, so dynamic sizes get a version of the first plan for each.
static void addPrefetching(const Nest &nest, const SlidingNest &sliding,
                           const PlanOptions &options,
                           SmallVector<Plan> &plans) {
  constexpr int64_t kMinBytes = 8 << 20, kMaxStreams = 8;
  // Short rows come almost in the order of their addresses.
  constexpr int64_t kMinRowBytes = 512;
  Index rowBytes = sliding.getInputRowLength() * options.elementBytes;
  const WindowAxis &deep = sliding.depth.window, &high = sliding.rows.window;
  if (plans.empty() || plans.front().schedule == Schedule::Reduce ||
      sliding.rows.kind == Axis::Kept ||
      cap(rowBytes, kMinRowBytes) < kMinRowBytes ||
      std::min(deep.size, deep.stride) * high.stride > kMaxStreams)
    return;
  Plan plan = plans.front();
  plan.minPrefetched = kMinBytes / options.elementBytes;
  Index elements = nest.getInputElements() + nest.getOutputElements();
  // The code of larger windows is too long to have twice.
  if (elements.isDynamic() && getOverlap(sliding.rows) <= 3)
    plans.insert(plans.begin(), plan);
  else if (elements.getConstant() >= plan.minPrefetched)
    plans.front() = plan;
}

static void planSliding(const Nest &nest, const SlidingNest &sliding,
                        Channels channels, const PlanOptions &options,
                        SmallVector<Plan> &plans) {
  LaneAxis laneAxis = channels.isExact ? chooseLaneAxis(nest, sliding.columns,
                                                        channels.count, options)
                                       : LaneAxis::Channels;
  SmallVector<Plan> found;
  if (laneAxis == LaneAxis::Row)
    found = planAlongRows(sliding, channels.count, options);
  else if (laneAxis == LaneAxis::Window && nest.channels.isDynamic())
    found = {*planAlongWindows(nest, channels.count, options)};
  else if (laneAxis == LaneAxis::Channels)
    if (auto plan = planAcrossChannels(sliding, channels, options))
      found = {*plan};
  for (Plan &plan : found) {
    plan.minChannels = channels.count;
    if (channels.isExact)
      plan.exactChannels = channels.count;
  }
  // Few of dynamic channels have many plans already.
  if (!channels.isExact || !nest.channels.isDynamic())
    addPrefetching(nest, sliding, options, found);
  plans.append(found);
}

/// Returns the cases to write code for. Of dynamic channels, those are many, a
/// vector or more, and the few of grey and colour images.
static SmallVector<Channels> getChannelCases(Index channels,
                                             const PlanOptions &options) {
  if (std::optional<int64_t> count = channels.getConstant())
    return {{*count, true}};
  int64_t lanes = options.getLanes();
  SmallVector<Channels> cases = {{kCrowdedBytes / options.elementBytes, false},
                                 {lanes, false}};
  for (int64_t count : {1, 3})
    if (2 * count <= lanes)
      cases.push_back({count, true});
  return cases;
}

SmallVector<Plan> pool::choosePlans(const Nest &nest,
                                    const PlanOptions &options) {
  SmallVector<Plan> plans;
  std::optional<SlidingNest> sliding = SlidingNest::match(nest);
  if (sliding && isTileable(*sliding))
    for (Channels channels : getChannelCases(nest.channels, options))
      planSliding(nest, *sliding, channels, options, plans);

  bool isStatic =
      !nest.channels.isDynamic() &&
      llvm::none_of(llvm::drop_begin(nest.axes),
                    [](const Axis &axis) { return axis.input.isDynamic(); });
  if (plans.empty() || !isStatic)
    planReduction(nest, options, plans);
  return plans;
}
