//===- HostTensor.h - A tensor in the host's memory -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_SUPPORT_HOSTTENSOR_H
#define POOLDIALECT_SUPPORT_HOSTTENSOR_H

#include "mlir/IR/BuiltinTypes.h"
#include "llvm/Support/Error.h"

#include <cstdint>
#include <vector>

namespace mlir::pool {

/// A dense row-major tensor of static shape that owns its elements. Quantized
/// elements are stored as their codes, an `i1` as a byte and an `index` as an
/// `i64`.
class HostTensor {
public:
  static constexpr int64_t kMaxBytes = int64_t(1) << 32;

  HostTensor() = default;

  /// Makes a tensor whose bytes are zero, of a `type` that passes `checkType`.
  explicit HostTensor(RankedTensorType type);

  /// Returns a tensor of seeded random values, the same on every machine:
  /// floats in [-8, 8], any code of an integer or quantized type, and 64-bit
  /// integers, which serve as indices, in [0, 256).
  static HostTensor getRandom(RankedTensorType type, uint64_t seed);

  /// Returns the bytes of one `element`, or 0 if no tensor can hold it.
  static unsigned getElementSize(Type element);

  /// Says why there can be no tensor of `type`: its elements, a dynamic size,
  /// or more than `kMaxBytes`.
  static llvm::Error checkType(RankedTensorType type);

  RankedTensorType getType() const { return type; }
  ArrayRef<int64_t> getShape() const { return type.getShape(); }
  int64_t getNumElements() const { return bytes.size() / elementSize; }
  unsigned getElementSize() const { return elementSize; }
  bool isFloat() const { return semantics != nullptr; }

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
  const llvm::fltSemantics *semantics = nullptr;
  unsigned elementSize = 1;
  bool isUnsigned = false;
  std::vector<char> bytes;
};

} // namespace mlir::pool

#endif // POOLDIALECT_SUPPORT_HOSTTENSOR_H
