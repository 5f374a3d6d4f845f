//===- InputSizes.cpp - Sizes for inputs that a file leaves open ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Driver.h"

#include "PoolDialect/IR/PoolOps.h"
#include "PoolDialect/Transforms/InferShapes.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::pool;

constexpr int64_t kFirstGuess = 32;
constexpr int64_t kLastGuess = 1 << 20;
constexpr int64_t kLastExactGuess = 256;

/// Returns the static shape that the ops which read `value` need it to have,
/// given the shapes that are `required` of later values.
static std::optional<Shape>
getRequiredShape(Value value, const DenseMap<Value, Shape> &required) {
  for (Operation *user : value.getUsers()) {
    auto transpose = dyn_cast<linalg::TransposeOp>(user);
    bool keepsShape =
        isa<tensor::CastOp>(user) || user->hasTrait<OpTrait::Elementwise>();
    if (!transpose && !keepsShape && !isa<MaxUnpoolOp>(user))
      continue;
    for (Value equal : isa<MaxUnpoolOp>(user)
                           ? ValueRange(user->getOperands())
                           : ValueRange(user->getResults())) {
      auto type = dyn_cast<RankedTensorType>(equal.getType());
      auto found = required.find(equal);
      if (!type || (!type.hasStaticShape() && found == required.end()))
        continue;
      Shape shape =
          type.hasStaticShape() ? Shape(type.getShape()) : found->second;
      if (transpose && value == transpose.getInput())
        applyPermutationToVector(
            shape, invertPermutationVector(transpose.getPermutation()));
      return shape;
    }
  }
  return std::nullopt;
}

/// Carries static shapes backwards through `function`, as far as `input`.
static std::optional<Shape> getRequiredShape(func::FuncOp function,
                                             Value input) {
  DenseMap<Value, Shape> required;
  for (Operation &op : llvm::reverse(function.front()))
    for (Value result : op.getResults())
      if (std::optional<Shape> shape = getRequiredShape(result, required))
        required[result] = *shape;
  return getRequiredShape(input, required);
}

/// Returns the numbers of the inputs, with those first whose sizes change most
/// often. The others can follow from them, as in `a + pool(b)`.
static SmallVector<unsigned> orderInputs(func::FuncOp function) {
  DenseMap<Value, int64_t> changes;
  for (Operation &op : llvm::reverse(function.front())) {
    int64_t later = 0;
    for (Value result : op.getResults())
      later = std::max(later, changes.lookup(result));
    if (isa<PoolingOpInterface, tensor::PadOp, tensor::CollapseShapeOp,
            tensor::ExpandShapeOp>(op))
      ++later;
    for (Value operand : op.getOperands())
      changes[operand] = std::max(changes.lookup(operand), later);
  }
  auto order = llvm::to_vector(llvm::seq(function.getNumArguments()));
  auto getKey = [&](unsigned index) {
    return std::pair(-changes.lookup(function.getArgument(index)), index);
  };
  llvm::sort(order, [&](unsigned lhs, unsigned rhs) {
    return getKey(lhs) < getKey(rhs);
  });
  return order;
}

/// Returns the shape of `input` with one batch and `guess` for other sizes.
static Shape guessShape(Value input, int64_t guess) {
  Shape shape(cast<RankedTensorType>(input.getType()).getShape());
  for (auto [axis, size] : llvm::enumerate(shape))
    if (ShapedType::isDynamic(size))
      size = axis == 0 && shape.size() > 1 ? 1 : guess;
  return shape;
}

static std::optional<Shape> getStoredShape(func::FuncOp function,
                                           unsigned index) {
  auto type = cast<RankedTensorType>(function.getArgumentTypes()[index]);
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
  for (Type type : trial->function.getArgumentTypes()) {
    inputs.types.push_back(cast<RankedTensorType>(type));
    shapes.emplace_back(inputs.types.back().getShape());
  }
  for (unsigned index : orderInputs(function)) {
    RankedTensorType &type = inputs.types[index];
    if (type.hasStaticShape())
      continue;
    std::optional<Shape> shape =
        useStoredShapes ? getStoredShape(function, index) : std::nullopt;
    if (!shape) {
      inputs.areChosen = true;
      Value input = trial->function.getArgument(index);
      shape = getRequiredShape(trial->function, input)
                  .value_or(guessShape(input, guess));
    }
    shapes[index] = *shape;
    type = type.clone(*shape);
    if (failed(fixInputShapes(trial->function, shapes)))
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
