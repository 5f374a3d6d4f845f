//===- Frame.h - The state of one running function ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_LIB_REFERENCE_FRAME_H
#define POOLDIALECT_LIB_REFERENCE_FRAME_H

#include "Tensor.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/DenseMap.h"

#include <memory>

namespace mlir::pool::reference {

using TensorRef = std::shared_ptr<const Tensor>;

class Frame {
public:
  /// Without `tracksIntervals` every tensor is exact, which saves time.
  explicit Frame(bool tracksIntervals, unsigned depth = 0)
      : tracksIntervals(tracksIntervals), depth(depth) {}

  /// Runs the one block of `region`, and returns its terminator's operands.
  FailureOr<SmallVector<TensorRef>> run(Region &region,
                                        ArrayRef<TensorRef> arguments);

  const Tensor &get(Value value) const { return *tensors.at(value); }
  TensorRef share(Value value) const { return tensors.at(value); }

  /// Returns integer attributes and scalar values as numbers.
  SmallVector<int64_t> getIntegers(ArrayRef<OpFoldResult> scalars) const;

  /// Makes the tensor of `value` and fills it with zeros. It has intervals if
  /// it is `inexact` and they are tracked. Returns null after an error if the
  /// type of `value` rules out `shape`, or the tensor is too large.
  Tensor *define(Value value, ArrayRef<int64_t> shape, bool inexact);

  /// Lets `value` stand for `tensor`, if its type allows that.
  LogicalResult bind(Value value, TensorRef tensor);

  const bool tracksIntervals;
  /// The number of calls that led here.
  const unsigned depth;

private:
  DenseMap<Value, TensorRef> tensors;
};

/// Defines the results of an op in the frame.
using Evaluator = LogicalResult (*)(Operation *, Frame &);

/// Each returns null for an op that is not of its kind.
Evaluator findPoolingEvaluator(Operation *op);
Evaluator findElementwiseEvaluator(Operation *op);
Evaluator findTensorEvaluator(Operation *op);

/// Runs `function` on `inputs`, after checking them.
FailureOr<SmallVector<TensorRef>> runFunction(func::FuncOp function,
                                              ArrayRef<HostTensor> inputs,
                                              bool tracksIntervals);

/// Adapts a function on `OpT` to an `Evaluator`.
template <typename OpT, LogicalResult (*evaluate)(OpT, Frame &)>
LogicalResult evaluateAs(Operation *op, Frame &frame) {
  return evaluate(cast<OpT>(op), frame);
}

} // namespace mlir::pool::reference

#endif // POOLDIALECT_LIB_REFERENCE_FRAME_H
