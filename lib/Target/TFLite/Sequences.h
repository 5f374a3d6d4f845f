//===- Sequences.h - Short sequences of TFLite operators ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_LIB_TARGET_TFLITE_SEQUENCES_H
#define POOLDIALECT_LIB_TARGET_TFLITE_SEQUENCES_H

#include "GraphBuilder.h"

namespace mlir::pool::tflite {

/// Copies the tensor's bytes to a new one of the view's type.
View copy(GraphBuilder &graph, View input);

/// With several dynamic sizes, only axes of size 1 may come and go.
View reshape(GraphBuilder &graph, View input, ArrayRef<int64_t> shape);

View transpose(GraphBuilder &graph, View input, ArrayRef<int64_t> order);

/// `amounts` has a pair per axis. `fill` is a real for floats, else a code.
View pad(GraphBuilder &graph, View input, ArrayRef<int64_t> amounts,
         double fill, bool preferV2 = false);

/// The part of an axis that a slice takes. With a dynamic count it ends
/// `margin` cells before the axis does.
struct Stretch {
  int64_t start = 0, count = ShapedType::kDynamic, stride = 1, margin = 0;
};

View slice(GraphBuilder &graph, View input, ArrayRef<Stretch> stretches);

View concatenate(GraphBuilder &graph, ArrayRef<View> inputs, int64_t axis);

/// Adds an elementwise operator whose result is of the first operand's type.
/// A splat operand is broadcast.
View apply(GraphBuilder &graph, opcode::Code code, ArrayRef<View> operands);

/// The same, with a constant as the second operand.
View apply(GraphBuilder &graph, opcode::Code code, View input, double constant);

/// Adds an operator that changes only the element type.
View convert(GraphBuilder &graph, opcode::Code code, View input, Type element);

/// Adds MEAN or REDUCE_MAX.
View reduce(GraphBuilder &graph, opcode::Code code, View input,
            ArrayRef<int64_t> axes, bool keepDims, TensorType result);

/// Clamps to a range of reals. With `mayFuse`, nothing else reads `input`.
/// Where codes make several activations alike, `preferred` is the one to take.
View clamp(GraphBuilder &graph, View input, double lower, double upper,
           bool mayFuse, int32_t preferred = kNoCode);

} // namespace mlir::pool::tflite

#endif // POOLDIALECT_LIB_TARGET_TFLITE_SEQUENCES_H
