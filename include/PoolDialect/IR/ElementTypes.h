//===- ElementTypes.h - The element types that pools take -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_IR_ELEMENTTYPES_H
#define POOLDIALECT_IR_ELEMENTTYPES_H

#include "mlir/IR/BuiltinTypes.h"

#include <cstdint>

namespace mlir::pool {

bool isPoolableInteger(Type type);
bool isPoolableQuantized(Type type);

/// Returns whether `pool.max` and its like take elements of `type`.
bool isPoolableElement(Type type);

/// Returns the float or signless integer type that holds a `type` in memory.
/// For a shaped type it replaces the element type.
Type getStorageType(Type type);

/// Returns whether `type` is an unsigned integer or has unsigned codes.
bool hasUnsignedStorage(Type type);

/// An inclusive range of integers or quantized codes.
struct CodeRange {
  int64_t lowest;
  int64_t highest;
};

/// Returns the values of an integer type, or the codes of a quantized one.
CodeRange getCodeRange(Type type);

/// Returns the code that stands for zero: the zero point, or else 0.
int64_t getZeroCode(Type type);

/// Returns the code of an integer or quantized `type` nearest to `real`, with
/// ties away from zero. A quantized type divides in f32, as LiteRT does.
int64_t getNearestCode(Type type, double real);

} // namespace mlir::pool

#endif // POOLDIALECT_IR_ELEMENTTYPES_H
