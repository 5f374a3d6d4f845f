//===- Cost.cpp - What pools cost -----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Cost.h"

#include <algorithm>

using namespace mlir;
using namespace mlir::pool;
using namespace mlir::pool::detail;

/// What a dynamic size is taken to be.
constexpr int64_t kNominalSize = 1024;

/// The steps that it takes to read or write an element of a whole tensor.
constexpr double kMemoryCost = 2;

static int64_t getNominalSize(int64_t size) {
  return ShapedType::isDynamic(size) ? kNominalSize : size;
}

static int64_t getNominalOutput(const WindowAxis &axis, int64_t input) {
  std::optional<AxisExtents<int64_t>> extents = resolveAxis(axis, input);
  return std::max<int64_t>(extents ? extents->output : 0, 1);
}

static double countCells(ArrayRef<int64_t> sizes) {
  return llvm::product_of(sizes, 1.0);
}

double pool::detail::estimateCost(ArrayRef<Placement> windows, bool perTap) {
  auto sizes = llvm::map_to_vector(windows.front(), [](const PlacedAxis &axis) {
    return getNominalSize(axis.input);
  });
  double cost = 0;
  for (const Placement &window : windows) {
    cost += kMemoryCost * countCells(sizes);
    double taps = 1;
    for (auto [axis, size] : llvm::zip_equal(window, sizes)) {
      size = getNominalOutput(axis, size);
      taps *= axis.size;
      // The tuned lowering takes an axis at a time, and its neighbouring
      // windows share their work.
      if (!perTap && axis.size > 1)
        cost += countCells(sizes) *
                std::min<double>(axis.size, 3 + axis.size / 8.0);
    }
    cost += countCells(sizes) * (kMemoryCost + (perTap ? taps : 0));
  }
  return cost;
}

bool pool::detail::shrinks(Value value) {
  PoolingOpInterface pool = getPool(value);
  RankedTensorType input = pool.getInput().getType();
  auto result = cast<RankedTensorType>(value.getType());
  WindowAttr window = pool.getWindowAttr();
  SmallVector<int64_t> before, after;
  for (auto [index, axis] : llvm::enumerate(pool.getPooledAxes())) {
    before.push_back(getNominalSize(input.getDimSize(axis)));
    if (window)
      after.push_back(getNominalOutput(window.getAxis(index), before.back()));
    else if (!isa<MeanOp>(pool))
      after.push_back(getNominalSize(result.getDimSize(axis)));
  }
  return countCells(after) < countCells(before);
}
