//===- ScalarFunctions.h - The arith and math ops on one element ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_LIB_REFERENCE_SCALARFUNCTIONS_H
#define POOLDIALECT_LIB_REFERENCE_SCALARFUNCTIONS_H

#include "mlir/IR/Operation.h"

#include <functional>
#include <optional>

namespace mlir::pool::reference {

/// One element: a float, or an integer that is extended by its sign. An `i1`
/// is 0 or -1.
struct Scalar {
  double real = 0;
  int64_t integer = 0;
};

struct ScalarFunction {
  /// How the result moves when the operands do, and how exact it is.
  enum Kind {
    /// Monotonic on either side of zero, and exact or correctly rounded.
    Exact,
    /// Smooth on either side of zero, and within the type's tolerance.
    Library,
    /// Known only where its operands are known exactly.
    Erratic
  };

  /// Takes one scalar per operand. The caller narrows the result to its type.
  std::function<Scalar(const Scalar *)> apply;
  Kind kind = Exact;
};

/// Returns what `op` computes per element, if it is a known elementwise op.
/// Where upstream leaves a result undefined, the function gives some value.
std::optional<ScalarFunction> getScalarFunction(Operation *op);

} // namespace mlir::pool::reference

#endif // POOLDIALECT_LIB_REFERENCE_SCALARFUNCTIONS_H
