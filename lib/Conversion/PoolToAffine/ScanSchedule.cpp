//===- ScanSchedule.cpp - Very tall windows, row by row -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Reads each input row once, reduces it along the row and keeps the results of
// the last k rows, where k is the window's height. Every k rows those are
// turned into suffixes; the rows that follow are gathered into a running
// prefix. A window is one suffix and the prefix, so its cost does not depend on
// k. This is the method of van Herk and of Gil and Werman, which needs no
// subtraction.

#include "Schedules.h"

using namespace mlir;
using namespace mlir::pool;

namespace {
/// A strip of columns and channels, from the top of an image to its bottom. Its
/// scratch has k slots for rows, then one for the prefix.
class Strip {
public:
  Strip(Kernel &kernel, const SlidingNest &nest, const Plan &plan,
        Value scratch, ArrayRef<Index> plane, Index origin, Index firstChannel)
      : kernel(kernel), loops(kernel.loops), nest(nest), plan(plan),
        scratch(scratch), height(nest.rows.window.size), image(plane[0]),
        depth(plane[1]), origin(origin), firstChannel(firstChannel),
        outputs(min(nest.columns.output - origin, plan.lineColumns)),
        length(divideCeil(outputs, plan.columns) * plan.columns *
               plan.channelBlock) {}

  void emit();

private:
  /// A vector of channels in a group of columns, which has places of its own in
  /// each slot even where it overlaps another.
  struct Group {
    AxisTile &tile;
    Index firstColumn;
    Index channel;
    Lanes lanes;
    Index place;
  };

  void forEachGroup(bool needsCounts, function_ref<void(const Group &)> body);
  Partial load(Index slot, Index place) {
    return {kernel.load(scratch, slot * plan.lineStride + place, plan.width)};
  }
  void store(Partial partial, Index slot, Index place) {
    kernel.store(kernel.settle(partial, plan.width), scratch,
                 slot * plan.lineStride + place, plan.width);
  }
  void clear(Index slot) {
    loops.forRange(0, length, plan.width,
                   [&](Index place) { store({}, slot, place); });
  }

  void takeRow(Index row, Index slot);
  void makeSuffixes();
  void writeRow(Index row, Index slot);

  Kernel &kernel;
  Loops &loops;
  const SlidingNest &nest;
  const Plan &plan;
  Value scratch;
  int64_t height;
  Index image;
  Index depth;
  Index origin;
  Index firstChannel;
  Index outputs;
  /// The elements of a slot that are in use.
  Index length;
};
} // namespace

void Strip::forEachGroup(bool needsCounts,
                         function_ref<void(const Group &)> body) {
  int64_t channels = getChannelBlock(nest.channels, plan);
  loops.forRange(0, outputs, plan.columns, [&](Index wanted) {
    Index column = origin + min(wanted, outputs - plan.columns);
    auto emitVectors = [&](const Axis &axis) {
      AxisTile tile(kernel, axis, column, plan.columns, nest.channels);
      forEachChannelVector(
          kernel, channels, plan.width,
          [&](Index channel, Index slot, Lanes lanes) {
            body({tile, column, firstChannel + channel, lanes,
                  wanted * plan.channelBlock + slot * plan.columns});
          });
    };
    if (needsCounts)
      separateBorders(kernel, nest.columns, column, plan.columns, emitVectors);
    else
      emitVectors(nest.columns);
  });
}

void Strip::takeRow(Index row, Index slot) {
  SlidingNest byRows = nest;
  byRows.rows = {Axis::Kept, nest.rows.input, nest.rows.input};
  Band band(kernel, byRows, image, depth, row, 1);
  forEachGroup(/*needsCounts=*/false, [&](const Group &group) {
    auto read = [&](Index pixel) {
      return band.reduceRows(pixel + group.channel, group.lanes);
    };
    group.tile.slide(
        1, plan.width, read, [&](int64_t column, ArrayRef<Partial> result) {
          Index place = group.place + column * plan.width;
          store(result[0], slot, place);
          store(kernel.combine(load(height, place), result[0]), height, place);
        });
  });
}

void Strip::makeSuffixes() {
  loops.forRange(1, height, 1, [&](Index step) {
    Index slot = height - 1 - step;
    loops.forRange(0, length, plan.width, [&](Index place) {
      store(kernel.combine(load(slot + 1, place), load(slot, place)), slot,
            place);
    });
  });
  clear(height);
}

void Strip::writeRow(Index row, Index slot) {
  Band band(kernel, nest, image, depth, row, 1);
  forEachGroup(/*needsCounts=*/true, [&](const Group &group) {
    for (int64_t column = 0; column < plan.columns; ++column) {
      Index place = group.place + column * plan.width;
      band.write(
          0, (group.firstColumn + column) * nest.channels + group.channel,
          group.lanes, kernel.combine(load(slot, place), load(height, place)),
          group.tile.getCounts(column));
    }
  });
}

void Strip::emit() {
  clear(height);
  loops.forRange(0, nest.rows.output + (height - 1), 1, [&](Index padded) {
    Index row = padded - nest.rows.padBefore, slot = padded % height;
    loops.when(
        loops.isAtMost(0, min(row, nest.rows.input - 1 - row)),
        [&] { takeRow(row, slot); }, [&] { clear(slot); });
    loops.when(
        loops.isAtMost(height - 1, slot), [&] { makeSuffixes(); }, [] {});
    loops.when(
        loops.isAtMost(height - 1, padded),
        [&] { writeRow(padded - (height - 1), (padded + 1) % height); }, [] {});
  });
}

void pool::emitScanSchedule(Kernel &kernel, const SlidingNest &nest,
                            const Plan &plan, Value scratch) {
  kernel.loops.forSharedBlocks(
      {nest.batch, nest.depth.output}, nest.columns.output,
      {plan.lineColumns, plan.columns},
      [&](ArrayRef<Index> plane, Index origin) {
        kernel.loops.forBlocks(
            nest.channels, getChannelBlock(nest.channels, plan),
            [&](Index first) {
              Strip(kernel, nest, plan, scratch, plane, origin, first).emit();
            });
      });
}
