//===- Planners.h - The plans of each schedule ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_LIB_CONVERSION_POOLTOAFFINE_PLANNERS_H
#define POOLDIALECT_LIB_CONVERSION_POOLTOAFFINE_PLANNERS_H

#include "Plan.h"

namespace mlir::pool {

constexpr int64_t kCacheLineBytes = 64;
constexpr int64_t kPageBytes = 4096;
/// Pixels a multiple of this apart crowd into four sets of an L1 cache or
/// fewer.
constexpr int64_t kCrowdedBytes = kPageBytes / 4;
/// The part of a typical L1 cache that a line buffer may fill.
constexpr int64_t kLineBytes = 20 << 10;
/// The most taps in depth that a tile in registers unrolls.
constexpr int64_t kMaxTiledDepth = 3;
/// With more vectors in a period, gathering pixels costs more than it saves.
constexpr int64_t kMaxPeriod = 3;

/// A number of channels, or a lower bound for a dynamic one.
struct Channels {
  int64_t count;
  bool isExact;
};

/// Each of these returns nothing where its schedule is not the best or, if the
/// options force it, where it does not apply.
std::optional<Plan> planAcrossChannels(const SlidingNest &nest,
                                       Channels channels,
                                       const PlanOptions &options);
SmallVector<Plan> planAlongRows(const SlidingNest &nest, int64_t channels,
                                const PlanOptions &options);

/// Adds the buffer to a `plan` of the line schedule, with fewer rows if need
/// be.
std::optional<Plan> completeLinePlan(Plan plan, const SlidingNest &nest,
                                     const PlanOptions &options);

/// Returns the width of the vectors for `channels`, if `full` is the widest.
int64_t getChannelWidth(int64_t channels, int64_t full,
                        const VectorTarget &target);

/// Returns the vectors of `width` in a block of `channels`, up to `limit`.
/// Where it can, one block shares no cache line with the next.
int64_t getBlockVectors(int64_t channels, int64_t width, int64_t limit,
                        const PlanOptions &options);

/// Returns how many windows a cell lies in, as far as that saves work.
inline int64_t getOverlap(const Axis &axis) {
  if (axis.window.dilation > 1)
    return 1;
  return llvm::divideCeil(axis.window.size, axis.window.stride);
}

/// Returns the block size up to `limit` that covers `total` in the fewest
/// blocks with the least overlap.
inline int64_t balance(Index total, int64_t limit) {
  limit = std::max<int64_t>(limit, 1);
  if (total.isDynamic())
    return limit;
  return *divideCeil(total, divideCeil(total, limit)).getConstant();
}

/// Returns `limit`, or `total` if that is known to be less.
inline int64_t cap(Index total, int64_t limit) {
  return std::min(total.getConstant().value_or(limit), limit);
}

/// Returns the size of a group of windows on `axis` that share their work.
inline int64_t getGroupSize(const Axis &axis, const VectorTarget &target) {
  // Spilling a few vectors costs less than sharing less.
  int64_t limit = axis.output.isDynamic()
                      ? target.registers / 4
                      : std::min<int64_t>(target.registers * 3 / 4, 16);
  return balance(axis.output, std::clamp<int64_t>(getOverlap(axis) - 1, 4,
                                                  std::max<int64_t>(limit, 4)));
}

/// Returns the rows of a band of the line schedule.
inline int64_t getLineRows(const Axis &rows, const VectorTarget &target) {
  bool isWorthIt = getOverlap(rows) > 1 || !rows.output.isDynamic();
  return isWorthIt ? getGroupSize(rows, target) : 1;
}

} // namespace mlir::pool

#endif // POOLDIALECT_LIB_CONVERSION_POOLTOAFFINE_PLANNERS_H
