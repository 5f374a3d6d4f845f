//===- Buffers.cpp - Who owns each buffer ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Steps.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/OpenMP/OpenMPDialect.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/SymbolTable.h"
#include "llvm/ADT/BitVector.h"

using namespace mlir;
using bufferization::BufferizationDialect;

/// Marks a result that was a tensor, and so is to become an argument.
constexpr StringLiteral kOutputAttrName = "pool.output";

static void markManuallyFreed(Operation *op) {
  op->setAttr(BufferizationDialect::kManualDeallocation,
              UnitAttr::get(op->getContext()));
}

/// Gives the module's own callers of a public `function` a private copy, whose
/// signature stays as they expect it.
static void redirectCallers(func::FuncOp function, SymbolTable &symbols) {
  if (SymbolTable::symbolKnownUseEmpty(function, symbols.getOp()))
    return;
  func::FuncOp copy = function.clone();
  copy.setPrivate();
  StringAttr name = symbols.insert(copy, Block::iterator(function));
  (void)SymbolTable::replaceAllSymbolUses(function, name, symbols.getOp());
}

LogicalResult pool::prepareBoundaries(ModuleOp module) {
  module.walk([](memref::AllocOp op) { markManuallyFreed(op); });

  Builder builder(module);
  SymbolTable symbols(module);
  for (auto function : llvm::to_vector(module.getOps<func::FuncOp>())) {
    if (!function.isPublic())
      continue;
    for (auto [index, type] : llvm::enumerate(function.getArgumentTypes()))
      if (isa<TensorType>(type) &&
          !function.getArgAttr(index, BufferizationDialect::kWritableAttrName))
        function.setArgAttr(index, BufferizationDialect::kWritableAttrName,
                            builder.getBoolAttr(false));
    if (llvm::any_of(function.getResultTypes(),
                     llvm::IsaPred<RankedTensorType>))
      redirectCallers(function, symbols);
    for (auto [index, type] : llvm::enumerate(function.getResultTypes()))
      if (isa<RankedTensorType>(type))
        function.setResultAttr(index, kOutputAttrName, builder.getUnitAttr());
  }
  return success();
}

/// Returns the buffer that `value` views whole and in the same order.
static Value skipReshapes(Value value) {
  while (isa_and_present<memref::CastOp, memref::CollapseShapeOp,
                         memref::ExpandShapeOp, memref::ReshapeOp>(
      value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

SmallVector<memref::AllocOp>
pool::findResultAllocations(func::FuncOp function) {
  SmallVector<memref::AllocOp> allocations(function.getNumResults());
  if (!function.getBody().hasOneBlock())
    return allocations;
  for (OpOperand &result : function.front().getTerminator()->getOpOperands()) {
    auto allocation =
        skipReshapes(result.get()).getDefiningOp<memref::AllocOp>();
    if (allocation && allocation.getType().getLayout().isIdentity() &&
        !llvm::is_contained(allocations, allocation))
      allocations[result.getOperandNumber()] = allocation;
  }
  return allocations;
}

/// Replaces `op` by a view of the dense `memory` with the given `sizes`.
static void replaceWithDenseView(Operation *op, Value memory,
                                 ArrayRef<OpFoldResult> sizes) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  auto type = cast<MemRefType>(op->getResult(0).getType());
  SmallVector<OpFoldResult> strides(sizes.size());
  SmallVector<int64_t> staticStrides = type.getStridesAndOffset().first;
  for (int64_t axis : llvm::reverse(llvm::seq(type.getRank()))) {
    if (ShapedType::isStatic(staticStrides[axis])) {
      strides[axis] = builder.getIndexAttr(staticStrides[axis]);
      continue;
    }
    SmallVector<Value> factors = getValueOrCreateConstantIndexOp(
        builder, op->getLoc(), {strides[axis + 1], sizes[axis + 1]});
    strides[axis] = builder.createOrFold<arith::MulIOp>(factors[0], factors[1]);
  }
  if (!type.hasStaticShape() || type != memory.getType())
    memory = memref::ReinterpretCastOp::create(
        builder, type, memory, builder.getIndexAttr(0), sizes, strides);
  op->getResult(0).replaceAllUsesWith(memory);
  op->erase();
}

// Upstream's buffer-results-to-out-params copies a result that is reshaped, and
// cannot pass one whose sizes are computed.
void pool::moveResultsToArguments(func::FuncOp function) {
  SmallVector<memref::AllocOp> allocations = findResultAllocations(function);
  SmallVector<func::ReturnOp> returns(function.getOps<func::ReturnOp>());
  llvm::BitVector moved(function.getNumResults());
  for (auto [index, allocation] : llvm::enumerate(allocations)) {
    if (!function.getResultAttr(index, kOutputAttrName))
      continue;
    moved.set(index);
    (void)function.insertArgument(function.getNumArguments(),
                                  function.getResultTypes()[index], {},
                                  function.getLoc());
    Value output = function.getArguments().back();
    if (allocation) {
      replaceWithDenseView(allocation, output, allocation.getMixedSizes());
      continue;
    }
    for (func::ReturnOp exit : returns) {
      OpBuilder builder(exit);
      memref::CopyOp::create(builder, exit.getLoc(), exit.getOperand(index),
                             output);
    }
  }
  for (func::ReturnOp exit : returns)
    exit->eraseOperands(moved);
  (void)function.eraseResults(moved);
}

LogicalResult pool::markExplicitFrees(ModuleOp module) {
  module.walk([](memref::DeallocOp free) {
    markManuallyFreed(free);
    if (auto allocation = free.getMemref().getDefiningOp<memref::AllocOp>())
      markManuallyFreed(allocation);
  });
  return success();
}

bool pool::needsDeallocation(Operation *op) {
  return isa<memref::AllocOp>(op) &&
         !op->hasAttr(BufferizationDialect::kManualDeallocation);
}

LogicalResult pool::inlineAllocaScopes(ModuleOp module) {
  IRRewriter rewriter(module.getContext());
  module.walk([&](memref::AllocaScopeOp scope) {
    auto threads = scope->getParentOfType<omp::ParallelOp>();
    if (!threads)
      return;
    Block &start = threads.getRegion().front();
    scope.walk([&](memref::AllocaOp scratch) {
      if (scratch->getNumOperands() == 0)
        scratch->moveBefore(&start, start.begin());
    });
    Operation *exit = scope.getBodyRegion().front().getTerminator();
    rewriter.inlineBlockBefore(exit->getBlock(), scope);
    rewriter.replaceOp(scope, exit->getOperands());
    rewriter.eraseOp(exit);
  });
  return success();
}

LogicalResult pool::lowerDynamicExpansions(ModuleOp module) {
  module.walk([](memref::ExpandShapeOp op) {
    MemRefType type = op.getResultType();
    if (type.getNumDynamicDims() > 1 && type.getLayout().isIdentity())
      replaceWithDenseView(op, op.getSrc(), op.getMixedOutputShape());
  });
  return success();
}

/// The pad of an empty tensor is all padding.
static void generateInsteadOfPadding(tensor::PadOp pad) {
  IRRewriter rewriter(pad);
  ReifiedRankedShapedTypeDims sizes;
  (void)reifyResultShapes(rewriter, pad, sizes);
  SmallVector<Value> dynamicSizes;
  for (auto [axis, size] : llvm::enumerate(sizes.front()))
    if (pad.getType().isDynamicDim(axis))
      dynamicSizes.push_back(
          getValueOrCreateConstantIndexOp(rewriter, pad.getLoc(), size));
  auto generate = tensor::GenerateOp::create(rewriter, pad.getLoc(),
                                             pad.getType(), dynamicSizes);
  generate.getBody().takeBody(pad.getRegion());
  rewriter.replaceOp(pad, generate);
}

LogicalResult pool::skipEmptyResults(ModuleOp module) {
  auto isEmpty = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return tensor && tensor.hasStaticShape() &&
           llvm::is_contained(tensor.getShape(), 0);
  };
  module.walk([&](Operation *op) {
    if (op->getNumOperands() == 0 || op->getNumResults() == 0 ||
        !llvm::all_of(op->getResultTypes(), isEmpty) || !isMemoryEffectFree(op))
      return;
    OpBuilder builder(op);
    for (Value result : op->getResults())
      result.replaceAllUsesWith(tensor::EmptyOp::create(
          builder, op->getLoc(), result.getType(), ValueRange()));
    op->erase();
  });
  module.walk([](tensor::PadOp pad) {
    if (llvm::is_contained(pad.getSourceType().getShape(), 0))
      generateInsteadOfPadding(pad);
  });
  return success();
}

LogicalResult pool::expandStridedCopies(ModuleOp module) {
  module.walk([](memref::CopyOp copy) {
    auto source = dyn_cast<MemRefType>(copy.getSource().getType());
    auto target = dyn_cast<MemRefType>(copy.getTarget().getType());
    if (!source || !target ||
        (source.getLayout().isIdentity() && target.getLayout().isIdentity()))
      return;
    OpBuilder builder(copy);
    linalg::CopyOp::create(builder, copy.getLoc(), copy.getSource(),
                           copy.getTarget());
    copy.erase();
  });
  return success();
}
