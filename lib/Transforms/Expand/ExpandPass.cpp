//===- ExpandPass.cpp - The pass that expands named pools -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PoolDialect/Transforms/Expand.h"

#include "Expansion.h"
#include "PoolDialect/Transforms/Passes.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::pool {
#define GEN_PASS_DEF_POOLEXPANDPASS
#include "PoolDialect/Transforms/Passes.h.inc"
} // namespace mlir::pool

using namespace mlir;
using namespace mlir::pool;

SmallVector<Value> pool::expandIfNamed(OpBuilder &builder, Operation *op) {
  if (auto pooling = dyn_cast<PoolingOpInterface>(op))
    return expandOp(builder, pooling);
  if (auto quantize = dyn_cast<QuantizeOp>(op))
    return {expandOp(builder, quantize)};
  if (auto dequantize = dyn_cast<DequantizeOp>(op))
    return {expandOp(builder, dequantize)};
  return {};
}

void pool::expandPoolOps(ModuleOp module, bool fuse) {
  SetVector<Operation *> functions;
  module.walk([&](Operation *op) {
    OpBuilder builder(op);
    SmallVector<Value> replacements = expandIfNamed(builder, op);
    if (replacements.empty())
      return;
    if (auto function = op->getParentOfType<func::FuncOp>())
      functions.insert(function);
    op->replaceAllUsesWith(replacements);
    op->erase();
  });
  convertToStorageTypes(module, functions.getArrayRef());
  if (!fuse)
    return;
  SmallVector<ReduceWindowOp> reductions;
  module.walk([&](ReduceWindowOp op) {
    if (op.hasPureTensorSemantics())
      reductions.push_back(op);
  });
  fuseNeighbours(reductions);
}

void pool::getExpansionDialects(DialectRegistry &registry) {
  registry.insert<PoolDialect, cf::ControlFlowDialect, linalg::LinalgDialect,
                  scf::SCFDialect>();
}

namespace {
struct ExpandPass : pool::impl::PoolExpandPassBase<ExpandPass> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    getExpansionDialects(registry);
  }
  void runOnOperation() override { expandPoolOps(getOperation(), fuse); }
};
} // namespace
