//===- SubgraphImporter.h - Turns a subgraph into a function --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_LIB_TARGET_TFLITE_SUBGRAPHIMPORTER_H
#define POOLDIALECT_LIB_TARGET_TFLITE_SUBGRAPHIMPORTER_H

#include "Model.h"
#include "Records.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Builders.h"

namespace mlir::pool::tflite {

/// Keeps the value of each tensor of a subgraph while its function is built.
class SubgraphImporter {
public:
  /// If `isPinned`, no pass may merge or remove a constant.
  SubgraphImporter(const Subgraph &graph, bool isPinned, RecordEncoder &encoder,
                   OpBuilder &builder);

  void buildFunction(StringRef name, int32_t index);

  const Subgraph &getGraph() const { return graph; }
  OpBuilder &getBuilder() { return builder; }
  Location getLoc(int32_t tensor) const;

  /// Returns the type that the value of `tensor` has or will have.
  TensorType getType(int32_t tensor) const;

  /// Returns the value of `tensor`. One that no operator computes is made here.
  Value getValue(int32_t tensor);

  /// Returns the data of `tensor` if it is a plain constant, else nothing.
  StringRef getConstantData(int32_t tensor) const;

  /// Returns the operator that has computed `tensor`, if any.
  const Operator *getProducer(int32_t tensor) const {
    return producers[tensor];
  }

  /// Returns whether all the 4-byte elements of `data` are the same.
  bool isSplat(StringRef data);

private:
  DenseI64ArrayAttr getStoredShape(int32_t tensor, Type type);
  void noteStoredShapes(Operation *op, ArrayRef<int32_t> tensors);
  DictionaryAttr getPortAttrs(int32_t tensor, Value value);
  Value buildConstant(int32_t tensor);
  Value buildSource(int32_t tensor);
  void buildOpaque(const Operator &op, StringRef reason);
  void buildOperator(const Operator &op);

  const Subgraph &graph;
  bool isPinned;
  RecordEncoder &encoder;
  OpBuilder &builder;
  std::vector<Value> values;
  std::vector<const Operator *> producers;
  std::vector<bool> isUsed;
  DenseMap<std::pair<const char *, size_t>, bool> splats;
};

/// What became of an operator.
struct Conversion {
  /// Null if the operator must stay opaque; then no op has been made for it.
  Value result;
  /// The op among those made that does what the operator is named for.
  Operation *chief = nullptr;
  Origin origin;
  /// Why it stays opaque, if it is a pooling operator.
  std::string reason;
};

/// Builds pool and upstream ops for `op`, if there are ones with its meaning.
Conversion convertOperator(const Operator &op, SubgraphImporter &importer);

} // namespace mlir::pool::tflite

#endif // POOLDIALECT_LIB_TARGET_TFLITE_SUBGRAPHIMPORTER_H
