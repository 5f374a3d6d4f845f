//===- LineSchedule.cpp - Large windows, by a line buffer -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "LaneRow.h"
#include "Schedules.h"

using namespace mlir;
using namespace mlir::pool;

namespace {
/// One filling of the line buffer: for each row of a band, the cells under
/// `outputs` windows, for one block of channels. Padding holds the identity.
class Line {
public:
  Line(Kernel &kernel, const SlidingNest &nest, const Plan &plan, Value scratch,
       Band *band, Index origin);

  void fillPadding();
  void emitAcrossChannels(Index firstChannel, int64_t channels);
  void emitAlongRow();

private:
  Index getRowOffset(Index row) { return row * plan.lineStride + lead; }
  void storeRows(ArrayRef<Partial> rows, Index offset);

  /// Emit a group of outputs from the `first` of the line on.
  void slideAcrossChannels(const Axis &axis, Index row, Index first,
                           int64_t count, Index firstChannel, int64_t channels);
  void slideAlongRow(const Axis &axis, Index row, Index first);

  Kernel &kernel;
  const SlidingNest &nest;
  const Plan &plan;
  Value scratch;
  /// Null if the line is only padded.
  Band *band;
  Index origin;
  Index outputs;
  /// The input column of the first cell, and the number of cells.
  Index start;
  Index cells;
  /// The cells that lie inside the input.
  Index firstInside;
  Index endInside;
  /// The slack ahead of each row of the buffer: a vector, and as much more as
  /// aligns the first cell inside.
  Index lead;
};
} // namespace

Line::Line(Kernel &kernel, const SlidingNest &nest, const Plan &plan,
           Value scratch, Band *band, Index origin)
    : kernel(kernel), nest(nest), plan(plan), scratch(scratch), band(band),
      origin(origin),
      outputs(min(nest.columns.output - origin, plan.lineColumns)) {
  const Axis &axis = nest.columns;
  if (plan.omitsPadding) {
    cells = endInside = axis.input;
    return;
  }
  start = axis.getStart(origin);
  cells = axis.getCells(outputs);
  firstInside = axis.getReachBefore() > 0 ? clamp(0 - start, 0, cells) : 0;
  endInside = axis.getReachAfter() > 0
                  ? clamp(axis.input - start, firstInside, cells)
                  : cells;
  lead = 2 * plan.width - firstInside * plan.channelBlock % plan.width;
}

/// May spill a vector into the cells inside, so it comes before those.
void Line::fillPadding() {
  auto fill = [&](Index begin, Index end) {
    kernel.loops.forRange(
        begin * plan.channelBlock, end * plan.channelBlock, plan.width,
        [&](Index offset) { storeRows(Partials(plan.rows), offset); });
  };
  fill(0, firstInside);
  if (nest.columns.getReachAfter() > 0)
    fill(endInside, cells);
}

void Line::storeRows(ArrayRef<Partial> rows, Index offset) {
  for (auto [row, partial] : llvm::enumerate(rows))
    kernel.store(kernel.settle(partial, plan.width), scratch,
                 offset + getRowOffset(row), plan.width);
}

void Line::slideAcrossChannels(const Axis &axis, Index row, Index first,
                               int64_t count, Index firstChannel,
                               int64_t channels) {
  AxisTile counter(kernel, axis, origin + first, count, 1);
  AxisTile tile = plan.omitsPadding
                      ? AxisTile(kernel, axis, first, count, plan.channelBlock)
                      : AxisTile::getUnpadded(kernel, axis.window, count,
                                              plan.channelBlock);
  Index base = getRowOffset(row);
  if (!plan.omitsPadding)
    base = base + first * (axis.window.stride * plan.channelBlock);
  forEachChannelVector(
      kernel, channels, plan.width,
      [&](Index channel, Index slot, Lanes lanes) {
        Index target =
            (origin + first) * nest.channels + firstChannel + channel;
        auto read = [&](Index offset) {
          return Partials{
              {kernel.load(scratch, base + slot + offset, plan.width)}};
        };
        tile.slide(1, plan.width, read,
                   [&](int64_t column, ArrayRef<Partial> result) {
                     band->write(row, target + column * nest.channels, lanes,
                                 result[0], counter.getCounts(column));
                   });
      });
}

void Line::emitAcrossChannels(Index firstChannel, int64_t channels) {
  Loops &loops = kernel.loops;
  loops.forRange(firstInside, endInside, 1, [&](Index cell) {
    forEachChannelVector(kernel, channels, plan.width,
                         [&](Index channel, Index slot, Lanes lanes) {
                           storeRows(
                               band->reduceRows((start + cell) * nest.channels +
                                                    firstChannel + channel,
                                                lanes),
                               cell * plan.channelBlock + slot);
                         });
  });

  loops.forRange(0, band->getRows(), 1, [&](Index row) {
    if (plan.omitsPadding) {
      for (int64_t first = 0; first < plan.lineColumns; first += plan.columns)
        slideAcrossChannels(nest.columns, row, first,
                            std::min(plan.columns, plan.lineColumns - first),
                            firstChannel, channels);
      return;
    }
    loops.forBlocks(outputs, plan.columns, [&](Index first) {
      separateBorders(kernel, nest.columns, origin + first, plan.columns,
                      [&](const Axis &axis) {
                        slideAcrossChannels(axis, row, first, plan.columns,
                                            firstChannel, channels);
                      });
    });
  });
}

void Line::slideAlongRow(const Axis &axis, Index row, Index first) {
  int64_t channels = plan.channelBlock;
  LaneRow line(kernel, plan.width, axis.getCells(plan.columns) * channels,
               scratch,
               getRowOffset(row) + first * (axis.window.stride * channels));
  LaneWindows windows(kernel, channels);
  Index column = origin + first;
  windows.slide(line, axis.window, plan.columns)
      .forEachVector([&](int64_t element, Lanes lanes, Partial result) {
        band->write(
            row, column * channels + element, lanes, result,
            getLaneCounts(kernel, axis, column, channels, element, lanes));
      });
}

void Line::emitAlongRow() {
  Loops &loops = kernel.loops;
  int64_t channels = plan.channelBlock;
  // The last vector moves back to stay in the input's row, at most into the
  // buffer's slack.
  Index last = nest.getInputRowLength() - plan.width;
  loops.forRange((start + firstInside) * channels,
                 (start + endInside) * channels, plan.width, [&](Index wanted) {
                   Index offset = min(wanted, last);
                   storeRows(band->reduceRows(offset, plan.width),
                             offset - start * channels);
                 });

  // The rows are the inner loop, as they share the counts of their lanes.
  loops.forBlocks(outputs, plan.columns, [&](Index first) {
    separateBorders(kernel, nest.columns, origin + first, plan.columns,
                    [&](const Axis &axis) {
                      loops.forRange(0, band->getRows(), 1, [&](Index row) {
                        slideAlongRow(axis, row, first);
                      });
                    });
  });
}

void pool::emitLineSchedule(Kernel &kernel, const SlidingNest &nest,
                            const Plan &plan, Value scratch) {
  Loops &loops = kernel.loops;
  // If one line holds a whole row, its padding never changes.
  Value isWholeRow = loops.isAtMost(nest.columns.output, plan.lineColumns);
  loops.when(
      isWholeRow,
      [&] { Line(kernel, nest, plan, scratch, nullptr, 0).fillPadding(); },
      [] {});

  auto startLine = [&](Band &band, Index origin) {
    Line line(kernel, nest, plan, scratch, &band, origin);
    loops.when(isWholeRow, [] {}, [&] { line.fillPadding(); });
    return line;
  };
  Blocks lines(plan.lineColumns, plan.columns);
  if (plan.laneAxis == LaneAxis::Row)
    return Band::forEach(kernel, nest, plan.rows, lines,
                         [&](Band &band, Index origin) {
                           startLine(band, origin).emitAlongRow();
                         });
  Band::forEachChannelBlock(
      kernel, nest, plan, lines, [&](Band &band, Index origin, Index first) {
        startLine(band, origin)
            .emitAcrossChannels(first, getChannelBlock(nest.channels, plan));
      });
}
