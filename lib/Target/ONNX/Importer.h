//===- Importer.h - From an ONNX graph to IR ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_LIB_TARGET_ONNX_IMPORTER_H
#define POOLDIALECT_LIB_TARGET_ONNX_IMPORTER_H

#include "Graph.h"
#include "mlir/IR/Builders.h"

namespace mlir::pool::onnx_import {

/// Builds the body of a function, one node after the other. A value has its
/// tensor's shape, but may hold quantized codes where ONNX has plain integers.
class Importer : public ImplicitLocOpBuilder {
public:
  Importer(Location loc, Block *body)
      : ImplicitLocOpBuilder(loc, body, body->end()) {}

  /// Returns the value of `tensor`. A constant is made on its first use.
  Value getValue(const Tensor &tensor);

  /// Returns a value that nothing here computes with. Large weights become
  /// resources, which are neither copied nor hashed.
  Value getOpaqueOperand(const Tensor &tensor);

  void bind(const Tensor &tensor, Value value) { values[&tensor] = value; }

  /// Returns the ranked type with the shape of `tensor` and these elements.
  RankedTensorType getTensorType(const Tensor &tensor, Type elementType);

  /// Returns a tensor of the type and sizes of `like`, filled with `scalar`.
  Value createSplat(Value like, Value scalar);
  Value createSplat(Value like, TypedAttr scalar);

  /// Returns `value` with axes of size 1 added or dropped to get `to`, or
  /// null if the two differ in any other way.
  Value reshapeUnitAxes(Value value, ArrayRef<Size> from, ArrayRef<Size> to);

  void createOpaque(const Node &node, StringRef reason = "");

private:
  Location getLocation(const Tensor &tensor);

  DenseMap<const Tensor *, Value> values;
  DenseMap<const Tensor *, Value> weights;
};

/// Converts a pooling node, or else says why it has to stay opaque.
llvm::Error convertPooling(Importer &importer, const Node &node);

/// Returns the result of an elementwise or layout node, or null if it has to
/// stay opaque.
Value convertNeighbour(Importer &importer, const Node &node);

} // namespace mlir::pool::onnx_import

#endif // POOLDIALECT_LIB_TARGET_ONNX_IMPORTER_H
