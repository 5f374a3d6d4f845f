//===- Records.h - What the IR keeps of a model for export ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_LIB_TARGET_TFLITE_RECORDS_H
#define POOLDIALECT_LIB_TARGET_TFLITE_RECORDS_H

#include "Model.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/ADT/DenseMap.h"

// A record is a dictionary attribute with those fields of a struct that do not
// have their default values.
namespace mlir::pool::tflite {

/// On the module: a `Model` without its subgraphs.
constexpr StringLiteral kModelAttrName = "tflite.model";
/// On a function: a `SubgraphRecord`.
constexpr StringLiteral kSubgraphAttrName = "tflite.subgraph";
/// On a function's argument or result, or an op that is not opaque: a `Tensor`.
constexpr StringLiteral kTensorAttrName = "tflite.tensor";
/// On the chief one of the ops that an operator became: an `Origin`.
constexpr StringLiteral kOriginAttrName = "tflite.origin";

struct SubgraphRecord {
  int32_t index = -1;
  StringRef name;
  int32_t debugIndex = -1;
  int8_t dataFormat = 0;
  /// Whole tensors that no operator, input or output refers to.
  std::vector<Tensor> unusedTensors;
};

/// The `options` of an opaque op. Without a code it stands for its one output,
/// which no operator computes.
struct OpaqueRecord {
  /// Its lists of tensors are empty.
  Operator op;
  std::vector<Tensor> outputs;
  /// Whole tensors.
  std::vector<Tensor> intermediates;
  std::vector<int32_t> omittedInputs, omittedOutputs;
};

/// A constant input of an operator that became an attribute or a splat.
struct AbsorbedInput {
  int32_t position = 0;
  Tensor tensor;
};

/// How an operator was spelt, where there are several ways with one meaning.
/// A rewrite may leave it on another op, so it only ever decides among those.
struct Origin {
  int32_t code = kNoCode;
  int32_t version = 1;
  /// The type of the output, which `version` goes with.
  int8_t type = Float32;
  uint8_t optionsTag = 0;
  int8_t ignoredActivation = 0;
  int32_t debugIndex = -1;
  std::vector<AbsorbedInput> inputs;
};

class RecordEncoder {
public:
  explicit RecordEncoder(MLIRContext *context) : context(context) {}

  /// `T` is `Model`, `Tensor` or one of the records above.
  template <typename T>
  DictionaryAttr encode(T record);

  /// Returns a copy of `data` as a blob, which is made once for all types.
  DenseResourceElementsAttr getResource(ShapedType type, StringRef data);

  MLIRContext *getContext() const { return context; }

private:
  MLIRContext *context;
  DenseMap<std::pair<const char *, size_t>, DenseResourceElementsAttr> blobs;
};

/// Returns the record in `attr`, or an empty one if `attr` is null.
template <typename T>
llvm::Expected<T> decodeRecord(Attribute attr);

/// Returns the bytes of a blob, or nothing if it has been elided.
std::optional<StringRef> getBlobData(DenseResourceElementsAttr attr);

} // namespace mlir::pool::tflite

#endif // POOLDIALECT_LIB_TARGET_TFLITE_RECORDS_H
