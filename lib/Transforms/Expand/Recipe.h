//===- Recipe.h - The arithmetic of one named pool ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_LIB_TRANSFORMS_EXPAND_RECIPE_H
#define POOLDIALECT_LIB_TRANSFORMS_EXPAND_RECIPE_H

#include "Arithmetic.h"

#include <functional>

namespace mlir::pool {

/// The arguments of the regions of `pool.reduce_window`.
struct MapArguments {
  Value position;
  Value element;
};
struct FinishArguments {
  Value combined;
  Value taps;
  Value cells;
};

/// What is known of any window of a pool. The bounds are doubles, because
/// products with them can pass 64 bits.
struct WindowBounds {
  double taps = 1;
  double cells = 1;
  bool mayBeEmpty = true;
};

/// How to fill the regions of `pool.reduce_window` for a named pool.
struct Recipe {
  Combiner combiner;
  std::function<Value(Arithmetic &, MapArguments)> map;
  std::function<SmallVector<Value>(Arithmetic &, FinishArguments)> finish;
};

Recipe getFloatRecipe(PoolingOpInterface op);
Recipe getIntegerRecipe(PoolingOpInterface op, WindowBounds bounds);

/// `positions` bounds the elements of one image, and `channels` is the distance
/// between the positions of neighbouring pixels.
Recipe getIndicesRecipe(MaxWithIndicesOp op, int64_t positions,
                        OpFoldResult channels);

/// Returns every value that the storage of an integer or quantized `type` has.
CodeRange getStorageRange(Type type);

} // namespace mlir::pool

#endif // POOLDIALECT_LIB_TRANSFORMS_EXPAND_RECIPE_H
