//===- Dice.h - Seeded choices --------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_TEST_PROPERTY_DICE_H
#define POOLDIALECT_TEST_PROPERTY_DICE_H

#include "llvm/ADT/ArrayRef.h"

#include <cstdint>
#include <random>

namespace mlir::pool::test {

/// Draws the same values with every standard library.
class Dice {
public:
  Dice(uint32_t seed, uint32_t stream) {
    std::seed_seq sequence{seed, stream};
    engine.seed(sequence);
  }

  uint64_t bits() { return engine(); }
  int64_t between(int64_t lowest, int64_t highest) {
    return lowest + engine() % (highest - lowest + 1);
  }
  bool percent(int chance) { return between(0, 99) < chance; }

  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[between(0, choices.size() - 1)];
  }

private:
  std::mt19937_64 engine;
};

} // namespace mlir::pool::test

#endif // POOLDIALECT_TEST_PROPERTY_DICE_H
