//===- PoolToAffine.cpp - Pools as calls of tuned kernels -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "KernelFunction.h"
#include "Loops.h"
#include "Memory.h"
#include "Planners.h"
#include "PoolDialect/Conversion/Passes.h"
#include "PoolDialect/Transforms/Expand.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::pool {
#define GEN_PASS_DEF_CONVERTPOOLTOAFFINEPASS
#include "PoolDialect/Conversion/Passes.h.inc"
} // namespace mlir::pool

using namespace mlir;
using namespace mlir::pool;

/// Below the time that moving this many bytes takes, waking threads costs more
/// than it saves.
constexpr int64_t kMinSharedWork = 1 << 20;

static MemRefType getDenseType(Value value) {
  auto type = cast<ShapedType>(value.getType());
  auto buffer = dyn_cast<MemRefType>(type);
  return MemRefType::get(type.getShape(), type.getElementType(), AffineMap(),
                         buffer ? buffer.getMemorySpace() : Attribute());
}

static SmallVector<OpFoldResult> getSizes(ImplicitLocOpBuilder &builder,
                                          Value value) {
  return isa<TensorType>(value.getType())
             ? tensor::getMixedSizes(builder, builder.getLoc(), value)
             : memref::getMixedSizes(builder, builder.getLoc(), value);
}

static Value allocateLike(ImplicitLocOpBuilder &builder, Value value) {
  SmallVector<Value> dynamicSizes;
  MemRefType type = getDenseType(value);
  for (auto [axis, size] : llvm::enumerate(getSizes(builder, value)))
    if (type.isDynamicDim(axis))
      dynamicSizes.push_back(Index(builder, size).materialize(builder));
  return memref::AllocOp::create(builder, type, dynamicSizes,
                                 builder.getI64IntegerAttr(kCacheLineBytes));
}

/// Returns a dense buffer for `operand`, which holds its elements if it is
/// read.
static Value getDenseBuffer(ImplicitLocOpBuilder &builder, Value operand,
                            bool isRead) {
  MemRefType type = getDenseType(operand);
  if (operand.getType() == type)
    return operand;
  if (isRead && isa<TensorType>(operand.getType()))
    return bufferization::ToBufferOp::create(builder, type, operand,
                                             /*read_only=*/true);
  Value buffer = allocateLike(builder, operand);
  if (isRead)
    memref::CopyOp::create(builder, operand, buffer);
  return buffer;
}

/// Hands what the kernel wrote to the users of `op`, and frees the copies.
static void finishBuffers(ImplicitLocOpBuilder &builder, ReduceWindowOp op,
                          ValueRange buffers) {
  for (auto [operand, buffer] : llvm::zip_equal(op->getOpOperands(), buffers)) {
    Value original = operand.get();
    bool isOutput = op.isDpsInit(&operand);
    if (isa<TensorType>(original.getType())) {
      if (isOutput)
        op.getTiedOpResult(&operand).replaceAllUsesWith(
            bufferization::ToTensorOp::create(builder, original.getType(),
                                              buffer,
                                              /*restrict=*/true,
                                              /*writable=*/true));
    } else if (buffer != original) {
      if (isOutput)
        memref::CopyOp::create(builder, buffer, original);
      memref::DeallocOp::create(builder, buffer);
    }
  }
}

/// Returns the scalars that the regions of `op` take from outside, after giving
/// the regions their own copies of constants.
static SmallVector<Value> getCapturedValues(ReduceWindowOp op) {
  SetVector<Value> captured;
  for (Region &region : op->getRegions()) {
    SetVector<Value> used;
    getUsedValuesDefinedAbove(region, region, used);
    for (Value value : used) {
      if (auto constant = value.getDefiningOp<arith::ConstantOp>())
        replaceAllUsesInRegionWith(
            value, OpBuilder(region).clone(*constant)->getResult(0), region);
      else
        captured.insert(value);
    }
  }
  return SmallVector<Value>(captured.getArrayRef());
}

/// Returns how many bytes could be moved in the time that `op` takes. It errs
/// on the low side, and need not be right beyond `kMinSharedWork`.
static Index estimateWork(ImplicitLocOpBuilder &builder, ReduceWindowOp op,
                          ValueRange buffers) {
  auto countElements = [&](Value buffer) {
    Index elements = 1;
    for (OpFoldResult size : getSizes(builder, buffer))
      elements = elements * Index(builder, size);
    return min(elements, kMinSharedWork);
  };
  Index bytes = 0;
  for (Value buffer : buffers)
    bytes =
        bytes + countElements(buffer) * getBytes(getElementTypeOrSelf(buffer));
  // Each element is packed with its position before it is compared.
  constexpr int64_t kPositionCost = 4;
  if (!op.getPosition().use_empty())
    bytes = bytes * kPositionCost;
  if (!op.getWindowAttr())
    return bytes;

  // An output costs a step for each tap along each axis, until windows are so
  // long that they share most of them.
  constexpr int64_t kMaxSteps = 32, kStepsPerMove = 6;
  int64_t steps = 0;
  for (const WindowAxis &axis : op.getWindowAttr().getAxes())
    steps += std::min(axis.size, kMaxSteps);
  int64_t bytesPerOutput =
      steps * getBytes(op.getAccumulatorType()) / kStepsPerMove;
  return max(bytes, countElements(buffers.back()) * bytesPerOutput);
}

/// Calls `kernel` once for each thread if there is enough `work`, else once.
static void callShared(ImplicitLocOpBuilder &builder, func::FuncOp kernel,
                       ValueRange arguments, Index work, int64_t threads) {
  auto constant = [&](int64_t value) {
    return Index(value).materialize(builder);
  };
  auto call = [&](Value share, int64_t shares) {
    SmallVector<Value> all(arguments);
    all.append({share, constant(shares)});
    func::CallOp::create(builder, kernel, all);
  };
  Loops loops(builder);
  loops.when(
      loops.isAtMost(kMinSharedWork, work),
      [&] {
        Value first = constant(0), end = constant(threads), step = constant(1);
        auto loop = scf::ParallelOp::create(builder, first, end, step);
        OpBuilder::InsertionGuard guard(builder);
        builder.setInsertionPointToStart(loop.getBody());
        call(loop.getInductionVars()[0], threads);
      },
      [&] { call(constant(0), 1); });
}

static void replaceWithKernel(ReduceWindowOp op, SymbolTable &symbols,
                              KernelOptions options, int64_t threads) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  SmallVector<Value> buffers;
  for (OpOperand &operand : op->getOpOperands())
    buffers.push_back(
        getDenseBuffer(builder, operand.get(), !op.isDpsInit(&operand)));
  Index work = threads > 1 ? estimateWork(builder, op, buffers) : 0;
  if (work.getConstant().value_or(INT64_MAX) >= kMinSharedWork)
    options.threads = threads;

  SmallVector<Value> captured = getCapturedValues(op);
  auto [kernel, isDivisible] =
      buildKernelFunction(op, TypeRange(buffers), captured, options);
  symbols.insert(kernel);
  SmallVector<Value> arguments(buffers);
  arguments.append(captured);
  if (options.threads > 1)
    callShared(builder, kernel, arguments, isDivisible ? work : 0, threads);
  else
    func::CallOp::create(builder, kernel, arguments);

  finishBuffers(builder, op, buffers);
  op.erase();
}

/// Checks that the coordinates and the counts of the window fit a 32-bit index,
/// with room for an input of 2^30 elements.
static LogicalResult checkWindowFits32Bits(ReduceWindowOp op) {
  if (!op.getWindowAttr())
    return success();
  constexpr int64_t kLimit = 1 << 30;
  int64_t taps = 1, reach = 0;
  for (const WindowAxis &axis : op.getWindowAttr().getAxes()) {
    taps *= axis.size;
    reach = std::max(reach, axis.getSpan() + axis.stride + axis.padBefore +
                                axis.padAfter);
  }
  if (std::max(taps, reach) < kLimit)
    return success();
  return emitError(op.getLoc(),
                   "the window is too large for a 32-bit target: its taps, and "
                   "span + stride + padding on each axis, must be below 2^30");
}

namespace {
struct PoolToAffinePass
    : pool::impl::ConvertPoolToAffinePassBase<PoolToAffinePass> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    getExpansionDialects(registry);
  }

  FailureOr<KernelOptions> getKernelOptions() {
    Location loc = getOperation().getLoc();
    llvm::Expected<VectorTarget> vectors =
        VectorTarget::lookUp(target, cpu, features);
    if (!vectors)
      return emitError(loc, llvm::toString(vectors.takeError()));
    auto forced = StringSwitch<std::optional<Schedule>>(schedule)
                      .Case("tile", Schedule::Tile)
                      .Case("slide", Schedule::Slide)
                      .Case("line", Schedule::Line)
                      .Case("scan", Schedule::Scan)
                      .Case("reduce", Schedule::Reduce)
                      .Default(std::nullopt);
    if (!forced && !schedule.empty())
      return emitError(loc, "unknown schedule '")
             << schedule << "'; expected tile, slide, line, scan or reduce";
    return KernelOptions{*vectors, maxStack, forced};
  }

  void runOnOperation() override {
    FailureOr<KernelOptions> options = getKernelOptions();
    if (failed(options))
      return signalPassFailure();
    expandPoolOps(getOperation());
    SmallVector<ReduceWindowOp> ops;
    getOperation().walk([&](ReduceWindowOp op) { ops.push_back(op); });
    SymbolTableCollection symbols;
    for (ReduceWindowOp op : ops) {
      if (options->target.has32BitIndex && failed(checkWindowFits32Bits(op)))
        return signalPassFailure();
      Operation *table = SymbolTable::getNearestSymbolTable(op);
      if (!table) {
        emitError(op.getLoc(), "cannot call a kernel from inside an op of an "
                               "unregistered dialect");
        return signalPassFailure();
      }
      replaceWithKernel(op, symbols.getSymbolTable(table), *options, threads);
    }
  }
};
} // namespace
