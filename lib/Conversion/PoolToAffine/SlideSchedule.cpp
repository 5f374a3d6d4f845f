//===- SlideSchedule.cpp - Overlapping windows, in registers --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Walks along a band of rows with a block of channels, and keeps the windows
// that have begun but not ended in registers. Each input column is thus read
// once. Few cache lines are live at a time, which matters when pixels lie a
// power of two apart and so compete for the same few sets of the L1 cache.

#include "Schedules.h"

using namespace mlir;
using namespace mlir::pool;

namespace {
class Walk {
public:
  Walk(Kernel &kernel, const SlidingNest &nest, const Plan &plan, Band &band,
       Index firstChannel, ArrayRef<ChannelVector> vectors)
      : kernel(kernel), nest(nest), rows(plan.rows),
        open((nest.columns.window.size - 1) / nest.columns.window.stride),
        band(band), firstChannel(firstChannel), vectors(vectors) {}

  void emit();

private:
  /// Takes the cells that end the window of `column`. The state has, for each
  /// vector, each later window that has begun, and for that each row.
  SmallVector<Value> step(const Axis &axis, Index column, ValueRange state,
                          bool isLeadIn);

  Kernel &kernel;
  const SlidingNest &nest;
  int64_t rows;
  /// The number of later windows that a window overlaps.
  int64_t open;
  Band &band;
  Index firstChannel;
  ArrayRef<ChannelVector> vectors;
};
} // namespace

SmallVector<Value> Walk::step(const Axis &axis, Index column, ValueRange state,
                              bool isLeadIn) {
  int64_t stride = axis.window.stride, shared = axis.window.size - stride;
  SmallVector<Cell> cells;
  for (int64_t index : llvm::seq(shared, axis.window.size))
    cells.push_back(getCell(kernel, axis, axis.getStart(column) + index,
                            nest.channels,
                            isLeadIn || index < axis.getReachBefore(),
                            index >= axis.window.size - axis.getReachAfter()));
  Counts counts = isLeadIn ? Counts() : axis.getCounts(column);

  SmallVector<Value> next;
  for (const ChannelVector &vector : vectors) {
    Index channel = firstChannel + vector.offset;
    // Each entry combines the new cells from one of them to the last.
    SmallVector<Partials> suffixes(stride + 1);
    for (int64_t index = stride - 1; index >= 0; --index)
      suffixes[index] = kernel.combine(
          suffixes[index + 1],
          cells[index].mask(
              kernel,
              band.reduceRows(cells[index].offset + channel, vector.lanes)));

    for (int64_t window = 0; window <= open; ++window) {
      ArrayRef<Partial> added =
          suffixes[std::max<int64_t>(window * stride - shared, 0)];
      for (int64_t row = 0; row < rows; ++row) {
        Partial partial = added[row];
        if (window < open)
          partial = kernel.combine({state[window * rows + row]}, partial);
        if (window > 0)
          next.push_back(kernel.settle(partial, vector.lanes.width));
        else if (!isLeadIn)
          band.write(row, column * nest.channels + channel, vector.lanes,
                     partial, counts);
      }
    }
    state = state.drop_front(open * rows);
  }
  return next;
}

void Walk::emit() {
  const Axis &axis = nest.columns;
  SmallVector<Value> state;
  for (const ChannelVector &vector : vectors)
    state.append(open * rows, kernel.getIdentity(vector.lanes.width));
  // The first windows begin in steps that end no window. Those that would read
  // only padding are left out.
  int64_t stride = axis.window.stride;
  Index first =
      max(0 - max(axis.window.size - 1 - axis.padBefore, 0) / stride, -open);
  state = kernel.loops.forRange(
      first, 0, 1, state, [&](Index column, ValueRange carried) {
        return step(axis, column, carried, /*isLeadIn=*/true);
      });
  kernel.loops.forRange(
      0, axis.output, 1, state, [&](Index column, ValueRange carried) {
        return separateBorders(
            kernel, axis, column, 1, carried.getTypes(), [&](const Axis &part) {
              return step(part, column, carried, /*isLeadIn=*/false);
            });
      });
}

void pool::emitSlideSchedule(Kernel &kernel, const SlidingNest &nest,
                             const Plan &plan) {
  int64_t block = getChannelBlock(nest.channels, plan);
  SmallVector<ChannelVector> vectors = splitChannels(block, plan.width);
  Band::forEachChannelBlock(
      kernel, nest, plan, std::nullopt, [&](Band &band, Index, Index first) {
        Walk(kernel, nest, plan, band, first, vectors).emit();
      });
}
