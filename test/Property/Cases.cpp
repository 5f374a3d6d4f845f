//===- Cases.cpp - Random functions and their inputs ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Cases.h"

#include "Layer.h"
#include "PoolDialect/Transforms/InferShapes.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatAdapters.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::pool;
using namespace mlir::pool::test;
using llvm::formatv;

namespace {
/// A value of the function that is being written.
struct Tensor {
  std::string name;
  Element element;
  int64_t rank;

  /// Shape inference fills in the sizes later.
  std::string getType() const {
    return formatv("tensor<{0}{1}>", llvm::fmt_repeat("?x", rank),
                   element.type);
  }
};

/// Writes a function around one layer, with neighbours that a kernel may fuse.
class FunctionWriter {
public:
  FunctionWriter(Dice &dice, Layer layer)
      : dice(dice), layer(std::move(layer)) {}

  std::string write();

private:
  /// Adds an op with one result, and returns the result's name.
  template <typename... Args>
  std::string add(const char *format, Args &&...args) {
    std::string name = "%" + std::to_string(numValues++);
    body += name + " = " + formatv(format, std::forward<Args>(args)...).str() +
            "\n";
    return name;
  }

  Tensor addArgument(Element element);
  std::string addSplat(const Tensor &like, StringRef constant);
  Tensor addConversion(StringRef op, const Tensor &input, Element to);
  Tensor addElementwise(Tensor input);
  Tensor addPad(Tensor input);
  Tensor addPool(const Tensor &input);
  Tensor addProducers();
  Tensor addConsumers(Tensor value);

  Dice &dice;
  Layer layer;
  std::string body;
  unsigned numValues = 0;
  SmallVector<std::string> arguments;
  SmallVector<Tensor> results;
  int dynamicChance = 0;
};
} // namespace

static const Element kIndex = {"i64", "i64"};
static const Element kF32 = {"f32", "f32"};

Tensor FunctionWriter::addArgument(Element element) {
  std::string type = "tensor<";
  for (int64_t size : layer.shape)
    type += dice.percent(dynamicChance) ? "?x" : std::to_string(size) + "x";
  type += element.type + ">";
  std::string name = "%arg" + std::to_string(arguments.size());
  arguments.push_back(name + ": " + type);
  Tensor tensor{"", std::move(element), int64_t(layer.shape.size())};
  tensor.name =
      add("tensor.cast {0} : {1} to {2}", name, type, tensor.getType());
  return tensor;
}

std::string FunctionWriter::addSplat(const Tensor &like, StringRef constant) {
  SmallVector<std::string> sizes;
  for (int64_t axis = 0; axis < like.rank; ++axis)
    sizes.push_back(add("tensor.dim {0}, {1} : {2}", like.name,
                        add("arith.constant {0} : index", axis),
                        like.getType()));
  return add("tensor.splat {0}{1} : {2}",
             add("arith.constant {0} : {1}", constant, like.element.type),
             sizes.empty() ? "" : "[" + llvm::join(sizes, ", ") + "]",
             like.getType());
}

Tensor FunctionWriter::addConversion(StringRef op, const Tensor &input,
                                     Element to) {
  Tensor result{"", std::move(to), input.rank};
  bool tiesToEven = op == "pool.quantize" && dice.percent(50);
  result.name = add("{0} {1} {2} : {3} {4} {5}", op, input.name,
                    tiesToEven ? "ties_to_even" : "", input.getType(),
                    op.starts_with("pool") ? "->" : "to", result.getType());
  return result;
}

Tensor FunctionWriter::addElementwise(Tensor input) {
  bool isFloat = input.element.isFloat();
  // The arith ops take no other integers than signless ones.
  if (!isFloat && input.element.name.front() != 'i')
    return input;
  StringRef op = isFloat
                     ? dice.pick({"square", "math.absf", "arith.negf",
                                  "math.sqrt", "arith.maximumf",
                                  "arith.minnumf", "arith.mulf", "arith.addf"})
                     : dice.pick({"arith.maxsi", "arith.minsi", "arith.addi"});
  std::string operands = input.name;
  if (op == "square")
    operands += ", " + input.name;
  else if (op.starts_with("arith") && op != "arith.negf")
    operands +=
        ", " + addSplat(input, isFloat ? dice.pick({"0.0", "0.3", "-2.0"})
                                       : dice.pick({"0", "5", "-100"}));
  input.name = add("{0} {1} : {2}", op == "square" ? "arith.mulf" : op,
                   operands, input.getType());
  return input;
}

Tensor FunctionWriter::addPad(Tensor input) {
  const Element &element = input.element;
  std::string value;
  if (element.isQuantized()) {
    std::string storage = element.name == "qi16" ? "i16" : "i8";
    int64_t code = dice.percent(70) ? element.zeroPoint : 7;
    value = add("quant.scast {0} : {1} to {2}",
                add("arith.constant {0} : {1}", code, storage), storage,
                element.type);
  } else if (element.isFloat()) {
    StringRef lowest = element.name == "f32" ? "0xFF800000" : "-9.0";
    value =
        add("arith.constant {0} : {1}",
            dice.pick<StringRef>({"0.0", "0.0", "1.5", lowest}), element.type);
  } else if (element.name.front() == 'i') {
    value = add("arith.constant {0} : {1}", dice.pick({0, 0, 3, -128}),
                element.type);
  } else {
    return input;
  }
  SmallVector<std::string> low, high, indices;
  for (int64_t axis = 0; axis < input.rank; ++axis) {
    bool isPadded =
        llvm::is_contained(layer.pooledAxes, axis) || dice.percent(5);
    low.push_back(std::to_string(dice.between(0, isPadded ? 2 : 0)));
    high.push_back(std::to_string(dice.between(0, isPadded ? 2 : 0)));
    indices.push_back(formatv("%i{0}: index", axis));
  }
  input.name =
      add("tensor.pad {0} low[{1}] high[{2}] {{\n^bb0({3}):\n"
          "tensor.yield {4} : {5}\n} : {6} to {6}",
          input.name, llvm::join(low, ", "), llvm::join(high, ", "),
          llvm::join(indices, ", "), value, element.type, input.getType());
  return input;
}

Tensor FunctionWriter::addPool(const Tensor &input) {
  Tensor result{"", layer.resultElement, layer.resultRank};
  if (layer.op == "max_unpool") {
    Tensor indices = addArgument(kIndex);
    result.name =
        add("pool.max_unpool {0}, {1} {2} : {3}, {4} -> {3}", input.name,
            indices.name, layer.settings, input.getType(), indices.getType());
  } else if (layer.op == "max_with_indices") {
    result.name = "%values";
    results.push_back({"%indices", kIndex, result.rank});
    body += formatv(
        "%values, %indices = pool.max_with_indices {0} {1} : {2} -> "
        "{2}, {3}\n",
        input.name, layer.settings, input.getType(), results.back().getType());
  } else {
    result.name = add("pool.{0} {1} {2} : {3} -> {4}", layer.op, input.name,
                      layer.settings, input.getType(), result.getType());
  }
  return result;
}

Tensor FunctionWriter::addProducers() {
  Tensor value =
      layer.element.name == "f32" && dice.percent(20)
          ? addConversion("pool.dequantize",
                          addArgument(Element::draw(dice, "q")), kF32)
      : layer.element.isQuantized() && dice.percent(25)
          ? addConversion("pool.quantize", addArgument(kF32), layer.element)
          : addArgument(layer.element);
  if (value.element.isFloat() && dice.percent(15))
    value.name = add("arith.subf {0}, {1} : {2}", value.name,
                     addArgument(value.element).name, value.getType());
  bool mayPad = layer.op != "max_unpool";
  if (mayPad && dice.percent(15))
    value = addPad(value);
  while (dice.percent(40))
    value = addElementwise(value);
  if (dice.percent(8))
    results.push_back(value);
  return mayPad && dice.percent(25) ? addPad(value) : value;
}

Tensor FunctionWriter::addConsumers(Tensor value) {
  if (dice.percent(10))
    results.push_back(value);
  if (value.element.isQuantized() && dice.percent(30))
    value = addConversion("pool.dequantize", value, kF32);
  while (dice.percent(40))
    value = addElementwise(value);
  if (value.rank >= 3 && dice.percent(15))
    value.name =
        add("pool.{0} {1} window<size = [2{2}], padding = same> : {3} -> {3}",
            dice.pick({"avg", "max"}), value.name,
            llvm::fmt_repeat(", 2", value.rank - 3), value.getType());
  if (value.element.name == "f32" && dice.percent(25))
    return addConversion("pool.quantize", value, Element::draw(dice, "q"));
  if (value.element.name == "f32" && dice.percent(10))
    return addConversion("arith.truncf", value, Element::draw(dice, "f16"));
  return value;
}

std::string FunctionWriter::write() {
  dynamicChance = dice.pick({0, 0, 0, 0, 40, 100});
  results.push_back(dice.percent(35) ? addConsumers(addPool(addProducers()))
                                     : addPool(addArgument(layer.element)));
  auto names =
      llvm::map_to_vector(results, [](auto &each) { return each.name; });
  auto types =
      llvm::map_to_vector(results, [](auto &each) { return each.getType(); });
  return formatv("func.func @main({0}) -> ({1}) {{\n{2}return {3} : {1}\n}",
                 llvm::join(arguments, ", "), llvm::join(types, ", "), body,
                 llvm::join(names, ", "));
}

/// Importers write a static splat as a constant.
static void foldSplats(func::FuncOp function) {
  function.walk([](tensor::SplatOp splat) {
    OpBuilder builder(splat);
    SmallVector<Value> folded;
    if (succeeded(builder.tryFold(splat, folded)) && !folded.empty()) {
      splat->replaceAllUsesWith(folded);
      splat.erase();
    }
  });
}

/// Fails if the window does not fit the static sizes.
static LogicalResult inferQuietly(func::FuncOp function) {
  ScopedDiagnosticHandler handler(function.getContext(), [](Diagnostic &error) {
    return success(StringRef(error.str()).contains("(rule S2)"));
  });
  return inferShapes(function);
}

static SmallVector<HostTensor> drawInputs(Dice &dice, TypeRange types,
                                          ArrayRef<int64_t> shape) {
  SmallVector<HostTensor> inputs;
  for (Type type : types)
    inputs.push_back(
        drawTensor(dice, cast<RankedTensorType>(type).clone(shape)));
  return inputs;
}

/// Changes the sizes that all `types` leave dynamic, now and then to zero.
static SmallVector<int64_t> drawOtherShape(Dice &dice, TypeRange types,
                                           SmallVector<int64_t> shape) {
  for (unsigned axis = 0; axis < shape.size(); ++axis)
    if (llvm::all_of(types, [&](Type type) {
          return cast<RankedTensorType>(type).isDynamicDim(axis);
        }))
      shape[axis] = dice.percent(4) ? 0 : dice.between(1, shape[axis] + 1);
  return shape;
}

FailureOr<Case> pool::test::drawCase(Dice &dice, const CaseOptions &options,
                                     MLIRContext *context) {
  // A few cases are large enough to be split into tiles and among threads.
  double most = options.work * (dice.percent(4) ? 20 : 1);
  double least = most > options.work ? most / 4 : 0;
  for (int attempt = 0; attempt < 10000; ++attempt) {
    Layer layer = Layer::draw(dice, options);
    bool needsFloats = layer.op == "l2" || layer.op == "lp";
    if (layer.work > most || layer.work < least ||
        (needsFloats && !layer.element.isFloat()))
      continue;
    Case result;
    result.module = parseSourceString<ModuleOp>(
        FunctionWriter(dice, layer).write(), context);
    if (!result.module)
      return failure();
    result.function = *result.module->getOps<func::FuncOp>().begin();
    if (failed(inferQuietly(result.function)))
      continue;
    foldSplats(result.function);
    TypeRange types = result.function.getArgumentTypes();
    result.runs.push_back(drawInputs(dice, types, layer.shape));
    if (SmallVector<int64_t> other = drawOtherShape(dice, types, layer.shape);
        other != layer.shape)
      result.runs.push_back(drawInputs(dice, types, other));
    return result;
  }
  return failure();
}
