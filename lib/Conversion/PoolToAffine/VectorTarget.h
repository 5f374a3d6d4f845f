//===- VectorTarget.h - What schedules know of a CPU ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_LIB_CONVERSION_POOLTOAFFINE_VECTORTARGET_H
#define POOLDIALECT_LIB_CONVERSION_POOLTOAFFINE_VECTORTARGET_H

#include "llvm/Support/Error.h"

#include <cstdint>

namespace mlir::pool {

struct VectorTarget {
  /// Zero for a CPU without vectors.
  int64_t vectorBytes = 0;
  int64_t registers = 16;
  /// Whether masked loads and stores of every element type are cheap.
  bool hasMasks = false;
  /// Whether one instruction gives a float maximum that propagates NaN.
  bool hasFloatMaximum = false;
  bool hasMultiplyAdd = false;
  bool has32BitIndex = false;

  /// An empty `triple` stands for the host, and so does an empty `cpu` with it.
  static llvm::Expected<VectorTarget>
  lookUp(llvm::StringRef triple, llvm::StringRef cpu, llvm::StringRef features);

  int64_t getLanes(int64_t elementBytes) const {
    return std::max<int64_t>(vectorBytes / elementBytes, 1);
  }
};

} // namespace mlir::pool

#endif // POOLDIALECT_LIB_CONVERSION_POOLTOAFFINE_VECTORTARGET_H
