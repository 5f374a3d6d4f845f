//===- PlanAlongRows.cpp - Plans for few channels -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planners.h"

using namespace mlir;
using namespace mlir::pool;

/// Returns the columns of a block that reads about `vectors` of `width`. With a
/// stride its results are whole periods, so that one set of shuffles serves.
static int64_t getBlockColumns(const Axis &columns, int64_t channels,
                               int64_t width, int64_t vectors) {
  int64_t stride = columns.window.stride;
  int64_t period = stride > 1 ? getPeriod(channels, width) : 1;
  return std::max<int64_t>(vectors / (stride * period), 1) * period * width /
         channels;
}

static bool fitsTile(const SlidingNest &nest, int64_t channels,
                     const PlanOptions &options) {
  const Axis &columns = nest.columns;
  int64_t span = columns.window.getSpan();
  // One tile takes a short row whole, and shares nothing with a neighbour.
  int64_t shortRow = 3 * options.getLanes();
  bool isShort = cap(columns.input * channels, shortRow + 1) <= shortRow;
  if (std::max(nest.rows.window.size, columns.window.size) >
          (options.forced || isShort ? 16 : 7) ||
      nest.depth.window.size > kMaxTiledDepth || span * channels > shortRow)
    return false;
  if (!columns.isPadded())
    return true;
  // Borders are constant shuffles.
  if (columns.input.isDynamic() ||
      std::max(columns.getReachBefore(), columns.getReachAfter()) >= span)
    return false;
  // Threads share a padded tile's rows whole, so there must be some.
  constexpr int64_t kFewRows = 8, kLongRow = 4096;
  return options.forced || nest.rows.kind != Axis::Kept ||
         cap(nest.batch, kFewRows) == kFewRows ||
         cap(columns.input, kLongRow) < kLongRow;
}

/// Returns the columns of the first tile of a short static row. A few pixels
/// beyond whole vectors get a narrow tile of their own, if they fit one with
/// their neighbours: that saves shuffles between wide and narrow vectors.
static int64_t splitShortRow(const Axis &columns, int64_t pixels,
                             const VectorTarget &target) {
  int64_t outputs = *columns.output.getConstant(), rest = outputs % pixels;
  int64_t first = outputs - rest - columns.getReachAfter();
  bool fits = rest > 0 && rest + columns.window.getSpan() - 1 <= pixels / 2;
  if (target.hasMasks && columns.window.stride == 1 &&
      columns.input.is(outputs) && outputs > pixels && fits)
    return first;
  return outputs;
}

static Plan planTile(const SlidingNest &nest, int64_t channels, int64_t width,
                     int64_t vectors, const VectorTarget &target) {
  const Axis &rows = nest.rows, &columns = nest.columns;
  Plan plan{Schedule::Tile, LaneAxis::Row, width};
  plan.columns = std::max(getBlockColumns(columns, channels, width, vectors),
                          columns.getReachBefore());
  if (cap(columns.output, 2 * plan.columns) < 2 * plan.columns)
    plan.columns = splitShortRow(columns, width / channels, target);

  // Where rows have little to share, one at a time streams best.
  if (getOverlap(rows) > 2) {
    int64_t cells = columns.getCells(plan.columns);
    if (plan.columns < cap(columns.output, 2 * plan.columns))
      cells -= columns.getReachBefore();
    int64_t pieces =
        llvm::divideCeil(cap(columns.input, cells) * channels, width);
    // Spilling a few vectors costs less than sharing nothing.
    int64_t fitting = std::max<int64_t>((target.registers - 8) / pieces, 4);
    int64_t limit = rows.output.isDynamic()               ? 4
                    : pieces == 1 || getOverlap(rows) > 3 ? 20
                                                          : 6;
    plan.rows = balance(rows.output, std::min(fitting, limit));
  }
  return plan;
}

static std::optional<Plan> planWalk(const SlidingNest &nest, int64_t channels,
                                    const PlanOptions &options) {
  const Axis &rows = nest.rows, &columns = nest.columns;
  const VectorTarget &target = options.target;
  int64_t width = options.getLanes(), period = getPeriod(channels, width);
  Plan plan{Schedule::Slide, LaneAxis::Row, width};
  plan.columns = period * width / channels;
  // The first step must hold all the windows that begin in the padding.
  int64_t size = columns.window.size;
  if (columns.padBefore.isDynamic() || getOverlap(columns) < 2 ||
      period > kMaxPeriod || nest.depth.window.size > kMaxTiledDepth ||
      std::max({size, columns.getReachBefore(), columns.getReachAfter()}) >
          plan.columns)
    return std::nullopt;
  // Taller windows want more rows than the registers carry, and threads share
  // the rows whole.
  constexpr int64_t kMaxHeight = 16;
  if (!options.forced &&
      (target.registers < 32 || rows.window.size > kMaxHeight ||
       rows.kind == Axis::Kept ||
       (columns.input.isDynamic() &&
        (!target.hasMasks || (period > 1 && columns.isPadded())))))
    return std::nullopt;

  // Each row carries a vector for each stage, and one more for a long reach.
  int64_t carried = size * channels > width;
  for (int64_t length = size; length > 1; length /= getRadix(size))
    ++carried;
  // Longer steps and more versions of them leave less room in the code.
  int64_t limit = getOverlap(rows) <= 5 || (period > 1 && columns.isPadded())
                      ? 4
                  : period > 1 || rows.output.isDynamic() ? 6
                                                          : 10;
  if (getOverlap(rows) > 2)
    plan.rows = balance(
        rows.output,
        std::clamp<int64_t>(target.registers / (carried + 1), 2, limit));
  // A step is unrolled whole, several times over.
  constexpr int64_t kMaxLoads = 64;
  int64_t rowLoads =
      std::min(rows.getCells(plan.rows), plan.rows * rows.window.size);
  if (nest.depth.window.size * rowLoads * period * columns.window.stride >
      kMaxLoads)
    return std::nullopt;
  return plan;
}

static std::optional<Plan> planLine(const SlidingNest &nest, int64_t channels,
                                    int64_t width, int64_t vectors,
                                    const PlanOptions &options) {
  const Axis &columns = nest.columns;
  width = llvm::bit_floor<uint64_t>(
      std::min(width, cap(columns.input, width) * channels));
  if (width < channels)
    return std::nullopt;
  Plan plan{Schedule::Line, LaneAxis::Row, width};
  plan.channelBlock = channels;
  plan.rows = getLineRows(nest.rows, options.target);
  plan.columns =
      cap(columns.output, getBlockColumns(columns, channels, width, vectors));
  return completeLinePlan(plan, nest, options);
}

SmallVector<Plan> pool::planAlongRows(const SlidingNest &nest, int64_t channels,
                                      const PlanOptions &options) {
  int64_t lanes = options.getLanes();
  const WindowAxis &window = nest.columns.window;
  bool isTiled =
      options.allows(Schedule::Tile) && fitsTile(nest, channels, options);
  if (!isTiled && options.allows(Schedule::Slide))
    if (std::optional<Plan> plan = planWalk(nest, channels, options))
      return {*plan};

  SmallVector<Plan> plans;
  auto add = [&](int64_t width, int64_t vectors) {
    std::optional<Plan> plan;
    if (isTiled)
      plan = planTile(nest, channels, width, vectors, options.target);
    else if (options.allows(Schedule::Line))
      plan = planLine(nest, channels, width, vectors, options);
    if (plan && (plans.empty() || plan->columns < plans.back().columns))
      plans.push_back(*plan);
  };

  bool isLong = !isTiled && window.size * channels > 2 * lanes;
  // The next block reads the cells of this one's last windows again.
  bool hasRoomInCode = !options.target.hasMasks && options.elementBytes >= 4 &&
                       !nest.columns.input.isDynamic();
  add(lanes, isLong || hasRoomInCode ? 8 : 4);
  // Rows of unknown length may be too short for those blocks.
  if (nest.columns.input.isDynamic())
    for (int64_t width : {lanes, lanes / 2, lanes / 4})
      if (width >= 4 * channels || width == lanes)
        add(width, 1);
  return plans;
}
