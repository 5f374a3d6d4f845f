//===- ElementTypes.cpp - The element types that pools take ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PoolDialect/IR/ElementTypes.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"

#include <algorithm>
#include <cmath>

using namespace mlir;
using namespace mlir::pool;
using quant::QuantizedType;
using quant::UniformQuantizedType;

bool pool::isPoolableInteger(Type type) {
  return type.isInteger(8) || ((type.isInteger(16) || type.isInteger(32)) &&
                               !type.isUnsignedInteger());
}

bool pool::isPoolableQuantized(Type type) {
  auto quantized = dyn_cast<UniformQuantizedType>(type);
  if (!quantized)
    return false;
  unsigned width = quantized.getStorageTypeIntegralWidth();
  return (width == 8 || (width == 16 && quantized.isSigned())) &&
         quantized.getZeroPoint() >= quantized.getStorageTypeMin() &&
         quantized.getZeroPoint() <= quantized.getStorageTypeMax() &&
         std::isnormal(static_cast<float>(quantized.getScale()));
}

bool pool::isPoolableElement(Type type) {
  return isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(type) ||
         isPoolableInteger(type) || isPoolableQuantized(type);
}

Type pool::getStorageType(Type type) {
  if (auto shaped = dyn_cast<ShapedType>(type))
    return shaped.clone(getStorageType(shaped.getElementType()));
  if (auto quantized = dyn_cast<QuantizedType>(type))
    type = quantized.getStorageType();
  if (auto integer = dyn_cast<IntegerType>(type))
    return IntegerType::get(type.getContext(), integer.getWidth());
  return type;
}

bool pool::hasUnsignedStorage(Type type) {
  auto quantized = dyn_cast<QuantizedType>(type);
  return quantized ? !quantized.isSigned() : type.isUnsignedInteger();
}

CodeRange pool::getCodeRange(Type type) {
  if (auto quantized = dyn_cast<QuantizedType>(type))
    return {quantized.getStorageTypeMin(), quantized.getStorageTypeMax()};
  unsigned width = type.getIntOrFloatBitWidth();
  if (type.isUnsignedInteger())
    return {0, static_cast<int64_t>(llvm::maxUIntN(width))};
  return {llvm::minIntN(width), llvm::maxIntN(width)};
}

int64_t pool::getZeroCode(Type type) {
  auto quantized = dyn_cast<UniformQuantizedType>(type);
  return quantized ? quantized.getZeroPoint() : 0;
}

int64_t pool::getNearestCode(Type type, double real) {
  if (auto quantized = dyn_cast<UniformQuantizedType>(type))
    real = static_cast<float>(real) / static_cast<float>(quantized.getScale());
  CodeRange range = getCodeRange(type);
  return std::clamp<double>(std::round(real) + getZeroCode(type), range.lowest,
                            range.highest);
}
