//===- InputSizes.cpp - Sizes for inputs that a file leaves open ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Driver.h"

#include "PoolDialect/IR/PoolOps.h"
#include "PoolDialect/Transforms/InferShapes.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::pool;

constexpr int64_t kFirstGuess = 32;
constexpr int64_t kLastGuess = 1 << 20;
constexpr int64_t kLastExactGuess = 256;

/// Returns the static shape that `input` must have for the op that reads it.
static std::optional<Shape> getRequiredShape(Value input) {
  for (Operation *user : input.getUsers()) {
    SmallVector<Type> equals;
    if (isa<tensor::CastOp>(user))
      llvm::append_range(equals, user->getResultTypes());
    else if (isa<MaxUnpoolOp>(user))
      llvm::append_range(equals, user->getOperandTypes());
    for (Type equal : equals)
      if (cast<TensorType>(equal).hasStaticShape())
        return Shape(cast<TensorType>(equal).getShape());
  }
  return std::nullopt;
}

/// Returns the shape of `input` with one batch and `guess` for other sizes.
static Shape guessShape(Value input, int64_t guess) {
  Shape shape(cast<RankedTensorType>(input.getType()).getShape());
  for (auto [axis, size] : llvm::enumerate(shape))
    if (ShapedType::isDynamic(size))
      size = axis == 0 && shape.size() > 1 ? 1 : guess;
  return shape;
}

static std::optional<Shape> getKnownShape(func::FuncOp function,
                                          unsigned index) {
  auto type = cast<RankedTensorType>(function.getArgumentTypes()[index]);
  if (type.hasStaticShape())
    return Shape(type.getShape());
  auto stored =
      function.getArgAttrOfType<DenseI64ArrayAttr>(index, kStoredShapeAttrName);
  if (!stored || failed(verifyCompatibleShape(type.getShape(), stored)) ||
      llvm::any_of(stored.asArrayRef(), [](int64_t size) { return size < 1; }))
    return std::nullopt;
  return Shape(stored.asArrayRef());
}

/// Fixes the inputs one by one, so that later ones can follow earlier ones.
/// Fails if shape inference does, as it does where no window fits.
static FailureOr<InputTypes> tryGuess(func::FuncOp function, int64_t guess,
                                      bool useStoredShapes) {
  FailureOr<Entry> trial = extractFunction(function);
  if (failed(trial))
    return failure();
  InputTypes inputs;
  SmallVector<Shape> shapes;
  for (BlockArgument input : trial->function.getArguments()) {
    auto type = cast<RankedTensorType>(input.getType());
    std::optional<Shape> shape = getKnownShape(function, input.getArgNumber());
    if (!shape || (!useStoredShapes && !type.hasStaticShape())) {
      inputs.areChosen = true;
      shape = getRequiredShape(input).value_or(guessShape(input, guess));
    }
    shapes.push_back(*shape);
    inputs.types.push_back(type.clone(*shape));
    if (!type.hasStaticShape() &&
        failed(fixInputShapes(trial->function, shapes)))
      return failure();
  }
  return inputs;
}

static FailureOr<InputTypes> searchSizes(func::FuncOp function,
                                         bool useStoredShapes) {
  ScopedDiagnosticHandler silence(function.getContext(), [](Diagnostic &) {});
  // A converter stores 1 for a size that it does not know.
  FailureOr<InputTypes> inputs =
      tryGuess(function, kFirstGuess, useStoredShapes);
  for (int64_t guess = kFirstGuess; failed(inputs) && guess <= kLastGuess;
       guess *= 2)
    inputs = tryGuess(function, guess, false);
  // A result of static shape admits only a few sizes.
  for (int64_t guess = 1; failed(inputs) && guess <= kLastExactGuess; ++guess)
    inputs = tryGuess(function, guess, false);
  return inputs;
}

FailureOr<InputTypes> pool::chooseInputTypes(func::FuncOp function,
                                             bool useStoredShapes) {
  FailureOr<InputTypes> inputs = searchSizes(function, useStoredShapes);
  if (failed(inputs))
    return emitError(function.getLoc())
           << "found no input sizes that work; give them with --entry "
           << function.getName() << " and --shape";
  return inputs;
}
