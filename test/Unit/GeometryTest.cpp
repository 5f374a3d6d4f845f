//===- GeometryTest.cpp - Tests of window arithmetic ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PoolDialect/IR/Geometry.h"

#include "gtest/gtest.h"

using namespace mlir::pool;

TEST(Geometry, SamePutsTheOddCellLast) {
  auto extents = resolveAxis({3, 2, 1, Padding::SameUpper}, 112);
  ASSERT_TRUE(extents);
  EXPECT_EQ(extents->output, 56);
  EXPECT_EQ(extents->padBefore, 0);
  EXPECT_EQ(extents->padAfter, 1);
}

TEST(Geometry, CeilModeDropsAWindowThatStartsInThePadding) {
  EXPECT_EQ(resolveAxis({2, 2, 1, Padding::Explicit, 1, 1, true}, 5)->output,
            3);
}
