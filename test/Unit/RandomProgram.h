//===- RandomProgram.h - Seeded programs of pools -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_TEST_UNIT_RANDOMPROGRAM_H
#define POOLDIALECT_TEST_UNIT_RANDOMPROGRAM_H

#include "PoolDialect/IR/Geometry.h"
#include "PoolDialect/Support/HostTensor.h"

#include <optional>
#include <random>
#include <string>
#include <vector>

namespace mlir::pool::test {

/// Writes a function of one tensor as text, an op at a time. Whatever a caller
/// leaves open is drawn from the seed: rank, layout, sizes and windows.
class RandomProgram {
public:
  struct Tensor {
    std::string name;
    /// The sizes at run time, which the type may leave dynamic.
    SmallVector<int64_t> shape;
    std::string element;
  };
  using Window = SmallVector<WindowAxis>;

  explicit RandomProgram(unsigned seed);

  int64_t between(int64_t lowest, int64_t highest);
  bool oneIn(int64_t count) { return between(1, count) == 1; }
  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[between(0, choices.size() - 1)];
  }
  std::string pickFloatType();
  std::string pickQuantizedType();
  std::string pickType();

  /// Declares the argument. It comes before any op.
  Tensor input(StringRef element, int64_t channels = 2);

  /// Returns a window of any kind, which `pool` may find too large.
  Window anyWindow();
  /// Returns an unpadded window whose strides are its sizes.
  Window tiles();
  Window square(int64_t size, int64_t stride, Padding padding);
  /// Returns the flags of `pool.<op>` and a clamp, each present or not.
  std::string anySettings(StringRef op);
  SmallVector<int64_t> getSpatialAxes() const;

  /// Each adds an op, whose name for a pool lacks the dialect's. An op that
  /// does not fit `x` returns that.
  Tensor pool(StringRef op, const Tensor &x, const Window &window,
              StringRef settings = "");
  Tensor anyPool(StringRef op, const Tensor &x);
  Tensor adaptive(StringRef op, const Tensor &x);
  Tensor mean(const Tensor &x, ArrayRef<int64_t> axes, bool keepDims);
  Tensor unary(StringRef op, const Tensor &x);
  Tensor binary(StringRef op, const Tensor &lhs, const Tensor &rhs);
  Tensor withConstant(StringRef op, const Tensor &x, double value);
  Tensor anyClamp(const Tensor &x);
  Tensor convert(StringRef op, const Tensor &x, StringRef element,
                 StringRef settings = "");
  Tensor pad(const Tensor &x, double value);
  Tensor transpose(const Tensor &x, ArrayRef<int64_t> permutation);
  /// Keeps one position along `axis` of a static `x`.
  Tensor select(const Tensor &x, int64_t axis);
  Tensor define(const Twine &op, ArrayRef<int64_t> shape, StringRef element);

  void output(const Tensor &result) { results.push_back(result); }

  std::string getType(const Tensor &tensor) const;
  std::string getText() const;

  /// Returns data for the argument, if `finite` without NaN and infinities.
  HostTensor getData(Type element, bool finite);

  bool isDynamic;
  const bool channelsFirst;
  const int64_t spatialRank;

private:
  std::string defineValue(const Twine &op);
  std::string defineConstant(StringRef element, double value);
  std::string getSizes(const Tensor &x, ArrayRef<int64_t> axes);

  std::mt19937 engine;
  Tensor argument;
  std::string body;
  std::vector<Tensor> results;
  unsigned numValues = 0;
};

} // namespace mlir::pool::test

#endif // POOLDIALECT_TEST_UNIT_RANDOMPROGRAM_H
