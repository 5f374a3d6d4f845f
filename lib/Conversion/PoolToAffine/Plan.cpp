//===- Plan.cpp - The choice of a schedule --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Plan.h"

#include <numeric>

using namespace mlir;
using namespace mlir::pool;

static int64_t tune(const char *name, int64_t value) { // TUNE
  const char *text = getenv(name);
  return text ? atoll(text) : value;
}

/// Tiles count taps in 32-bit lanes; larger windows get plain loops.
constexpr int64_t kMaxTiledReach = 1 << 20;
/// The part of a typical L1 cache that a line buffer may fill.
constexpr int64_t kLineBytes = 20 << 10;
constexpr int64_t kPageBytes = 4096;
/// With more vectors in a period, gathering pixels costs more than it saves.
constexpr int64_t kMaxPeriod = 3;

int64_t pool::getPeriod(int64_t channels, int64_t width) {
  return channels / std::gcd(channels, width);
}

/// Returns the block size up to `limit` that covers `total` in the fewest
/// blocks with the least overlap.
static int64_t balance(Index total, int64_t limit) {
  limit = std::max<int64_t>(limit, 1);
  if (total.isDynamic())
    return limit;
  return *divideCeil(total, divideCeil(total, limit)).getConstant();
}

static int64_t cap(Index total, int64_t limit) {
  return std::min(total.getConstant().value_or(limit), limit);
}

/// Returns how many windows a cell lies in.
static int64_t getOverlap(const Axis &axis) {
  if (axis.window.dilation > 1)
    return 1;
  return llvm::divideCeil(axis.window.size, axis.window.stride);
}

namespace {
class Planner {
public:
  Planner(const Nest &nest, const PlanOptions &options)
      : nest(nest), sliding(SlidingNest::match(nest)), options(options),
        target(options.target),
        lanes(target.getLanes(options.accumulatorBytes)) {}

  /// Appends the plans for a static number of `channels`, or for any number
  /// that fills a vector.
  void planSliding(std::optional<int64_t> channels, SmallVector<Plan> &plans);
  void planReduction(SmallVector<Plan> &plans);
  bool canSlide() const;
  int64_t getSpreadChannels() const {
    return kPageBytes / 4 / options.elementBytes;
  }
  int64_t assumedChannels = 0;

private:
  bool allows(Schedule schedule) const {
    return !options.forced || options.forced == schedule;
  }
  int64_t getChannelWidth(std::optional<int64_t> channels, int64_t full) const;
  bool prefersRowLanes(int64_t channels) const;
  bool prefersWindowLanes(int64_t channels) const;
  int64_t getLineRows() const;
  int64_t getLargestSize() const {
    return std::max(sliding->rows.window.size, sliding->columns.window.size);
  }
  /// Whether the pixels of a tile would crowd into a few sets of the L1 cache.
  bool isSpreadOut(std::optional<int64_t> channels) const {
    return channels.value_or(assumedChannels) >= getSpreadChannels();
  }

  std::optional<Plan> planChannelTile(std::optional<int64_t> channels) const;
  std::optional<Plan> planSlide(std::optional<int64_t> channels) const;
  std::optional<Plan> planScan(std::optional<int64_t> channels) const;
  std::optional<Plan> planRowTile(int64_t channels) const;
  std::optional<Plan> planChannelLine(std::optional<int64_t> channels) const;
  std::optional<Plan> planRowLine(int64_t channels, int64_t width,
                                  int64_t vectors) const;
  std::optional<Plan> fitLine(Plan plan) const;
  std::optional<Plan> planWindowLanes(int64_t channels) const;

  const Nest &nest;
  std::optional<SlidingNest> sliding;
  const PlanOptions &options;
  const VectorTarget &target;
  int64_t lanes;
};
} // namespace

bool Planner::canSlide() const {
  if (!sliding || options.forced == Schedule::Reduce)
    return false;
  double cells = 1;
  for (const Axis &axis : {sliding->depth, sliding->rows, sliding->columns}) {
    cells *= axis.window.size;
    if (axis.input.is(0) || std::max({axis.window.getSpan(), axis.window.stride,
                                      axis.window.padBefore,
                                      axis.window.padAfter}) > kMaxTiledReach)
      return false;
  }
  return cells < 0x1p31;
}

int64_t Planner::getChannelWidth(std::optional<int64_t> channels,
                                 int64_t full) const {
  if (!channels || *channels >= full)
    return full;
  return target.hasMasks ? llvm::PowerOf2Ceil(*channels)
                         : llvm::bit_floor<uint64_t>(*channels);
}

bool Planner::prefersRowLanes(int64_t channels) const {
  int64_t stride = sliding->columns.window.stride;
  if (stride == 1)
    return 2 * channels <= lanes;
  // Each output vector is gathered from `stride` vectors.
  return 4 * channels <= lanes && stride <= lanes &&
         getPeriod(channels, lanes) <= kMaxPeriod;
}

/// Long windows that hardly overlap have nothing to share.
bool Planner::prefersWindowLanes(int64_t channels) const {
  const Axis &columns = sliding->columns;
  return columns.window.stride > 4 && 2 * channels <= lanes &&
         columns.window.size * channels >= lanes &&
         (getOverlap(columns) <= 8 || columns.window.stride > 8) &&
         planWindowLanes(channels);
}

std::optional<Plan>
Planner::planChannelTile(std::optional<int64_t> channels) const {
  const Axis &rows = sliding->rows, &columns = sliding->columns;
  int64_t size = getLargestSize();
  if (size > (options.forced ? 8 : 5) || sliding->depth.window.size > 3 ||
      (!options.forced && size > 3 && getOverlap(rows) > 2 &&
       isSpreadOut(channels)))
    return std::nullopt;

  Plan plan{Schedule::Tile, LaneAxis::Channels,
            getChannelWidth(channels, lanes)};
  plan.minChannels = plan.channelBlock = plan.width;
  // Each row of the tile keeps about one window of column results alive.
  int64_t fittingRows = (target.registers - 4) / (columns.window.size + 2);
  if (getOverlap(rows) > 1)
    plan.rows = balance(
        rows.output,
        tune("T_R", std::clamp<int64_t>(fittingRows, 2,
                                        rows.window.stride > 1 ? 2 : 4)));
  if (getOverlap(columns) > 1)
    plan.columns =
        balance(columns.output, tune("T_C", getOverlap(columns) > 3 ? 4 : 2));
  return plan;
}

std::optional<Plan> Planner::planSlide(std::optional<int64_t> channels) const {
  const Axis &rows = sliding->rows, &columns = sliding->columns;
  int64_t size = getLargestSize(), open = getOverlap(columns) - 1;
  if (size > 7 || sliding->depth.window.size > 3 || open == 0)
    return std::nullopt;

  Plan plan{Schedule::Slide, LaneAxis::Channels,
            getChannelWidth(channels, lanes)};
  int64_t pixel =
      llvm::divideCeil(channels.value_or(assumedChannels), plan.width);
  int64_t stateVectors = target.registers * 3 / 4 / open;
  int64_t vectors = 0;
  if (open <= 2 && size <= 4 &&
      (isSpreadOut(channels) || sliding->depth.window.size > 1))
    // Memory sets the pace, and wants several cache lines in a row.
    vectors = 4;
  else if (options.forced ||
           (size > 5 ? pixel <= 2
                     : open <= 2 && size <= 3 && options.elementBytes < 4))
    // Arithmetic sets the pace, and more rows share more of it.
    vectors = std::max<int64_t>(stateVectors / 4, 1) > 2 ? 2 : 1;
  else if (size <= 5 && channels && *channels % plan.width != 0 && pixel <= 4 &&
           pixel > 1)
    // Only here is the last vector of odd channels a narrow one.
    vectors = pixel;
  if (vectors == 0 || (!options.forced && rows.kind == Axis::Kept))
    return std::nullopt;

  vectors = balance(pixel, tune("S_V", vectors));
  plan.minChannels = plan.channelBlock = vectors * plan.width;
  // Rows that lie whole pages apart compete for the same cache sets.
  bool rowsCollide =
      channels && !columns.input.isDynamic() && vectors > 2 &&
      (columns.input * *channels * options.elementBytes % kPageBytes).is(0);
  if (getOverlap(rows) > 1)
    plan.rows = balance(
        rows.output, tune("S_R", std::clamp<int64_t>(stateVectors / vectors, 2,
                                                     rowsCollide ? 2 : 4)));
  return plan;
}

std::optional<Plan> Planner::planRowTile(int64_t channels) const {
  const Axis &rows = sliding->rows, &columns = sliding->columns;
  int64_t limit = options.forced ? 16 : tune("T_LIMIT", 7);
  if (columns.input.isDynamic() || rows.window.size > limit ||
      columns.window.size > limit || sliding->depth.window.size > 3 ||
      columns.window.getSpan() * channels > 3 * lanes ||
      std::max(columns.getReachBefore(), columns.getReachAfter()) >=
          columns.window.getSpan())
    return std::nullopt;

  Plan plan{Schedule::Tile, LaneAxis::Row, lanes};
  int64_t stride = columns.window.stride;
  int64_t period = stride > 1 ? getPeriod(channels, lanes) : 1;
  int64_t vectors =
      std::max<int64_t>(tune("T_V", 4) / (stride * period), 1) * period;
  int64_t outputs = *columns.output.getConstant();
  plan.columns = std::max(vectors * lanes / channels, columns.getReachBefore());
  if (outputs < 2 * plan.columns)
    plan.columns = outputs;
  // A few long rows are better cut into lines, which threads can share.
  else if (rows.kind == Axis::Kept && cap(sliding->batch, 8) < 8 &&
           !options.forced)
    return std::nullopt;

  int64_t pieces = llvm::divideCeil(
      cap(columns.input, columns.getCells(plan.columns)) * channels, lanes);
  if (getOverlap(rows) > 1)
    plan.rows = balance(
        rows.output,
        tune("T_R", std::min<int64_t>(
                        (target.registers - 8) / pieces,
                        rows.window.stride > 1 && rows.window.size <= 3 ? 1
                        : rows.window.size > 3                          ? 12
                                                                        : 8)));
  return plan;
}

/// Rows that share a pass over the input share most of their work.
int64_t Planner::getLineRows() const {
  const Axis &rows = sliding->rows;
  int64_t overlap = getOverlap(rows);
  int64_t limit = rows.output.isDynamic() ? 8 : 16;
  if (overlap == 1)
    return balance(rows.output, rows.output.isDynamic() ? 1 : 4);
  return balance(rows.output,
                 tune("L_R", std::min({std::max<int64_t>(overlap - 1, 4), limit,
                                       target.registers / 2})));
}

/// Sizes the line buffer: within L1 unless that would spend too much on the
/// columns that neighbouring lines share, and always within the stack limit.
std::optional<Plan> Planner::fitLine(Plan plan) const {
  const_cast<PlanOptions &>(options).maxScratchBytes =
      tune("L_MAX", options.maxScratchBytes);
  const Axis &columns = sliding->columns;
  int64_t stride = columns.window.stride, span = columns.window.getSpan();
  // A vector of slack at both ends, and one to round up.
  int64_t slack = 3 * plan.width;
  auto getFittingColumns = [&](int64_t bytes) {
    int64_t elements = bytes / (options.accumulatorBytes * plan.rows) - slack;
    return llvm::divideFloorSigned(elements / plan.channelBlock - span,
                                   stride) +
           1;
  };
  int64_t wanted = std::max({getFittingColumns(tune("L_BYTES", kLineBytes)),
                             8 * (span - 1) / stride, plan.columns});
  int64_t needed =
      cap(columns.output, std::max(plan.columns, span / (2 * stride)));
  while (plan.rows > 1 && getFittingColumns(options.maxScratchBytes) < needed)
    plan.rows /= 2;
  int64_t fitting =
      std::min(wanted, getFittingColumns(options.maxScratchBytes));
  if (fitting < needed)
    return std::nullopt;
  plan.lineColumns =
      columns.output.isDynamic() || cap(columns.output, INT64_MAX) > fitting
          ? fitting / plan.columns * plan.columns
          : *columns.output.getConstant();
  plan.lineStride = llvm::alignDown(
      columns.getCells(plan.lineColumns) * plan.channelBlock + slack,
      plan.width);
  plan.scratchElements = plan.rows * plan.lineStride;
  return plan;
}

std::optional<Plan>
Planner::planChannelLine(std::optional<int64_t> channels) const {
  const Axis &columns = sliding->columns;
  if (!options.forced && getOverlap(sliding->rows) == 1 &&
      getOverlap(columns) == 1)
    return std::nullopt;
  Plan plan{Schedule::Line, LaneAxis::Channels,
            getChannelWidth(channels, lanes)};
  plan.rows = getLineRows();
  int64_t overlap = getOverlap(columns);
  int64_t limit = std::min<int64_t>(columns.output.isDynamic() ? 8 : 16,
                                    target.registers / 2);
  plan.columns = balance(
      columns.output,
      tune("L_C", overlap == 1
                      ? 1
                      : std::min(std::max<int64_t>(overlap - 1, 4), limit)));

  // Blocks of at least a cache line, and more where whole rows stay in L1.
  int64_t pixelBytes = plan.width * options.accumulatorBytes;
  int64_t rowBytes =
      plan.rows * pixelBytes * columns.getCells(cap(columns.output, 64));
  int64_t vectors = balance(
      llvm::divideCeil(channels.value_or(assumedChannels), plan.width),
      tune("L_V", std::max((isSpreadOut(channels) ? 256 : 64) / pixelBytes,
                           kLineBytes / rowBytes)));
  plan.channelBlock = vectors * plan.width;
  plan.minChannels = plan.width;
  return fitLine(plan);
}

std::optional<Plan> Planner::planScan(std::optional<int64_t> channels) const {
  const WindowAxis &window = sliding->rows.window;
  const Axis &columns = sliding->columns;
  if (window.stride > 1 || window.dilation > 1 || window.size > 128 ||
      window.size < (options.forced ? 2 : 20))
    return std::nullopt;
  Plan plan{Schedule::Scan, LaneAxis::Channels,
            getChannelWidth(channels, lanes)};
  plan.columns = balance(
      columns.output,
      tune("L_C", std::min(std::max<int64_t>(getOverlap(columns) - 1, 4),
                           target.registers / 2)));
  int64_t vectorBytes = plan.width * options.accumulatorBytes;
  int64_t slotVectors = tune("L_MAX", options.maxScratchBytes) /
                            (vectorBytes * (window.size + 1)) -
                        1;
  if (slotVectors < plan.columns)
    return std::nullopt;
  int64_t vectors = balance(
      llvm::divideCeil(channels.value_or(assumedChannels), plan.width),
      std::min(tune("L_V", 256 / vectorBytes), slotVectors / plan.columns));
  plan.channelBlock = vectors * plan.width;
  plan.lineColumns =
      plan.columns *
      cap(divideCeil(columns.output.getConstant().value_or(INT32_MAX),
                     plan.columns),
          slotVectors / (vectors * plan.columns));
  plan.lineStride = plan.lineColumns * plan.channelBlock + plan.width;
  plan.scratchElements = (window.size + 1) * plan.lineStride;
  return plan;
}

std::optional<Plan> Planner::planRowLine(int64_t channels, int64_t width,
                                         int64_t vectors) const {
  const Axis &columns = sliding->columns;
  if (std::optional<int64_t> input = columns.input.getConstant())
    width =
        std::min<int64_t>(width, llvm::bit_floor<uint64_t>(*input * channels));
  if (width < channels)
    return std::nullopt;
  Plan plan{Schedule::Line, LaneAxis::Row, width};
  plan.rows = getLineRows();
  plan.channelBlock = channels;
  int64_t stride = columns.window.stride;
  int64_t period = stride > 1 ? getPeriod(channels, width) : 1;
  vectors = std::max<int64_t>(vectors / (stride * period), 1) * period;
  plan.columns = cap(columns.output, vectors * width / channels);
  return fitLine(plan);
}

void Planner::planSliding(std::optional<int64_t> channels,
                          SmallVector<Plan> &plans) {
  auto add = [&](std::optional<Plan> plan) {
    if (plan) {
      plan->exactChannels = channels;
      plan->minChannels = assumedChannels;
      plans.push_back(*plan);
    }
    return plan.has_value();
  };
  if (channels && !options.forced && prefersWindowLanes(*channels))
    return;
  if (!channels || !prefersRowLanes(*channels)) {
    if (!(allows(Schedule::Scan) && add(planScan(channels))) &&
        !(allows(Schedule::Slide) && add(planSlide(channels))) &&
        !(allows(Schedule::Tile) && add(planChannelTile(channels))) &&
        allows(Schedule::Line))
      add(planChannelLine(channels));
    return;
  }
  if ((allows(Schedule::Tile) && add(planRowTile(*channels))) ||
      !allows(Schedule::Line))
    return;
  bool isLong = sliding->columns.window.size * *channels > 2 * lanes;
  add(planRowLine(*channels, lanes, tune("L_V", isLong ? 8 : 4)));
  // Rows of unknown length may be too short for those blocks.
  if (sliding->columns.input.isDynamic()) {
    if (sliding->columns.window.stride < 4)
      add(planRowLine(*channels, lanes, 1));
    if (lanes >= 16)
      add(planRowLine(*channels, lanes / 4, 1));
  }
}

std::optional<Plan> Planner::planWindowLanes(int64_t channels) const {
  const Axis &last = nest.axes.back();
  int64_t width = target.getLanes(options.runBytes);
  if (std::optional<int64_t> taps = last.getMaxTaps())
    width = std::min<int64_t>(width, llvm::PowerOf2Ceil(*taps * channels));
  int64_t period = getPeriod(channels, std::max<int64_t>(width, 1));
  if (last.kind == Axis::Kept || last.window.dilation > 1 ||
      2 * channels > std::min(width, lanes * 2) || period > kMaxPeriod ||
      last.getMaxTaps().value_or(2) < 2)
    return std::nullopt;

  Plan plan{Schedule::Reduce, LaneAxis::Window, width};
  // Enough outputs to fill a vector, but with a bounded fold.
  constexpr int64_t kMaxFoldedVectors = 16;
  int64_t slot = period * width;
  int64_t outputs = std::min(
      {lanes / channels, kMaxFoldedVectors * lanes / slot,
       options.maxScratchBytes / (2 * slot * options.accumulatorBytes)});
  if (outputs < 1)
    return std::nullopt;
  plan.columns = cap(nest.getOutputElements() / nest.channels,
                     llvm::bit_floor<uint64_t>(outputs));
  plan.channelBlock = plan.exactChannels.emplace(channels);
  plan.scratchElements = plan.columns * slot;
  return plan;
}

void Planner::planReduction(SmallVector<Plan> &plans) {
  int64_t full = target.getLanes(options.runBytes);
  auto getPlan = [](int64_t width, int64_t vectors, int64_t minChannels) {
    Plan plan{Schedule::Reduce, LaneAxis::Channels, width};
    plan.channelBlock = vectors * width;
    plan.minChannels = minChannels;
    return plan;
  };
  if (std::optional<int64_t> channels = nest.channels.getConstant()) {
    int64_t width = getChannelWidth(channels, full);
    plans.push_back(planWindowLanes(*channels).value_or(
        getPlan(width,
                balance(llvm::divideCeil(*channels, width),
                        tune("R_V", target.registers / 4)),
                0)));
    return;
  }
  // Next to a sliding plan, this one only sees tiny images or odd channels.
  if (plans.empty()) {
    plans.push_back(getPlan(full, 4, 4 * full));
    if (std::optional<Plan> plan = planWindowLanes(1))
      plans.push_back(*plan);
    if (!target.hasMasks)
      plans.push_back(getPlan(full, 1, full));
  }
  plans.push_back(getPlan(full, 1, 0));
}

SmallVector<Plan> pool::choosePlans(const Nest &nest,
                                    const PlanOptions &options) {
  Planner planner(nest, options);
  SmallVector<Plan> plans;
  if (planner.canSlide()) {
    if (nest.channels.isDynamic()) {
      planner.assumedChannels = planner.getSpreadChannels();
      planner.planSliding(std::nullopt, plans);
      planner.assumedChannels =
          options.target.getLanes(options.accumulatorBytes);
    }
    planner.planSliding(nest.channels.getConstant(), plans);
    // Grey and colour images are worth code of their own.
    if (nest.channels.isDynamic())
      for (int64_t channels : {1, 3})
        if (2 * channels <= options.target.getLanes(options.accumulatorBytes))
          planner.planSliding(channels, plans);
  }
  bool isStatic =
      !nest.channels.isDynamic() &&
      llvm::none_of(llvm::drop_begin(nest.axes),
                    [](const Axis &axis) { return axis.input.isDynamic(); });
  if (plans.empty() || !isStatic)
    planner.planReduction(plans);
  return plans;
}
