//===- PoolDialect.cpp - Registration of the pool dialect -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PoolingOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/InliningUtils.h"

using namespace mlir;
using namespace mlir::pool;

#include "PoolDialect/IR/PoolDialect.cpp.inc"
#include "PoolDialect/IR/PoolInterfaces.cpp.inc"

// An `oilist` cannot parse an optional attribute without its `#pool.` prefix.
static ParseResult parseClamp(OpAsmParser &parser, ClampAttr &clamp) {
  return parser.parseCustomAttributeWithFallback(clamp);
}

static void printClamp(OpAsmPrinter &printer, Operation *, ClampAttr clamp) {
  printer.printStrippedAttrOrType(clamp);
}

#define GET_OP_CLASSES
#include "PoolDialect/IR/PoolOps.cpp.inc"

namespace {
struct PoolInlinerInterface : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final {
    return true;
  }
};
} // namespace

void PoolDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "PoolDialect/IR/PoolOps.cpp.inc"
      >();
  registerAttributes();
  addInterfaces<PoolInlinerInterface>();
}

Operation *PoolDialect::materializeConstant(OpBuilder &builder, Attribute value,
                                            Type type, Location loc) {
  return arith::ConstantOp::materialize(builder, value, type, loc);
}
