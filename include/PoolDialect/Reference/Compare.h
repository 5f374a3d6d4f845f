//===- Compare.h - Checks results against the interpreter -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_REFERENCE_COMPARE_H
#define POOLDIALECT_REFERENCE_COMPARE_H

#include "PoolDialect/Support/HostTensor.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <memory>
#include <string>

namespace mlir::pool {

struct Comparison {
  /// For floats the error relative to the same computation on magnitudes, for
  /// integers the difference. Infinite for a wrong type, NaN or infinity.
  double worstError = 0;
  int64_t numMismatches = 0;
  /// Says where the first mismatch lies and what it is.
  std::string firstMismatch;

  bool matches() const { return numMismatches == 0; }
};

/// The interpreter's results for a function, each element with the values that
/// the accuracy rules of docs/spec.md allow in its place. An op's allowance
/// carries through the ops that follow it.
class ReferenceResults {
public:
  /// Runs `function` on `inputs`, and fails as `interpret` does.
  static FailureOr<ReferenceResults> compute(func::FuncOp function,
                                             ArrayRef<HostTensor> inputs);

  /// Checks that `actual` is an allowed result of the function.
  Comparison compare(ArrayRef<HostTensor> actual) const;

  /// Checks that `actual` differs from `expected`, which someone else computed,
  /// by no more than two allowed results can.
  Comparison compare(ArrayRef<HostTensor> actual,
                     ArrayRef<HostTensor> expected) const;

private:
  struct Storage;
  std::shared_ptr<const Storage> storage;
};

/// Compares the results of a function that the interpreter cannot run. Floats
/// may differ by their type's tolerance times the largest expected magnitude.
Comparison compareTensors(ArrayRef<HostTensor> actual,
                          ArrayRef<HostTensor> expected);

} // namespace mlir::pool

#endif // POOLDIALECT_REFERENCE_COMPARE_H
