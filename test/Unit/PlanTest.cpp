//===- PlanTest.cpp - Tests of the choice of a schedule -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/PoolToAffine/Plan.h"

#include "gtest/gtest.h"

using namespace mlir;
using namespace mlir::pool;

static Axis kept(int64_t size) { return {Axis::Kept, size, size}; }
static Axis whole(int64_t size) { return {Axis::Adaptive, size, 1}; }

static Axis same(int64_t input, int64_t size, int64_t stride = 1) {
  WindowAxis window{size, stride, 1, Padding::SameUpper};
  AxisExtents<int64_t> extents = *resolveAxis(window, input);
  return {Axis::Sliding,     input,           extents.output, window,
          extents.padBefore, extents.padAfter};
}

static PlanOptions getOptions(int64_t vectorBytes = 64) {
  PlanOptions options;
  options.target = {vectorBytes, 32};
  options.maxScratchBytes = 128 << 10;
  return options;
}

static Plan choose(ArrayRef<Axis> axes, PlanOptions options = getOptions()) {
  SmallVector<Plan> plans = choosePlans(normalize(axes, {}), options);
  EXPECT_EQ(plans.size(), 1U);
  return plans.front();
}

static Plan chooseForImage(int64_t channels, int64_t size, int64_t stride = 1,
                           PlanOptions options = getOptions()) {
  Axis axis = same(200, size, stride);
  return choose({kept(1), axis, axis, kept(channels)}, options);
}

TEST(Nest, ChannelsFirstIsALongerBatch) {
  Nest nest = normalize({kept(2), kept(5), same(9, 3), same(9, 3)}, {});
  ASSERT_EQ(nest.axes.size(), 3U);
  EXPECT_TRUE(nest.axes[0].input.is(10));
  EXPECT_TRUE(nest.channels.is(1));
}

TEST(Nest, AnAxisThatIsNotPooledJoinsTheChannels) {
  Nest nest = normalize({kept(1), same(9, 3), same(7, 1), kept(3)}, {});
  EXPECT_EQ(nest.axes.size(), 2U);
  EXPECT_TRUE(nest.channels.is(21));
}

TEST(Nest, FullWindowsAreOneWholeAxis) {
  Nest nest = normalize({kept(1), same(7, 7, 7), same(5, 5, 5), kept(8)}, {});
  ASSERT_EQ(nest.axes.size(), 2U);
  EXPECT_TRUE(nest.axes[1].isWhole());
  EXPECT_TRUE(nest.axes[1].input.is(35));
}

TEST(Plan, TheScheduleFollowsTheWindow) {
  EXPECT_EQ(chooseForImage(64, 2, 2).schedule, Schedule::Tile);
  EXPECT_EQ(chooseForImage(64, 3).schedule, Schedule::Tile);
  EXPECT_EQ(chooseForImage(512, 3).schedule, Schedule::Slide);
  EXPECT_EQ(chooseForImage(64, 11).schedule, Schedule::Line);
  EXPECT_EQ(chooseForImage(64, 41).schedule, Schedule::Scan);
  EXPECT_EQ(chooseForImage(64, 20, 20).schedule, Schedule::Reduce);
}

TEST(Plan, CrowdedPixelsAreWalkedInBursts) {
  EXPECT_EQ(chooseForImage(256, 3).channelBlock, 64);
  EXPECT_EQ(chooseForImage(256, 5).schedule, Schedule::Line);
  // One more vector in a pixel spreads them over all the cache's sets.
  EXPECT_EQ(chooseForImage(272, 3).channelBlock, 16);
  EXPECT_EQ(chooseForImage(272, 5).schedule, Schedule::Slide);
}

TEST(Plan, FewRegistersLeaveMoreToTilesAndLines) {
  PlanOptions options = getOptions(32);
  options.target.registers = 16;
  Plan tile = chooseForImage(256, 3, 1, options);
  EXPECT_EQ(tile.schedule, Schedule::Tile);
  EXPECT_EQ(tile.columns, 1);
  EXPECT_EQ(chooseForImage(272, 5, 1, options).schedule, Schedule::Line);
  EXPECT_EQ(chooseForImage(64, 3, 2, options).channelBlock, 64);
}

TEST(Plan, AStrideMakesAWindowCountAsSmall) {
  EXPECT_EQ(chooseForImage(768, 5, 1).schedule, Schedule::Line);
  EXPECT_EQ(chooseForImage(768, 5, 3).schedule, Schedule::Slide);
}

TEST(Plan, BlocksOfChannelsShareNoCacheLine) {
  for (int64_t vectorBytes : {16, 32})
    for (int64_t channels : {48, 160, 208, 672})
      for (int64_t size : {7, 11, 41, 200})
        EXPECT_EQ(chooseForImage(channels, size, size == 200 ? size : 1,
                                 getOptions(vectorBytes))
                          .channelBlock %
                      16,
                  0)
            << channels << " channels, size " << size;
}

TEST(Plan, LargeWindowsTakeASmallImageWhole) {
  Plan plan = choose({kept(1), same(19, 13), same(17, 13), kept(64)});
  EXPECT_TRUE(plan.omitsPadding);
  EXPECT_EQ(plan.rows, 19);
  EXPECT_EQ(plan.columns, 17);
}

TEST(Plan, OnlyLargeImagesOfManyChannelsAreSwept) {
  EXPECT_EQ(choose({kept(1), whole(4096), kept(512)}).sweptChannels, 512);
  EXPECT_EQ(choose({kept(99), whole(49), kept(512)}).sweptChannels, 0);
  EXPECT_EQ(choose({kept(1), whole(65536), kept(32)}).sweptChannels, 0);
  PlanOptions options = getOptions();
  options.threads = 2;
  EXPECT_EQ(choose({kept(1), whole(4096), kept(512)}, options).sweptChannels,
            256);
}

TEST(Plan, OnlyLargeBuffersArePrefetched) {
  Axis axis = same(56, 3);
  EXPECT_EQ(choose({kept(2), axis, axis, kept(64)}).minPrefetched, 0);
  EXPECT_GT(choose({kept(20), axis, axis, kept(64)}).minPrefetched, 0);
}

TEST(Plan, FewChannelsStillFillTheVectors) {
  for (Plan plan : {chooseForImage(3, 3, 2), chooseForImage(1, 15)}) {
    EXPECT_EQ(plan.laneAxis, LaneAxis::Row);
    EXPECT_EQ(plan.width, 16);
  }
  Plan global = choose({kept(100), whole(49)});
  EXPECT_EQ(global.laneAxis, LaneAxis::Window);
  EXPECT_EQ(global.width, 16);
}

TEST(Plan, TheWidthIsTheTargets) {
  EXPECT_EQ(chooseForImage(64, 3, 1, getOptions(16)).width, 4);
  EXPECT_EQ(chooseForImage(64, 3, 1, getOptions(0)).width, 1);
}

TEST(Plan, AScheduleCanBeForced) {
  PlanOptions options = getOptions();
  for (Schedule schedule : {Schedule::Tile, Schedule::Slide, Schedule::Line,
                            Schedule::Scan, Schedule::Reduce}) {
    options.forced = schedule;
    EXPECT_EQ(chooseForImage(64, 3, 1, options).schedule, schedule);
    if (schedule != Schedule::Scan)
      EXPECT_EQ(chooseForImage(1, 3, 1, options).schedule, schedule);
  }
}

TEST(Plan, ScratchKeepsToTheLimit) {
  PlanOptions options = getOptions();
  for (int64_t limit : {0, 512, 2048, 1 << 17})
    for (int64_t channels : {1, 3, 20, 4096})
      for (int64_t size : {3, 9, 31, 200, 100000})
        for (int64_t stride : {1, 3, 50}) {
          options.maxScratchBytes = limit;
          EXPECT_LE(4 * chooseForImage(channels, size, stride, options)
                            .scratchElements,
                    limit)
              << channels << " channels, size " << size << ", stride "
              << stride;
        }
}
