//===- HostTensor.h - A tensor in the host's memory -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_SUPPORT_HOSTTENSOR_H
#define POOLDIALECT_SUPPORT_HOSTTENSOR_H

#include "mlir/IR/BuiltinTypes.h"

#include <cstdint>
#include <vector>

namespace mlir::pool {

/// A dense row-major tensor of static shape that owns its elements. Quantized
/// elements are stored as their codes, an `i1` as a byte and an `index` as an
/// `i64`.
class HostTensor {
public:
  HostTensor() = default;

  /// Makes a tensor of `type` whose bytes are zero.
  explicit HostTensor(RankedTensorType type);

  RankedTensorType getType() const { return type; }
  ArrayRef<int64_t> getShape() const { return type.getShape(); }
  int64_t getNumElements() const { return type.getNumElements(); }

  ArrayRef<char> getBytes() const { return bytes; }
  MutableArrayRef<char> getBytes() { return bytes; }

  /// Reads and writes the element at a row-major `offset` of a float tensor.
  double getFloat(int64_t offset) const;
  void setFloat(int64_t offset, double value);

  /// Reads and writes the integer or the code at a row-major `offset`.
  int64_t getInteger(int64_t offset) const;
  void setInteger(int64_t offset, int64_t value);

private:
  RankedTensorType type;
  std::vector<char> bytes;
};

} // namespace mlir::pool

#endif // POOLDIALECT_SUPPORT_HOSTTENSOR_H
