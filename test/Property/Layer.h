//===- Layer.h - A random pool and its input shape ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_TEST_PROPERTY_LAYER_H
#define POOLDIALECT_TEST_PROPERTY_LAYER_H

#include "Cases.h"

namespace mlir::pool::test {

struct Element {
  /// Draws a type whose name starts with `prefix`; `q` is any quantized one.
  static Element draw(Dice &dice, StringRef prefix);

  bool isFloat() const { return name.front() == 'f' || name == "bf16"; }
  bool isQuantized() const { return name.front() == 'q'; }

  /// As in `f32`, `ui8` or `qu8`.
  std::string name;
  /// As MLIR spells it.
  std::string type;
  int64_t zeroPoint = 0;
};

struct Layer {
  static Layer draw(Dice &dice, const CaseOptions &options);

  std::string op;
  Element element;
  Element resultElement;
  /// What follows the op's operands, up to its types.
  std::string settings;
  SmallVector<int64_t> shape;
  SmallVector<int64_t> pooledAxes;
  int64_t resultRank = 0;
  /// An estimate of the taps that are read or the elements that are written.
  double work = 1;
};

} // namespace mlir::pool::test

#endif // POOLDIALECT_TEST_PROPERTY_LAYER_H
