//===- Interpreter.cpp - Runs a function op by op -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PoolDialect/Reference/Interpreter.h"

#include "Frame.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::pool;
using namespace mlir::pool::reference;

static constexpr unsigned kMaxCallDepth = 256;

static func::FuncOp getCallee(func::CallOp call) {
  return SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
      call, call.getCalleeAttr());
}

static LogicalResult evaluateCall(func::CallOp call, Frame &frame) {
  if (frame.depth == kMaxCallDepth)
    return call.emitOpError("is nested deeper than the limit of ")
           << kMaxCallDepth << " calls";
  auto arguments = llvm::map_to_vector(
      call.getOperands(), [&](Value value) { return frame.share(value); });
  FailureOr<SmallVector<TensorRef>> results =
      Frame(frame.tracksIntervals, frame.depth + 1)
          .run(getCallee(call).getBody(), arguments);
  if (failed(results))
    return failure();
  for (auto [value, tensor] : llvm::zip_equal(call.getResults(), *results))
    if (failed(frame.bind(value, tensor)))
      return failure();
  return success();
}

static bool isSupportedType(Type type) {
  if (isa<ShapedType>(type) && !isa<TensorType>(type))
    return false;
  return HostTensor::getElementSize(getElementTypeOrSelf(type)) != 0;
}

static Evaluator findEvaluator(Operation *op) {
  if (!llvm::all_of(op->getOperandTypes(), isSupportedType) ||
      !llvm::all_of(op->getResultTypes(), isSupportedType))
    return nullptr;
  if (auto call = dyn_cast<func::CallOp>(op)) {
    func::FuncOp callee = getCallee(call);
    return callee && !callee.isExternal()
               ? evaluateAs<func::CallOp, evaluateCall>
               : nullptr;
  }
  for (auto find :
       {findPoolingEvaluator, findElementwiseEvaluator, findTensorEvaluator})
    if (Evaluator evaluator = find(op))
      return evaluator;
  return nullptr;
}

static LogicalResult reportUnsupported(Operation *op) {
  // An opaque op is known to users by its kind.
  auto kind = op->getAttrOfType<StringAttr>("kind");
  return emitError(op->getLoc(), "the reference interpreter cannot compute '")
         << (kind ? kind.getValue() : op->getName().getStringRef()) << "'";
}

static LogicalResult checkFits(Value value, RankedTensorType type) {
  auto declared = dyn_cast<TensorType>(value.getType());
  if (type.getElementType() == getElementTypeOrSelf(value) &&
      (declared ? succeeded(verifyCompatibleShape(declared, type))
                : type.getRank() == 0))
    return success();
  return emitError(value.getLoc(), "a value of type ")
         << value.getType() << " turns out to be " << type;
}

FailureOr<SmallVector<TensorRef>> Frame::run(Region &region,
                                             ArrayRef<TensorRef> arguments) {
  Block &block = region.front();
  for (auto [value, tensor] : llvm::zip_equal(block.getArguments(), arguments))
    if (failed(bind(value, tensor)))
      return failure();
  for (Operation &op : block.without_terminator()) {
    Evaluator evaluate = findEvaluator(&op);
    if (failed(evaluate ? evaluate(&op, *this) : reportUnsupported(&op)))
      return failure();
  }
  Operation *terminator = block.getTerminator();
  if (terminator->hasSuccessors())
    return reportUnsupported(terminator);
  return llvm::map_to_vector(terminator->getOperands(),
                             [&](Value value) { return share(value); });
}

SmallVector<int64_t> Frame::getIntegers(ArrayRef<OpFoldResult> scalars) const {
  return llvm::map_to_vector(scalars, [&](OpFoldResult scalar) {
    if (auto value = dyn_cast<Value>(scalar))
      return get(value).values.getInteger(0);
    return cast<IntegerAttr>(cast<Attribute>(scalar)).getInt();
  });
}

Tensor *Frame::define(Value value, ArrayRef<int64_t> shape, bool inexact) {
  for (auto [axis, size] : llvm::enumerate(shape)) {
    if (size >= 0)
      continue;
    emitError(value.getLoc(), "axis ") << axis << " has the size " << size;
    return nullptr;
  }
  auto type = RankedTensorType::get(shape, getElementTypeOrSelf(value));
  if (llvm::Error error = HostTensor::checkType(type)) {
    emitError(value.getLoc(), toString(std::move(error)));
    return nullptr;
  }
  auto tensor = std::make_shared<Tensor>(Tensor{HostTensor(type), {}});
  if (inexact && tracksIntervals)
    tensor->addIntervals();
  return succeeded(bind(value, tensor)) ? tensor.get() : nullptr;
}

LogicalResult Frame::bind(Value value, TensorRef tensor) {
  if (failed(checkFits(value, tensor->values.getType())))
    return failure();
  tensors[value] = std::move(tensor);
  return success();
}

FailureOr<SmallVector<TensorRef>>
reference::runFunction(func::FuncOp function, ArrayRef<HostTensor> inputs,
                       bool tracksIntervals) {
  if (function.isExternal())
    return emitError(function.getLoc(), "function '")
           << function.getName() << "' has no body";
  if (inputs.size() != function.getNumArguments())
    return emitError(function.getLoc(), "function '")
           << function.getName() << "' takes " << function.getNumArguments()
           << " inputs, but got " << inputs.size();
  auto arguments = llvm::map_to_vector(inputs, [](const HostTensor &input) {
    return std::make_shared<const Tensor>(Tensor{input, {}});
  });
  return Frame(tracksIntervals).run(function.getBody(), arguments);
}

bool pool::isInterpretable(Operation *op) {
  if (!findEvaluator(op))
    return false;
  return llvm::all_of(op->getRegions(), [](Region &region) {
    return llvm::all_of(
        region.front().without_terminator(),
        [](Operation &inner) { return isInterpretable(&inner); });
  });
}

FailureOr<SmallVector<HostTensor>>
pool::interpret(func::FuncOp function, ArrayRef<HostTensor> inputs) {
  FailureOr<SmallVector<TensorRef>> results =
      runFunction(function, inputs, /*tracksIntervals=*/false);
  if (failed(results))
    return failure();
  return SmallVector<HostTensor>(llvm::map_range(
      *results, [](const TensorRef &tensor) { return tensor->values; }));
}
