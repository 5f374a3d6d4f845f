//===- Resize.cpp - Sizes that follow from the inputs' --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Resize.h"

#include "Operators.h"
#include "RawTable.h"
#include "Schema_generated.h"
#include "Types.h"

#include "mlir/IR/BuiltinTypeInterfaces.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir;
using namespace mlir::pool;
using namespace mlir::pool::tflite;

using Shape = SmallVector<int64_t>;
constexpr int64_t kUnknown = ShapedType::kDynamic;

/// Returns the product of the known sizes, in which an empty axis counts as 1.
static uint64_t countElements(ArrayRef<int64_t> shape) {
  uint64_t count = 1;
  for (int64_t size : shape)
    count =
        llvm::SaturatingMultiply<uint64_t>(count, std::max<int64_t>(size, 1));
  return count;
}

namespace {
/// The rules for one operator, all of whose first input's sizes are known. Each
/// returns the output's shape, or none if the operator is not as it expects.
struct Rules {
  Shape keep() const { return input; }
  Shape broadcast() const;
  Shape concatenate() const;
  Shape convolve() const;
  Shape gather() const;
  Shape lookUp() const;
  Shape pad() const;
  Shape pool() const;
  Shape reduce() const;
  Shape reshape() const;
  Shape resize() const;
  Shape slice() const;
  Shape split() const;
  Shape transpose() const;
  Shape transposeConvolve() const;
  Shape weigh() const;

  Shape getInput(size_t position) const {
    return position < op.inputs.size() && op.inputs[position] >= 0
               ? getShape(graph.tensors[op.inputs[position]])
               : Shape();
  }
  Shape getConstant(size_t position) const {
    return position < op.inputs.size() && op.inputs[position] >= 0
               ? getIntegers(graph.tensors[op.inputs[position]])
                     .value_or(Shape())
               : Shape();
  }
  template <typename T>
  const T *getOptions() const {
    return op.options ? verifyAs<T>(*op.options) : nullptr;
  }
  Shape slide(bool isValid, ArrayRef<int64_t> sizes,
              ArrayRef<int64_t> strides) const;

  const Subgraph &graph;
  const Operator &op;
  /// The shapes of the first input, and of the output as the model has it.
  Shape input, output;
};
} // namespace

Shape Rules::broadcast() const {
  Shape shape(output.size(), 1);
  for (size_t position = 0; position < op.inputs.size(); ++position) {
    Shape operand = getInput(position);
    for (auto [size, other] :
         llvm::zip(llvm::reverse(shape), llvm::reverse(operand)))
      if (size == 1 || (size == kUnknown && other != 1))
        size = other;
  }
  return shape;
}

Shape Rules::concatenate() const {
  auto *options = getOptions<wire::ConcatOptions>();
  int64_t rank = input.size(), axis = options ? options->axis() : 0;
  if (axis < -rank || axis >= rank)
    return {};
  axis = (axis + rank) % rank;
  Shape shape = input;
  for (size_t position = 1; position < op.inputs.size(); ++position) {
    Shape part = getInput(position);
    if (part.size() != input.size() || part[axis] == kUnknown)
      return {};
    shape[axis] += part[axis];
  }
  return shape;
}

Shape Rules::slide(bool isValid, ArrayRef<int64_t> sizes,
                   ArrayRef<int64_t> strides) const {
  if (input.size() != 4 || *llvm::min_element(strides) < 1)
    return {};
  auto count = [&](int axis) {
    int64_t reach = input[axis + 1] - (isValid ? sizes[axis] : 1);
    return reach < 0 ? -1 : reach / strides[axis] + 1;
  };
  return {input[0], count(0), count(1), kUnknown};
}

Shape Rules::convolve() const {
  Shape filter = getInput(1);
  auto apply = [&](const auto *options) -> Shape {
    if (!options || filter.size() != 4 || ShapedType::isDynamicShape(filter))
      return {};
    return slide(options->valid(),
                 {(filter[1] - 1) * options->dilation_h() + 1,
                  (filter[2] - 1) * options->dilation_w() + 1},
                 {options->stride_h(), options->stride_w()});
  };
  return getOperatorName(op) == "CONV_2D"
             ? apply(getOptions<wire::ConvOptions>())
             : apply(getOptions<wire::DepthwiseOptions>());
}

Shape Rules::pool() const {
  auto *options = getOptions<wire::Pool2DOptions>();
  return options
             ? slide(options->valid(), {options->size_h(), options->size_w()},
                     {options->stride_h(), options->stride_w()})
             : Shape();
}

Shape Rules::gather() const {
  auto *options = getOptions<wire::GatherOptions>();
  int64_t rank = input.size(), axis = options ? options->axis() : 0;
  if (axis < -rank || axis >= rank || (options && options->batch_axes() != 0))
    return {};
  Shape shape = input, indices = getInput(1);
  shape.insert(shape.erase(shape.begin() + (axis + rank) % rank),
               indices.begin(), indices.end());
  return shape;
}

/// EMBEDDING_LOOKUP reads its indices first, and its table second.
Shape Rules::lookUp() const {
  Shape shape = getInput(1);
  if (input.size() != 1 || shape.empty())
    return {};
  shape.front() = input.front();
  return shape;
}

Shape Rules::pad() const {
  Shape amounts = getConstant(1), shape = input;
  if (amounts.size() != 2 * input.size() ||
      !llvm::all_of(amounts, llvm::isInt<32>))
    return {};
  for (auto [axis, size] : llvm::enumerate(shape))
    size += amounts[2 * axis] + amounts[2 * axis + 1];
  return shape;
}

Shape Rules::reduce() const {
  Shape axes = getConstant(1), shape;
  int64_t rank = input.size();
  if (axes.empty())
    return {};
  for (auto [axis, size] : llvm::enumerate(input)) {
    int64_t index = axis;
    if (!llvm::is_contained(axes, index) &&
        !llvm::is_contained(axes, index - rank))
      shape.push_back(size);
    else if (output.size() == input.size())
      shape.push_back(1);
  }
  return shape;
}

/// The new shape is often computed in the model, but one unknown size follows
/// from the number of elements.
Shape Rules::reshape() const {
  if (llvm::count(output, kUnknown) != 1 || llvm::is_contained(input, 0))
    return {};
  uint64_t count = countElements(input), rest = countElements(output);
  Shape shape = output;
  *llvm::find(shape, kUnknown) = count % rest == 0 ? count / rest : -1;
  return shape;
}

Shape Rules::resize() const {
  Shape sizes = getConstant(1);
  if (input.size() != 4)
    return {};
  if (sizes.size() != 2)
    sizes = {kUnknown, kUnknown};
  return {input[0], sizes[0], sizes[1], input[3]};
}

/// A STRIDED_SLICE that runs forwards and adds no axis.
Shape Rules::slice() const {
  auto *options = getOptions<wire::SliceOptions>();
  Shape begins = getConstant(1), ends = getConstant(2), steps = getConstant(3);
  if (!options || options->ellipsis_mask() || options->new_axis_mask() ||
      options->is_end_relative() ||
      !llvm::all_equal(
          {input.size(), begins.size(), ends.size(), steps.size()}))
    return {};
  Shape shape;
  for (size_t axis = 0; axis < input.size(); ++axis) {
    int64_t size = input[axis];
    auto isSet = [&](uint32_t mask) { return (mask >> axis & 1) != 0; };
    auto place = [&](int64_t at) {
      return std::clamp<int64_t>(at < 0 ? at + size : at, 0, size);
    };
    if (isSet(options->shrink_mask()))
      continue;
    int64_t begin = isSet(options->begin_mask()) ? 0 : place(begins[axis]);
    int64_t end = isSet(options->end_mask()) ? size : place(ends[axis]);
    shape.push_back(steps[axis] < 1
                        ? kUnknown
                        : llvm::divideCeilSigned(
                              std::max<int64_t>(end - begin, 0), steps[axis]));
  }
  return shape;
}

/// SPLIT reads its axis first, and its data second.
Shape Rules::split() const {
  Shape axes = getConstant(0), shape = getInput(1);
  int64_t rank = shape.size();
  if (axes.size() != 1 || axes[0] < -rank || axes[0] >= rank)
    return {};
  if (int64_t &size = shape[(axes[0] + rank) % rank]; size != kUnknown)
    size /= static_cast<int64_t>(op.outputs.size());
  return shape;
}

Shape Rules::transpose() const {
  Shape shape;
  for (int64_t axis : getConstant(1))
    shape.push_back(static_cast<uint64_t>(axis) < input.size() ? input[axis]
                                                               : kUnknown);
  return shape;
}

/// TRANSPOSE_CONV reads its output's shape first, and its data third.
Shape Rules::transposeConvolve() const {
  Shape shape = getConstant(0), data = getInput(2);
  if (!shape.empty() || data.size() != 4)
    return shape;
  return {data[0], kUnknown, kUnknown, kUnknown};
}

/// FULLY_CONNECTED keeps its input's leading axes, or else joins them.
Shape Rules::weigh() const {
  Shape weights = getInput(1), shape = input;
  if (weights.size() != 2 || weights[1] < 1 || input.empty() ||
      llvm::is_contained(input, 0))
    return {};
  if (output.size() == 2)
    shape = {static_cast<int64_t>(countElements(input) / weights[1]), 0};
  shape.back() = weights[0];
  return shape;
}

using Rule = Shape (Rules::*)() const;

static Rule findRule(const Operator &op) {
  if (op.code == opcode::Custom)
    return nullptr;
  return llvm::StringSwitch<Rule>(getOperatorName(op))
      .Cases({"ABS",          "CAST",
              "DEQUANTIZE",   "ELU",
              "EXP",          "GELU",
              "HARD_SWISH",   "L2_NORMALIZATION",
              "LEAKY_RELU",   "LOCAL_RESPONSE_NORMALIZATION",
              "LOG",          "LOGISTIC",
              "LOG_SOFTMAX",  "NEG",
              "QUANTIZE",     "RELU",
              "RELU6",        "RELU_0_TO_1",
              "RELU_N1_TO_1", "ROUND",
              "RSQRT",        "SOFTMAX",
              "SQRT",         "SQUARE",
              "TANH"},
             &Rules::keep)
      .Cases({"ADD", "ADD_N", "DIV", "MAXIMUM", "MINIMUM", "MUL", "POW",
              "PRELU", "SQUARED_DIFFERENCE", "SUB"},
             &Rules::broadcast)
      .Case("CONCATENATION", &Rules::concatenate)
      .Cases({"CONV_2D", "DEPTHWISE_CONV_2D"}, &Rules::convolve)
      .Cases({"MIRROR_PAD", "PAD", "PADV2"}, &Rules::pad)
      .Cases({"AVERAGE_POOL_2D", "L2_POOL_2D", "MAX_POOL_2D"}, &Rules::pool)
      .Cases({"MEAN", "REDUCE_MAX", "REDUCE_MIN", "SUM"}, &Rules::reduce)
      .Cases({"EXPAND_DIMS", "RESHAPE", "SQUEEZE"}, &Rules::reshape)
      .Cases({"RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"}, &Rules::resize)
      .Case("GATHER", &Rules::gather)
      .Case("EMBEDDING_LOOKUP", &Rules::lookUp)
      .Case("STRIDED_SLICE", &Rules::slice)
      .Case("SPLIT", &Rules::split)
      .Case("TRANSPOSE", &Rules::transpose)
      .Case("TRANSPOSE_CONV", &Rules::transposeConvolve)
      .Case("FULLY_CONNECTED", &Rules::weigh)
      .Default(nullptr);
}

/// Gives `tensor` those sizes of `shape` that it leaves open.
static llvm::Error fixSizes(Tensor &tensor, ArrayRef<int64_t> shape) {
  Shape sizes = getShape(tensor);
  if (sizes.size() != shape.size() || ShapedType::isStaticShape(sizes))
    return llvm::Error::success();
  for (auto [size, found] : llvm::zip_equal(sizes, shape))
    if (size == kUnknown)
      size = found;
  if (llvm::any_of(sizes,
                   [](int64_t size) {
                     return size != kUnknown && !llvm::isUInt<31>(size);
                   }) ||
      countElements(sizes) > kMaxElements)
    return makeError("the given shapes do not fit tensor '{0}'", tensor.name);
  tensor.signature.assign(sizes.size(), -1);
  for (auto [axis, size] : llvm::enumerate(sizes))
    if (size != kUnknown)
      tensor.signature[axis] = tensor.shape[axis] = size;
  return llvm::Error::success();
}

static llvm::Error resizeOutputs(Subgraph &graph, const Operator &op) {
  Rule rule = findRule(op);
  auto isUnranked = [&](int32_t index) {
    return index >= 0 && !hasRank(graph.tensors[index]);
  };
  if (!rule || op.inputs.empty() || op.inputs[0] < 0 ||
      llvm::any_of(op.inputs, isUnranked))
    return llvm::Error::success();
  Shape input = getShape(graph.tensors[op.inputs[0]]);
  for (int32_t index : op.outputs) {
    if (index < 0 || ShapedType::isDynamicShape(input))
      continue;
    Tensor &output = graph.tensors[index];
    Rules rules{graph, op, input, getShape(output)};
    if (llvm::Error error = fixSizes(output, (rules.*rule)()))
      return error;
  }
  return llvm::Error::success();
}

llvm::Error tflite::resizeInputs(Subgraph &graph, ArrayRef<Shape> shapes) {
  if (shapes.empty() || graph.dataFormat != 0)
    return llvm::Error::success();
  for (auto [index, shape] : llvm::zip(graph.inputs, shapes)) {
    Tensor &input = graph.tensors[index];
    if (failed(verifyCompatibleShape(getShape(input), shape)))
      continue;
    if (llvm::Error error = fixSizes(input, shape))
      return error;
  }
  for (const Operator &op : graph.operators)
    if (llvm::Error error = resizeOutputs(graph, op))
      return error;
  return llvm::Error::success();
}
