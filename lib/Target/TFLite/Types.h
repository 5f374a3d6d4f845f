//===- Types.h - Between a model's tensors and MLIR types -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_LIB_TARGET_TFLITE_TYPES_H
#define POOLDIALECT_LIB_TARGET_TFLITE_TYPES_H

#include "Model.h"

#include "mlir/IR/BuiltinTypes.h"

namespace mlir::pool::tflite {

/// Old files do not tell a scalar from a tensor of unknown rank.
bool hasRank(const Tensor &tensor);

/// Returns the sizes of `tensor`, with the dynamic ones as MLIR marks them.
SmallVector<int64_t> getShape(const Tensor &tensor);

/// Returns the type of `tensor`'s value. Only quantization with one scale is a
/// part of it. Elements that MLIR has no type for, such as strings, are
/// `index`.
TensorType getTensorType(const Tensor &tensor, MLIRContext *context);

/// Returns whether the type and the data of `tensor` say all that it means, so
/// that ops other than opaque ones may take and give it.
bool isPlain(const Tensor &tensor, TensorType type);

/// Returns whether `data` is exactly the elements of `type`.
bool holdsElements(StringRef data, TensorType type);

/// Returns the elements of an i32 or i64 constant that is short enough to be
/// about axes.
std::optional<SmallVector<int64_t>> getIntegers(const Tensor &tensor);

/// Returns the axes that `axes` name, once each and ascending.
SmallVector<int64_t> normalizeAxes(ArrayRef<int64_t> axes, int64_t rank);

/// Returns the record for a value of `type`: `tensor` without what `type` says.
Tensor makeRecord(Tensor tensor, TensorType type);

/// The reverse of `makeRecord`. `storedShape` stands in for dynamic sizes.
llvm::Expected<Tensor> completeRecord(Tensor record, Type type,
                                      ArrayRef<int64_t> storedShape = {});

} // namespace mlir::pool::tflite

#endif // POOLDIALECT_LIB_TARGET_TFLITE_TYPES_H
