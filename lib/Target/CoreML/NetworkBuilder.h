//===- NetworkBuilder.h - Appends Core ML layers --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_LIB_TARGET_COREML_NETWORKBUILDER_H
#define POOLDIALECT_LIB_TARGET_COREML_NETWORKBUILDER_H

#include "CoreML.pb.h"
#include "PoolDialect/IR/PoolOps.h"
#include "llvm/ADT/StringMap.h"

#include <string>

namespace mlir::pool::coreml {

/// A value of the network.
struct Blob {
  std::string name;
  int64_t rank = 0;
  /// Whether the last axis has been moved to position 1, where pooling layers
  /// want their channels. A chain of pools stays that way between its layers.
  bool isRotated = false;
};

/// Each `add` method appends a layer and returns its output.
class NetworkBuilder {
public:
  explicit NetworkBuilder(Network &network) : network(network) {}

  /// Returns a name like `hint` that no blob has yet.
  std::string takeName(StringRef hint);

  /// Names the layers that follow after `op`.
  void startOp(Operation *op);

  /// The output is laid out as the first input. `configure` sets the kind.
  Blob addLayer(ArrayRef<Blob> inputs, function_ref<void(Layer &)> configure);

  Blob addLinear(const Blob &input, float factor, float offset = 0);
  Blob addUnary(const Blob &input, Unary::Function function,
                float exponent = 1);
  Blob addClamp(const Blob &input, float lower, float upper);
  Blob addConstant(ArrayRef<int64_t> shape, ArrayRef<float> values);
  Blob addPad(const Blob &input, ArrayRef<int64_t> amounts, float value);
  Blob addTranspose(const Blob &input, ArrayRef<int64_t> permutation);
  Blob addSqueeze(const Blob &input, ArrayRef<int64_t> axes);
  Blob addExpand(const Blob &input, ArrayRef<int64_t> axes);
  Blob addReshape(const Blob &input, ArrayRef<int64_t> shape);

  /// Returns `input`, transposed unless it is laid out as asked for.
  Blob setRotated(const Blob &input, bool isRotated);

private:
  Network &network;
  std::string stem;
  /// The last suffix tried for each name that is taken.
  llvm::StringMap<unsigned> names;
};

/// Appends the layers for a named pool op, or reports why there are none.
FailureOr<Blob> exportPool(NetworkBuilder &builder, PoolingOpInterface op,
                           const Blob &input);

/// Starts the diagnostic for an op that Core ML cannot express.
InFlightDiagnostic refuse(Operation *op);

} // namespace mlir::pool::coreml

#endif // POOLDIALECT_LIB_TARGET_COREML_NETWORKBUILDER_H
