//===- HostTensor.cpp - A tensor in the host's memory ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PoolDialect/Support/HostTensor.h"

#include "PoolDialect/IR/ElementTypes.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/Support/CheckedArithmetic.h"
#include "llvm/Support/FormatVariadic.h"

#include <cstring>
#include <random>

using namespace mlir;
using namespace mlir::pool;

unsigned HostTensor::getElementSize(Type element) {
  Type storage = getStorageType(element);
  if (storage.isIndex())
    return 8;
  if (storage.isInteger(1))
    return 1;
  if (!isa<IntegerType, Float16Type, BFloat16Type, Float32Type, Float64Type>(
          storage))
    return 0;
  unsigned width = storage.getIntOrFloatBitWidth();
  return llvm::is_contained({8u, 16u, 32u, 64u}, width) ? width / 8 : 0;
}

llvm::Error HostTensor::checkType(RankedTensorType type) {
  auto refuse = [&](StringRef reason) {
    return llvm::createStringError(llvm::formatv("{0} {1}", type, reason));
  };
  std::optional<int64_t> size = getElementSize(type.getElementType());
  if (size == 0)
    return refuse("has elements that are not supported");
  if (!type.hasStaticShape())
    return refuse("has a dynamic size");
  for (int64_t extent : type.getShape())
    if (size && extent != 0)
      size = llvm::checkedMul(*size, extent);
  if (!size || (*size > kMaxBytes && !llvm::is_contained(type.getShape(), 0)))
    return refuse("is larger than the limit of 4 GiB for a tensor");
  return llvm::Error::success();
}

HostTensor::HostTensor(RankedTensorType type)
    : type(type), elementSize(getElementSize(type.getElementType())),
      bytes(type.getNumElements() * elementSize) {
  Type element = type.getElementType();
  isUnsigned = hasUnsignedStorage(element) || element.isInteger(1);
  if (auto floatType = dyn_cast<FloatType>(element))
    semantics = &floatType.getFloatSemantics();
}

HostTensor HostTensor::getRandom(RankedTensorType type, uint64_t seed) {
  HostTensor tensor(type);
  // The engine's output is standardized, but that of the distributions is not.
  std::mt19937_64 engine(seed);
  int64_t count = tensor.getNumElements();
  if (tensor.isFloat()) {
    for (int64_t offset = 0; offset < count; ++offset)
      tensor.setFloat(offset, (engine() >> 11) * 0x1p-49 - 8);
    return tensor;
  }
  CodeRange range = tensor.elementSize == 8
                        ? CodeRange{0, 255}
                        : getCodeRange(type.getElementType());
  uint64_t numCodes = range.highest - range.lowest + 1;
  for (int64_t offset = 0; offset < count; ++offset)
    tensor.setInteger(offset, range.lowest + engine() % numCodes);
  return tensor;
}

template <typename T>
static T load(const char *data, int64_t offset) {
  T value;
  std::memcpy(&value, data + offset * sizeof(T), sizeof(T));
  return value;
}

template <typename T>
static void store(char *data, int64_t offset, T value) {
  std::memcpy(data + offset * sizeof(T), &value, sizeof(T));
}

double HostTensor::getFloat(int64_t offset) const {
  assert(isFloat() && offset >= 0 && offset < getNumElements());
  if (elementSize == 8)
    return load<double>(bytes.data(), offset);
  if (elementSize == 4)
    return load<float>(bytes.data(), offset);
  return APFloat(*semantics, APInt(16, load<uint16_t>(bytes.data(), offset)))
      .convertToDouble();
}

void HostTensor::setFloat(int64_t offset, double value) {
  assert(isFloat() && offset >= 0 && offset < getNumElements());
  if (elementSize == 8)
    return store<double>(bytes.data(), offset, value);
  if (elementSize == 4)
    return store<float>(bytes.data(), offset, value);
  APFloat half(value);
  bool losesInfo = false;
  half.convert(*semantics, APFloat::rmNearestTiesToEven, &losesInfo);
  store<uint16_t>(bytes.data(), offset, half.bitcastToAPInt().getZExtValue());
}

int64_t HostTensor::getInteger(int64_t offset) const {
  assert(!isFloat() && offset >= 0 && offset < getNumElements());
  const char *data = bytes.data();
  uint64_t bits = elementSize == 1   ? load<uint8_t>(data, offset)
                  : elementSize == 2 ? load<uint16_t>(data, offset)
                  : elementSize == 4 ? load<uint32_t>(data, offset)
                                     : load<uint64_t>(data, offset);
  return isUnsigned ? bits : llvm::SignExtend64(bits, 8 * elementSize);
}

void HostTensor::setInteger(int64_t offset, int64_t value) {
  assert(!isFloat() && offset >= 0 && offset < getNumElements());
  switch (elementSize) {
  case 1:
    return store<uint8_t>(bytes.data(), offset, value);
  case 2:
    return store<uint16_t>(bytes.data(), offset, value);
  case 4:
    return store<uint32_t>(bytes.data(), offset, value);
  default:
    return store<uint64_t>(bytes.data(), offset, value);
  }
}
