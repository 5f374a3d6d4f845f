//===- Compare.cpp - Checks results against the interpreter ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PoolDialect/Reference/Compare.h"

#include "Frame.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

#include <algorithm>

using namespace mlir;
using namespace mlir::pool;
using namespace mlir::pool::reference;

struct ReferenceResults::Storage {
  SmallVector<TensorRef> tensors;
};

/// Returns the values that are allowed for one element of a result.
using Allowance = function_ref<Interval(int64_t offset)>;

static void addMismatch(Comparison &comparison, double error,
                        function_ref<std::string()> describe) {
  comparison.worstError = std::max(comparison.worstError, error);
  if (comparison.numMismatches++ == 0)
    comparison.firstMismatch = describe();
}

static std::string formatElement(const HostTensor &tensor, int64_t offset) {
  if (!tensor.isFloat())
    return std::to_string(tensor.getInteger(offset));
  int digits = tensor.getElementSize() == 8 ? 17 : 9;
  return llvm::formatv("{0}",
                       llvm::format("%.*g", digits, tensor.getFloat(offset)));
}

/// Returns the error of `actual`, on a scale where the end of what is `allowed`
/// lies at `tolerance`.
static double getError(double actual, double expected, Interval allowed,
                       double tolerance) {
  if (actual == expected)
    return 0;
  if (!std::isfinite(actual) || !std::isfinite(expected))
    return allowed.contains(actual) ? 0 : INFINITY;
  double room =
      actual > expected ? allowed.upper - expected : expected - allowed.lower;
  double difference = std::abs(actual - expected);
  if (room > 0)
    return difference / room * tolerance;
  return difference / std::max(std::abs(actual), std::abs(expected));
}

static void compareElements(Comparison &comparison, size_t index,
                            const HostTensor &actual,
                            const HostTensor &expected, Allowance allowance) {
  double tolerance =
      actual.isFloat() ? Precision(actual.getType().getElementType()).tolerance
                       : 0;
  for (int64_t offset : llvm::seq(actual.getNumElements())) {
    bool isAllowed = true;
    double error = 0;
    if (actual.isFloat()) {
      double value = actual.getFloat(offset);
      Interval allowed = allowance(offset);
      isAllowed = allowed.contains(value);
      error = getError(value, expected.getFloat(offset), allowed, tolerance);
    } else if (actual.getInteger(offset) != expected.getInteger(offset)) {
      double value = actual.getInteger(offset);
      Interval allowed = allowance(offset);
      isAllowed = !allowed.isSingleValue() && allowed.contains(value);
      error = std::max(std::abs(value - expected.getInteger(offset)), 1.0);
    }
    comparison.worstError = std::max(comparison.worstError, error);
    if (isAllowed)
      continue;
    addMismatch(comparison, error, [&]() -> std::string {
      SmallVector<int64_t> indices = getIndices(actual.getShape(), offset);
      return llvm::formatv("result {0} at [{1}] is {2}, but should be {3}",
                           index, llvm::iterator_range(indices),
                           formatElement(actual, offset),
                           formatElement(expected, offset));
    });
  }
}

/// Calls `compareValues` with the index of each result that has the right type.
static Comparison
compareAll(ArrayRef<HostTensor> actual, ArrayRef<const HostTensor *> expected,
           function_ref<void(Comparison &, size_t)> compareValues) {
  Comparison comparison;
  if (actual.size() != expected.size()) {
    addMismatch(comparison, INFINITY, [&]() -> std::string {
      return llvm::formatv("there are {0} results, but should be {1}",
                           actual.size(), expected.size());
    });
    return comparison;
  }
  for (size_t index = 0; index < actual.size(); ++index) {
    if (actual[index].getType() == expected[index]->getType()) {
      compareValues(comparison, index);
      continue;
    }
    addMismatch(comparison, INFINITY, [&]() -> std::string {
      return llvm::formatv("result {0} is a {1}, but should be a {2}", index,
                           actual[index].getType(), expected[index]->getType());
    });
  }
  return comparison;
}

static Interval getAround(double value, double distance) {
  if (!std::isfinite(value))
    return Interval::of(value);
  return {value - distance, value + distance};
}

FailureOr<ReferenceResults>
ReferenceResults::compute(func::FuncOp function, ArrayRef<HostTensor> inputs) {
  FailureOr<SmallVector<TensorRef>> tensors =
      runFunction(function, inputs, /*tracksIntervals=*/true);
  if (failed(tensors))
    return failure();
  ReferenceResults results;
  results.storage = std::make_shared<Storage>(Storage{std::move(*tensors)});
  return results;
}

Comparison ReferenceResults::compare(ArrayRef<HostTensor> actual) const {
  auto expected = llvm::map_to_vector(
      storage->tensors, [](const TensorRef &each) { return &each->values; });
  return compareAll(actual, expected, [&](Comparison &result, size_t index) {
    const Tensor &tensor = *storage->tensors[index];
    compareElements(result, index, actual[index], tensor.values,
                    [&](int64_t offset) { return tensor.getInterval(offset); });
  });
}

Comparison ReferenceResults::compare(ArrayRef<HostTensor> actual,
                                     ArrayRef<HostTensor> expected) const {
  if (!llvm::equal(expected, storage->tensors,
                   [](const HostTensor &lhs, const TensorRef &rhs) {
                     return lhs.getType() == rhs->values.getType();
                   }))
    return compareTensors(actual, expected);
  auto pointers = llvm::to_vector(llvm::make_pointer_range(expected));
  return compareAll(actual, pointers, [&](Comparison &result, size_t index) {
    const HostTensor &wanted = expected[index];
    // Whoever computed a float may have rounded at every step.
    double tolerance =
        wanted.isFloat()
            ? Precision(wanted.getType().getElementType()).tolerance
            : 0;
    compareElements(result, index, actual[index], wanted, [&](int64_t offset) {
      Interval ours = storage->tensors[index]->getInterval(offset);
      double value = wanted.isFloat() ? wanted.getFloat(offset)
                                      : wanted.getInteger(offset);
      double width = std::isfinite(ours.upper - ours.lower) && tolerance != 0
                         ? ours.upper - ours.lower + tolerance * std::abs(value)
                         : 0;
      Interval allowed = getAround(value, width);
      if (ours.contains(value))
        allowed.include(ours);
      return allowed;
    });
  });
}

Comparison pool::compareTensors(ArrayRef<HostTensor> actual,
                                ArrayRef<HostTensor> expected) {
  auto pointers = llvm::to_vector(llvm::make_pointer_range(expected));
  return compareAll(actual, pointers, [&](Comparison &result, size_t index) {
    const HostTensor &wanted = expected[index];
    if (!wanted.isFloat())
      return compareElements(result, index, actual[index], wanted,
                             [](int64_t) { return Interval(); });
    double magnitude = 0;
    for (int64_t offset : llvm::seq(wanted.getNumElements()))
      if (std::isfinite(wanted.getFloat(offset)))
        magnitude = std::max(magnitude, std::abs(wanted.getFloat(offset)));
    double distance =
        magnitude * Precision(wanted.getType().getElementType()).tolerance;
    compareElements(result, index, actual[index], wanted, [&](int64_t offset) {
      return getAround(wanted.getFloat(offset), distance);
    });
  });
}
