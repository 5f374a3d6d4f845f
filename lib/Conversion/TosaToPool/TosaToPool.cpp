//===- TosaToPool.cpp - Raises TOSA's pools -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../RaisingCommon/Raising.h"
#include "PoolDialect/Conversion/Passes.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Tosa/Utils/ConversionUtils.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

namespace mlir::pool {
#define GEN_PASS_DEF_CONVERTTOSATOPOOLPASS
#include "PoolDialect/Conversion/Passes.h.inc"
} // namespace mlir::pool

using namespace mlir;
using namespace mlir::pool;
using namespace mlir::pool::raising;

/// Returns the window of `op`, if a pool op can have it and the op's types.
template <typename OpT>
static std::optional<Sliding> readWindow(OpT op) {
  Type element = getElementTypeOrSelf(op.getInput());
  if (!isPlainTensor(op.getInput().getType()) || !isPlainTensor(op.getType()) ||
      !isPoolableElement(element) ||
      getStorageType(element) != getStorageType(op.getType().getElementType()))
    return std::nullopt;

  Sliding sliding;
  sliding.input = cast<TypedValue<RankedTensorType>>(op.getInput());
  for (int index : {0, 1})
    sliding.axes.push_back({op.getKernel()[index], op.getStride()[index],
                            /*dilation=*/1, Padding::Explicit,
                            op.getPad()[2 * index],
                            op.getPad()[2 * index + 1]});
  std::optional<SmallVector<int64_t>> shape = sliding.inferShape();
  if (!shape || failed(verifyCompatibleShape(*shape, op.getType().getShape())))
    return std::nullopt;
  return sliding;
}

/// Makes a `tosa.pad` before the window a part of it, if its value `isNeutral`.
static LogicalResult absorbPad(Sliding &sliding,
                               function_ref<bool(double)> isNeutral) {
  auto pad = sliding.input.getDefiningOp<tosa::PadOp>();
  SmallVector<int64_t> amounts;
  if (!pad ||
      !tosa::getConstShapeValues(pad.getPadding().getDefiningOp(), amounts) ||
      getElementTypeOrSelf(pad.getInput1()) != pad.getType().getElementType() ||
      !isNeutral(toNumber(getUniformConstant(pad.getPadConst()),
                          hasUnsignedStorage(pad.getType().getElementType()))))
    return failure();
  SmallVector<int64_t> before, after;
  for (auto [index, amount] : llvm::enumerate(amounts))
    (index % 2 ? after : before).push_back(amount);
  return sliding.absorbPadding(pad.getInput1(), before, after);
}

/// Returns the value that upstream's lowering starts a maximum from.
static double getLowestFinite(Type type) {
  if (auto real = dyn_cast<FloatType>(type))
    return APFloat::getLargest(real.getFloatSemantics(), /*Negative=*/true)
        .convertToDouble();
  return getCodeRange(type).lowest;
}

static Value raisePool(ImplicitLocOpBuilder &builder, tosa::MaxPool2dOp op) {
  std::optional<Sliding> sliding = readWindow(op);
  Type element = op.getType().getElementType();
  if (!sliding || getElementTypeOrSelf(op.getInput()) != element)
    return nullptr;
  double lowest = getLowestFinite(element);
  (void)absorbPad(*sliding, [&](double value) { return value <= lowest; });

  bool isFloat = isa<FloatType>(element);
  bool ignoreNan =
      isFloat && op.getNanMode() == tosa::NanPropagationMode::IGNORE;
  ClampAttr clamp =
      isFloat ? builder.getAttr<ClampAttr>(lowest, HUGE_VAL) : nullptr;
  return sliding->build<MaxOp>(builder, sliding->input, op.getType().getShape(),
                               ignoreNan, clamp);
}

/// Builds the cast between a quantized tensor and its codes, if one is needed.
static Value buildStorageCast(ImplicitLocOpBuilder &builder, Value value,
                              Type type) {
  return buildCast<quant::StorageCastOp>(builder, value,
                                         getElementTypeOrSelf(type));
}

static Value raisePool(ImplicitLocOpBuilder &builder, tosa::AvgPool2dOp op) {
  std::optional<Sliding> sliding = readWindow(op);
  FailureOr<int64_t> inputZeroPoint = op.getInputZeroPoint();
  FailureOr<int64_t> outputZeroPoint = op.getOutputZeroPoint();
  if (!sliding || failed(inputZeroPoint) || failed(outputZeroPoint))
    return nullptr;

  // The cells of an earlier pad count, those of the op's own padding do not.
  bool countIncludePad =
      llvm::all_of(op.getPad(), [](int64_t pad) { return pad == 0; }) &&
      succeeded(absorbPad(
          *sliding, [&](double value) { return value == *inputZeroPoint; }));

  Type element = getElementTypeOrSelf(op.getInput());
  ArrayRef<int64_t> shape = op.getType().getShape();
  if (isa<FloatType>(element))
    return sliding->build<AvgOp>(builder, sliding->input, shape,
                                 countIncludePad, ClampAttr());

  ZeroPoints zeroPoints = {*inputZeroPoint, *outputZeroPoint};
  Type storage = getStorageType(element);
  for (Type type : {element, op.getType().getElementType()})
    if (hasUnsignedStorage(type) || type.isSignedInteger())
      return nullptr;
  if (!isTosaAverageExact(storage, sliding->getWindowVolume(), zeroPoints))
    return nullptr;
  Value codes = buildStorageCast(builder, sliding->input, storage);
  codes = buildTosaAverage(builder, *sliding, codes, shape, zeroPoints,
                           countIncludePad);
  return buildStorageCast(builder, codes, op.getType());
}

namespace {
struct ConvertTosaToPool
    : pool::impl::ConvertTosaToPoolPassBase<ConvertTosaToPool> {
  void runOnOperation() override {
    SmallVector<Operation *> replaced;
    getOperation()->walk([&](Operation *op) {
      TypeSwitch<Operation *>(op).Case<tosa::AvgPool2dOp, tosa::MaxPool2dOp>(
          [&](auto pool) {
            ImplicitLocOpBuilder builder(op->getLoc(), op);
            if (Value raised = raisePool(builder, pool)) {
              pool.replaceAllUsesWith(raised);
              replaced.push_back(op);
            }
          });
    });
    eraseWithDeadProducers(replaced);
  }
};
} // namespace
