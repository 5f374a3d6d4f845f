//===- ExportOps.cpp - Turns a function into a subgraph -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ExportOps.h"
#include "ExportPools.h"
#include "Sequences.h"
#include "Types.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Support/DebugStringHelper.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::pool;
using namespace mlir::pool::tflite;

/// Returns the one real or code of a constant scalar or splat.
static std::optional<double> getConstant(Value value, bool isUnsigned) {
  if (auto splat = value.getDefiningOp<tensor::SplatOp>())
    value = splat.getInput();
  if (auto cast = value.getDefiningOp<quant::StorageCastOp>())
    value = cast.getInput();
  if (!isPoolableElement(getElementTypeOrSelf(value)))
    return std::nullopt;
  if (APFloat real(0.0); matchPattern(value, m_ConstantFloat(&real)))
    return real.convertToDouble();
  if (APInt code; matchPattern(value, m_ConstantInt(&code)))
    return code.roundToDouble(/*isSigned=*/!isUnsigned);
  return std::nullopt;
}

static std::optional<double> getConstant(Value value) {
  return getConstant(value, hasUnsignedStorage(getElementTypeOrSelf(value)));
}

static std::optional<opcode::Code> getElementwiseCode(Operation *op) {
  return llvm::StringSwitch<std::optional<opcode::Code>>(
             op->getName().getStringRef())
      .Case("arith.addf", opcode::Add)
      .Case("arith.divf", opcode::Div)
      .Cases({"arith.maximumf", "arith.maxnumf", "arith.maxsi", "arith.maxui"},
             opcode::Maximum)
      .Cases({"arith.minimumf", "arith.minnumf", "arith.minsi", "arith.minui"},
             opcode::Minimum)
      .Case("arith.mulf", opcode::Mul)
      .Case("arith.negf", opcode::Neg)
      .Case("arith.subf", opcode::Sub)
      .Case("math.absf", opcode::Abs)
      .Case("math.exp", opcode::Exp)
      .Case("math.log", opcode::Log)
      .Case("math.powf", opcode::Pow)
      .Case("math.roundeven", opcode::Round)
      .Case("math.rsqrt", opcode::Rsqrt)
      .Case("math.sqrt", opcode::Sqrt)
      .Case("math.tanh", opcode::Tanh)
      .Default(std::nullopt);
}

namespace {
/// A maximum or minimum against a constant, or one of each.
struct Bounds {
  static std::optional<Bounds> match(Operation *op);

  Value input;
  double lower = -INFINITY, upper = INFINITY;
  bool isUnsigned = false;
};
} // namespace

std::optional<Bounds> Bounds::match(Operation *op) {
  std::optional<opcode::Code> code = op ? getElementwiseCode(op) : std::nullopt;
  if (code != opcode::Maximum && code != opcode::Minimum)
    return std::nullopt;
  Bounds bounds;
  bounds.isUnsigned = isa<arith::MaxUIOp, arith::MinUIOp>(op);
  for (unsigned side : {1, 0}) {
    std::optional<double> bound =
        getConstant(op->getOperand(side), bounds.isUnsigned);
    if (!bound || std::isnan(*bound))
      continue;
    bounds.input = op->getOperand(1 - side);
    (code == opcode::Maximum ? bounds.lower : bounds.upper) = *bound;
    return bounds;
  }
  return std::nullopt;
}

/// Returns the one op that reads the elements of `value`, if there is one.
static Operation *getSoleReader(Value value) {
  auto readers = llvm::make_filter_range(value.getUsers(), [](Operation *user) {
    return !isa<tensor::DimOp>(user);
  });
  return llvm::hasSingleElement(readers) ? *readers.begin() : nullptr;
}

/// Returns the range of `outer` and the op before it, if they are one clamp.
static std::optional<Bounds> matchBoundsPair(Operation *outer) {
  std::optional<Bounds> second = Bounds::match(outer);
  if (!second || !second->input.getDefiningOp())
    return std::nullopt;
  Operation *inner = second->input.getDefiningOp();
  std::optional<Bounds> first = Bounds::match(inner);
  if (!first || first->isUnsigned != second->isUnsigned ||
      inner->hasAttr(kTensorAttrName) ||
      getSoleReader(second->input) != outer ||
      getElementwiseCode(inner) != opcode::Maximum ||
      getElementwiseCode(outer) != opcode::Minimum)
    return std::nullopt;
  first->upper = second->upper;
  return first->lower <= first->upper ? first : std::nullopt;
}

static ArrayRef<int64_t> getSizes(Attribute attr) {
  auto sizes = dyn_cast_if_present<DenseI64ArrayAttr>(attr);
  return sizes ? sizes.asArrayRef() : ArrayRef<int64_t>();
}

static ArrayRef<int64_t> getStoredShape(OpResult result) {
  auto shapes =
      result.getOwner()->getAttrOfType<ArrayAttr>(kStoredShapeAttrName);
  return shapes && result.getResultNumber() < shapes.size()
             ? getSizes(shapes[result.getResultNumber()])
             : ArrayRef<int64_t>();
}

namespace {
class FunctionExporter {
public:
  explicit FunctionExporter(ExportContext &context)
      : context(context), graph(context.saver),
        noType(UnrankedTensorType::get(
            Float32Type::get(context.symbols.getOp()->getContext()))) {}

  FailureOr<Subgraph> run(func::FuncOp function);

private:
  template <typename... Ts>
  View refuse(const char *format, Ts &&...values) {
    return graph.refuse(noType, format, values...);
  }

  template <typename T>
  T decode(Attribute attr, StringRef name) {
    llvm::Expected<T> record = decodeRecord<T>(attr);
    if (record)
      return std::move(*record);
    refuse("its '{0}' is not what an import writes: {1}", name,
           toString(record.takeError()));
    return {};
  }

  /// Reports the problem with `what`, if there is one.
  bool report(Location loc, const Twine &what);
  View get(Value value) const { return views.lookup(value); }
  Tensor getPortRecord(DictionaryAttr attrs, const Twine &fallbackName);
  void checkFormat(const Tensor &tensor);
  void checkFormat(const Operator &op);

  void exportBody(func::FuncOp function);
  void exportOp(Operation *op);
  void exportCall(func::CallOp call);
  void exportOpaque(OpaqueOp op);
  View exportValue(Operation *op, const Origin &origin);
  View exportConstant(arith::ConstantOp op);
  View exportSplat(Value scalar, Type type);
  View exportBounds(const Bounds &bounds, const Origin &origin);
  View exportElementwise(Operation *op, opcode::Code code,
                         const Origin &origin);
  View exportQuantize(QuantizeOp op);
  View exportPad(tensor::PadOp op, const Origin &origin);
  View exportSlice(tensor::ExtractSliceOp op);

  ExportContext &context;
  GraphBuilder graph;
  TensorType noType;
  DenseMap<Value, View> views;
  SmallVector<Operation *> callStack;
  size_t numInlinedOps = 0;
  bool hasFailed = false;
};
} // namespace

bool FunctionExporter::report(Location loc, const Twine &what) {
  std::string problem = graph.takeProblem();
  if (problem.empty())
    return false;
  emitError(loc) << "cannot export " << what << " to "
                 << getFormatName(context.isCircle) << ": " << problem;
  return hasFailed = true;
}

void FunctionExporter::checkFormat(const Tensor &tensor) {
  bool hasOwnDetails = tensor.quantization && tensor.quantization->details &&
                       tensor.quantization->details->tag > 1;
  if (context.isCircle != context.wasCircle &&
      (tensor.type < 0 || tensor.compression || tensor.externalBuffer ||
       hasOwnDetails))
    refuse("tensor '{0}' is of a kind that only {1} has", tensor.name,
           getFormatName(context.wasCircle));
}

void FunctionExporter::checkFormat(const Operator &op) {
  // Circle counts its own codes down from -2 and its option tags from 254.
  if (!context.isCircle && context.wasCircle &&
      (op.code < 0 || (op.options && op.options->tag >= 200)))
    refuse("only Circle has this operator");
}

View FunctionExporter::exportConstant(arith::ConstantOp op) {
  auto type = cast<TensorType>(op.getType());
  if (std::optional<double> value = getConstant(op);
      value && !std::isnan(*value))
    return graph.addSplat(type, *value);
  std::optional<StringRef> data;
  if (auto blob = dyn_cast<DenseResourceElementsAttr>(op.getValue())) {
    data = getBlobData(blob);
    if (!data)
      return refuse("its data has been elided");
  } else if (auto dense = dyn_cast<DenseIntOrFPElementsAttr>(op.getValue())) {
    data = StringRef(dense.getRawData().data(), dense.getRawData().size());
    auto scalar = RankedTensorType::get({}, type.getElementType());
    if (dense.isSplat() && holdsElements(*data, scalar))
      return {graph.addConstant(scalar, *data).id, type, /*isSplat=*/true};
  }
  if (!data || !holdsElements(*data, type))
    return refuse("its data is not the whole bytes of a dense {0}",
                  debugString(type));
  return graph.addConstant(type, *data);
}

View FunctionExporter::exportSplat(Value scalar, Type type) {
  std::optional<double> value = getConstant(scalar);
  if (!value || scalar.getType() != getElementTypeOrSelf(type))
    return refuse("its value is not a constant");
  return graph.addSplat(cast<TensorType>(type), *value);
}

/// Codes are clamped in the quantized tensor that they were cast from.
View FunctionExporter::exportBounds(const Bounds &bounds,
                                    const Origin &origin) {
  View input = get(bounds.input), own = graph.unwrap(input);
  if (input.isSplat)
    own = graph.resolve(input);
  Type element = own.getElement();
  if (hasUnsignedStorage(element) != bounds.isUnsigned)
    return refuse("it compares {0} with the other signedness",
                  debugString(element));
  auto toReal = [&](double code) {
    auto quantized = dyn_cast<quant::UniformQuantizedType>(element);
    return quantized ? (code - quantized.getZeroPoint()) * quantized.getScale()
                     : code;
  };
  // An op that exports to no operator hands on a tensor that others may read.
  Operation *producer = bounds.input.getDefiningOp();
  bool mayFuse = isa_and_present<arith::MulFOp, AvgOp, L2Op, MaxOp>(producer) &&
                 getSoleReader(bounds.input) &&
                 !producer->hasAttr(kTensorAttrName);
  return clamp(graph, own, toReal(bounds.lower), toReal(bounds.upper), mayFuse,
               origin.code)
      .as(input.type);
}

View FunctionExporter::exportElementwise(Operation *op, opcode::Code code,
                                         const Origin &origin) {
  Type element = getElementTypeOrSelf(op->getResult(0));
  if (!element.isF32() && !isPoolableInteger(element))
    return refuse("TFLite does not compute this on {0}", debugString(element));
  if (std::optional<Bounds> pair = matchBoundsPair(op))
    return exportBounds(*pair, origin);
  if (std::optional<Bounds> bounds = Bounds::match(op))
    return exportBounds(*bounds, origin);
  if (isa<arith::MaxUIOp, arith::MinUIOp>(op))
    return refuse("neither operand is a constant");
  if (code == opcode::Mul && op->getOperand(0) == op->getOperand(1) &&
      origin.code != opcode::Mul)
    return apply(graph, opcode::Square, get(op->getOperand(0)));
  return apply(graph, code,
               llvm::map_to_vector(op->getOperands(),
                                   [&](Value value) { return get(value); }));
}

View FunctionExporter::exportQuantize(QuantizeOp op) {
  View input = get(op.getInput());
  auto element =
      cast<quant::UniformQuantizedType>(op.getType().getElementType());
  if (op.getTiesToEven()) {
    View steps = apply(graph, opcode::Div, input, element.getScale());
    input = apply(graph, opcode::Mul, apply(graph, opcode::Round, steps),
                  element.getScale());
  }
  // The type may allow fewer codes than its storage.
  return clamp(graph, convert(graph, opcode::Quantize, input, element),
               -INFINITY, INFINITY, /*mayFuse=*/false);
}

View FunctionExporter::exportPad(tensor::PadOp op, const Origin &origin) {
  std::optional<double> fill =
      getConstant(op.getBody()->getTerminator()->getOperand(0));
  auto low = getConstantIntValues(op.getMixedLowPad());
  auto high = getConstantIntValues(op.getMixedHighPad());
  if (!fill || !low || !high)
    return refuse("its value or its amounts are not constants");
  SmallVector<int64_t> amounts;
  for (auto [before, after] : llvm::zip_equal(*low, *high))
    amounts.append({before, after});
  return pad(graph, get(op.getSource()), amounts, *fill,
             /*preferV2=*/origin.code == opcode::PadV2);
}

View FunctionExporter::exportSlice(tensor::ExtractSliceOp op) {
  auto offsets = getConstantIntValues(op.getMixedOffsets());
  auto strides = getConstantIntValues(op.getMixedStrides());
  if (!offsets || !strides)
    return refuse("its offsets or strides are not constants");
  View source = get(op.getSource());
  SmallVector<Stretch> stretches;
  for (auto [axis, size] : llvm::enumerate(op.getMixedSizes())) {
    Stretch part{(*offsets)[axis],
                 getConstantIntValue(size).value_or(ShapedType::kDynamic),
                 (*strides)[axis]};
    if (!llvm::isUInt<31>(part.start) || !llvm::isUInt<31>(part.stride) ||
        part.stride == 0 || part.count > INT32_MAX)
      return refuse("its offsets or strides are negative or huge");
    if (ShapedType::isDynamic(part.count)) {
      auto dim = cast<Value>(size).getDefiningOp<tensor::DimOp>();
      if (!dim || get(dim.getSource()).id != source.id ||
          dim.getConstantIndex() != static_cast<int64_t>(axis))
        return refuse("its size on axis {0} is neither a constant nor that of "
                      "its source",
                      axis);
    }
    stretches.push_back(part);
  }
  View result = slice(graph, source, stretches);
  if (op.getType().getRank() == op.getSourceType().getRank())
    return result;
  return reshape(graph, result, op.getType().getShape());
}

View FunctionExporter::exportValue(Operation *op, const Origin &origin) {
  auto type = cast<TensorType>(op->getResult(0).getType());
  if (std::optional<opcode::Code> code = getElementwiseCode(op))
    return exportElementwise(op, *code, origin);
  auto getFirst = [&] { return get(op->getOperand(0)); };
  return llvm::TypeSwitch<Operation *, View>(op)
      .Case([&](PoolingOpInterface pool) {
        return exportPool(graph, pool, getFirst(), origin.code);
      })
      .Case([&](QuantizeOp quantize) { return exportQuantize(quantize); })
      .Case([&](DequantizeOp) {
        return convert(graph, opcode::Dequantize, getFirst(),
                       type.getElementType());
      })
      .Case(
          [&](arith::ConstantOp constant) { return exportConstant(constant); })
      .Case<arith::ExtFOp, arith::TruncFOp>([&](auto) {
        return convert(graph, opcode::Cast, getFirst(), type.getElementType());
      })
      .Case<tensor::SplatOp, linalg::FillOp>(
          [&](auto) { return exportSplat(op->getOperand(0), type); })
      .Case<quant::StorageCastOp, tensor::CastOp>(
          [&](auto) { return getFirst().as(type); })
      .Case<tensor::CollapseShapeOp, tensor::ExpandShapeOp>(
          [&](auto) { return reshape(graph, getFirst(), type.getShape()); })
      .Case([&](tensor::ConcatOp concat) {
        auto parts = llvm::map_to_vector(
            concat.getInputs(), [&](Value value) { return get(value); });
        return concatenate(graph, parts, concat.getDim());
      })
      .Case([&](tensor::ExtractSliceOp slice) { return exportSlice(slice); })
      .Case([&](tensor::PadOp pad) { return exportPad(pad, origin); })
      .Case([&](linalg::TransposeOp permute) {
        return transpose(graph, getFirst(), permute.getPermutation());
      })
      .Default(
          [&](Operation *) { return refuse("no operator does the same"); });
}

/// Returns `ids` with -1 put in at each of the ascending `positions`.
static std::vector<int32_t> insertOmitted(ArrayRef<int32_t> ids,
                                          ArrayRef<int32_t> positions) {
  std::vector<int32_t> all;
  while (!ids.empty() || !positions.empty()) {
    bool isOmitted =
        ids.empty() || (!positions.empty() &&
                        positions[0] <= static_cast<int64_t>(all.size()));
    int32_t next = (isOmitted ? positions : ids).consume_front();
    all.push_back(isOmitted ? -1 : next);
  }
  return all;
}

void FunctionExporter::exportOpaque(OpaqueOp op) {
  if (!op.getOptions() || (!op.getOptions()->contains("code") &&
                           !op.getOptions()->contains("outputs")))
    return (void)refuse("'{0}' was not imported from TFLite or Circle",
                        op.getKind());
  auto record = decode<OpaqueRecord>(op.getOptionsAttr(), "options");
  record.outputs.resize(op.getNumResults());
  checkFormat(record.op);
  std::vector<int32_t> inputs, outputs;
  for (Value input : op.getInputs())
    inputs.push_back(graph.resolve(get(input)).id);
  for (auto [result, tensor] :
       llvm::zip_equal(op.getResults(), record.outputs)) {
    checkFormat(tensor);
    views[result] = graph.addTensor(cast<TensorType>(result.getType()),
                                    std::move(tensor), getStoredShape(result));
    outputs.push_back(views[result].id);
    graph.keep(outputs.back());
  }
  if (record.op.code == kNoCode) {
    if (!inputs.empty())
      refuse("its options have no 'code'");
    return;
  }
  record.op.inputs = insertOmitted(inputs, record.omittedInputs);
  record.op.outputs = insertOmitted(outputs, record.omittedOutputs);
  for (const Tensor &tensor : record.intermediates)
    record.op.intermediates.push_back(graph.intern(tensor));
  graph.addOperator(std::move(record.op));
}

void FunctionExporter::exportCall(func::CallOp call) {
  constexpr size_t kMaxDepth = 64, kMaxOps = 1 << 20;
  auto callee = context.symbols.lookup<func::FuncOp>(call.getCallee());
  if (!callee || !callee.getBody().hasOneBlock() ||
      llvm::is_contained(callStack, callee))
    return (void)refuse("the callee is recursive or is not one block");
  numInlinedOps += callee.front().getOperations().size();
  if (callStack.size() > kMaxDepth || numInlinedOps > kMaxOps)
    return (void)refuse("calls nest more than {0} deep or inline more than {1} "
                        "ops",
                        kMaxDepth, kMaxOps);
  for (auto [argument, operand] :
       llvm::zip_equal(callee.getArguments(), call.getOperands()))
    views[argument] = get(operand);
  exportBody(callee);
  for (auto [result, returned] : llvm::zip_equal(
           call.getResults(), callee.front().getTerminator()->getOperands()))
    views[result] = get(returned);
}

void FunctionExporter::exportOp(Operation *op) {
  // The last operand of these is a destination, and their first may be scalar.
  OperandRange operands = op->getOperands();
  if (isa<linalg::FillOp, linalg::TransposeOp>(op))
    operands = operands.drop_back();
  for (Value operand : operands)
    if (!get(operand).type &&
        (isa<TensorType>(operand.getType()) || isa<OpaqueOp, func::CallOp>(op)))
      return (void)refuse("it reads a {0} that is empty or no tensor",
                          debugString(operand.getType()));
  if (op->getNumResults() == 0 && !isa<OpaqueOp, func::CallOp>(op))
    return (void)refuse("no operator does the same");
  if (!llvm::all_of(op->getResultTypes(), llvm::IsaPred<TensorType>))
    return (void)refuse("it gives something other than tensors");
  if (auto opaque = dyn_cast<OpaqueOp>(op))
    return exportOpaque(opaque);
  if (auto call = dyn_cast<func::CallOp>(op))
    return exportCall(call);

  OpResult result = op->getResult(0);
  // The first half of a clamp is written with the second.
  if (Operation *reader = getSoleReader(result);
      reader && matchBoundsPair(reader) &&
      Bounds::match(reader)->input == result) {
    views[result] = get(Bounds::match(op)->input);
    return;
  }
  auto origin = decode<Origin>(op->getAttr(kOriginAttrName), kOriginAttrName);
  View view = exportValue(op, origin);
  graph.applyOrigin(view, origin);
  // A global pool may have dropped its axes already for its only reader.
  auto type = cast<TensorType>(result.getType());
  if (!isa<PoolingOpInterface>(op) || !view.type.hasRank() ||
      view.type.getRank() == type.getRank())
    view = view.as(type);
  if (Attribute record = op->getAttr(kTensorAttrName)) {
    view = graph.resolve(view);
    graph.adopt(view, decode<Tensor>(record, kTensorAttrName),
                getStoredShape(result));
  }
  views[result] = view;
}

void FunctionExporter::exportBody(func::FuncOp function) {
  callStack.push_back(function);
  for (Operation &op : function.front().without_terminator()) {
    // Sizes and scalars are looked at by the ops that take them.
    if (isa<tensor::EmptyOp>(op) ||
        (llvm::none_of(op.getResultTypes(), llvm::IsaPred<TensorType>) &&
         !isa<OpaqueOp>(op) && isMemoryEffectFree(&op)))
      continue;
    auto name = op.getLoc()->findInstanceOf<NameLoc>();
    graph.setNamePrefix(name ? name.getName().getValue()
                             : op.getName().stripDialect());
    exportOp(&op);
    if (!report(op.getLoc(), "'" + op.getName().getStringRef() + "'"))
      continue;
    // Stand-ins let the ops that follow be checked as well.
    for (Value result : op.getResults())
      if (auto type = dyn_cast<TensorType>(result.getType()))
        views[result] = graph.refuse(type, "");
  }
  callStack.pop_back();
}

Tensor FunctionExporter::getPortRecord(DictionaryAttr attrs,
                                       const Twine &fallbackName) {
  auto record = decode<Tensor>(attrs.get(kTensorAttrName), kTensorAttrName);
  checkFormat(record);
  if (auto name = attrs.getAs<StringAttr>(kNameAttrName))
    record.name = name;
  else if (record.index < 0)
    record.name = context.saver.save(fallbackName);
  return record;
}

FailureOr<Subgraph> FunctionExporter::run(func::FuncOp function) {
  std::string name = ("@" + function.getName()).str();
  auto record = decode<SubgraphRecord>(function->getAttr(kSubgraphAttrName),
                                       kSubgraphAttrName);
  if (!function.getBody().hasOneBlock() ||
      !isa<func::ReturnOp>(function.front().getTerminator()))
    refuse("its body is not one block");
  for (Type type : llvm::concat<const Type>(function.getArgumentTypes(),
                                            function.getResultTypes()))
    if (!isa<TensorType>(type))
      refuse("a model holds only tensors, but it has a {0}", debugString(type));
  if (record.dataFormat && !context.isCircle)
    refuse("only Circle has subgraphs that are not channels last");
  if (report(function.getLoc(), name))
    return failure();

  auto orEmpty = [&](DictionaryAttr attrs) {
    return attrs ? attrs : DictionaryAttr::get(function.getContext());
  };
  for (auto [index, argument] : llvm::enumerate(function.getArguments())) {
    DictionaryAttr attrs = orEmpty(function.getArgAttrDict(index));
    views[argument] =
        graph.addTensor(cast<TensorType>(argument.getType()),
                        getPortRecord(attrs, "input_" + Twine(index)),
                        getSizes(attrs.get(kStoredShapeAttrName)));
    graph.addInput(views[argument]);
    report(argument.getLoc(), "argument " + Twine(index) + " of " + name);
  }
  exportBody(function);
  Operation *terminator = function.front().getTerminator();
  for (auto [index, value] : llvm::enumerate(terminator->getOperands())) {
    DictionaryAttr attrs = orEmpty(function.getResultAttrDict(index));
    graph.setNamePrefix("output");
    graph.addOutput(get(value).type ? get(value) : refuse("it has no value"),
                    getPortRecord(attrs, "output_" + Twine(index)),
                    getSizes(attrs.get(kStoredShapeAttrName)));
    report(terminator->getLoc(), "result " + Twine(index) + " of " + name);
  }
  for (const Tensor &tensor : record.unusedTensors) {
    checkFormat(tensor);
    graph.keep(graph.intern(tensor));
  }
  Subgraph subgraph = graph.finish(context.isPinned);
  report(function.getLoc(), name);
  if (hasFailed)
    return failure();
  subgraph.name = record.index < 0 ? function.getName() : record.name;
  subgraph.debugIndex = record.debugIndex;
  subgraph.dataFormat = record.dataFormat;
  return subgraph;
}

FailureOr<Subgraph> tflite::exportFunction(func::FuncOp function,
                                           ExportContext &context) {
  return FunctionExporter(context).run(function);
}
