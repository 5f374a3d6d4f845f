//===- LayerShapes.cpp - Shapes of ONNX's neural network layers -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ShapeRules.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringSwitch.h"

#include <cmath>

using namespace mlir;
using namespace mlir::pool;
using namespace mlir::pool::onnx_import;
using llvm::Error;

//===----------------------------------------------------------------------===//
// Windows
//===----------------------------------------------------------------------===//

/// Checks a list of a window's attributes, which may be empty.
static Error checkWindowList(const Node &node, StringRef name,
                             ArrayRef<int64_t> values, size_t length,
                             int64_t lowest) {
  if (node.attributes.contains(name) &&
      !node.attributes.getAs<DenseI64ArrayAttr>(name))
    return node.makeError("'" + name + "' must be a list of integers");
  if (!values.empty() && values.size() != length)
    return node.makeError("'" + name + "' has " + Twine(values.size()) +
                          " entries, but needs " + Twine(length));
  for (int64_t value : values)
    if (value < lowest || value > INT32_MAX)
      return node.makeError("'" + name + "' must be from " + Twine(lowest) +
                            " to 2^31 - 1, but has " + Twine(value));
  return Error::success();
}

llvm::Expected<SmallVector<WindowAxis>>
onnx_import::readWindow(const Node &node, ArrayRef<int64_t> sizes) {
  size_t rank = sizes.size();
  ArrayRef<int64_t> strides = node.getIntegers("strides");
  ArrayRef<int64_t> dilations = node.getIntegers("dilations");
  ArrayRef<int64_t> pads = node.getIntegers("pads");
  for (auto [name, values, length, lowest] :
       {std::tuple("kernel_shape", sizes, rank, 1),
        std::tuple("strides", strides, rank, 1),
        std::tuple("dilations", dilations, rank, 1),
        std::tuple("pads", pads, 2 * rank, 0)})
    if (Error error = checkWindowList(node, name, values, length, lowest))
      return error;

  StringRef mode = node.getString("auto_pad", "NOTSET");
  auto padding = llvm::StringSwitch<std::optional<Padding>>(mode)
                     .Case("NOTSET", Padding::Explicit)
                     .Case("VALID", Padding::Valid)
                     .Case("SAME_UPPER", Padding::SameUpper)
                     .Case("SAME_LOWER", Padding::SameLower)
                     .Default(std::nullopt);
  if (!padding)
    return node.makeError("'auto_pad' must be NOTSET, VALID, SAME_UPPER or "
                          "SAME_LOWER, but is '" +
                          mode + "'");

  SmallVector<WindowAxis> window(rank);
  for (auto [index, axis] : llvm::enumerate(window)) {
    axis.size = sizes[index];
    axis.stride = strides.empty() ? 1 : strides[index];
    axis.dilation = dilations.empty() ? 1 : dilations[index];
    axis.padding = *padding;
    if (padding == Padding::Explicit && !pads.empty()) {
      axis.padBefore = pads[index];
      axis.padAfter = pads[rank + index];
    }
    axis.ceilMode = !axis.isSame() && node.getInteger("ceil_mode", 0);
  }
  return window;
}

static Size countWindows(const WindowAxis &axis, Size input) {
  if (input.isKnown()) {
    auto extents = resolveAxis(axis, input.getValue());
    return extents ? extents->output : Size();
  }
  // The same count in a closed form, so that equal geometries get one symbol.
  if (axis.isSame())
    return (input + (axis.stride - 1)) / axis.stride;
  if (axis.ceilMode && axis.padAfter + axis.stride > axis.getSpan())
    return {};
  int64_t rounding = axis.ceilMode ? axis.stride - 1 : 0;
  return (input + (axis.padBefore + axis.padAfter - axis.getSpan() +
                   axis.stride + rounding)) /
         axis.stride;
}

/// Sets the shape of the first output from the first input and the node's
/// window, whose sizes default to those of `weights`. `getSize` maps a spatial
/// axis, its window and its input size to the output size.
static void
inferSpatial(const Node &node, const Tensor &weights, Size channels,
             function_ref<Size(size_t, const WindowAxis &, Size)> getSize) {
  const Tensor &input = node.getInput();
  SmallVector<int64_t> sizes(node.getIntegers("kernel_shape"));
  if (sizes.empty() && weights.shape && weights.shape->size() > 2)
    sizes =
        getKnownValues(ArrayRef(*weights.shape).drop_front(2)).value_or(sizes);
  auto window = llvm::expectedToOptional(readWindow(node, sizes));
  if (!window || window->empty() ||
      (input.shape && !input.hasRank(sizes.size() + 2)))
    return;
  bool channelsLast = node.getInteger("channels_last", 0);
  Shape shape = {input.getSize(0)};
  for (auto [index, axis] : llvm::enumerate(*window))
    shape.push_back(
        getSize(index, axis, input.getSize(index + (channelsLast ? 1 : 2))));
  shape.insert(channelsLast ? shape.end() : shape.begin() + 1, channels);
  node.getOutput().shape = shape;
}

static void inferSliding(const Node &node, const Tensor &weights,
                         Size channels) {
  inferSpatial(node, weights, channels,
               [](size_t, const WindowAxis &axis, Size input) {
                 return countWindows(axis, input);
               });
}

static void inferPool(const Node &node) {
  inferSliding(
      node, Tensor(),
      node.getInput().getSize(node.getInteger("channels_last", 0) ? -1 : 1));
  if (node.outputs.size() > 1) {
    node.outputs[1]->shape = node.getOutput().shape;
    node.outputs[1]->elementType = IntegerType::get(node.getContext(), 64);
  }
}

static void inferGlobalPool(const Node &node) {
  std::optional<Shape> &shape = node.getOutput().shape;
  shape = node.getInput().shape;
  if (shape)
    for (int64_t axis :
         getSpatialAxes(shape->size(), !node.getInteger("channels_last", 0)))
      (*shape)[axis] = 1;
}

/// Sets the element type of a product of matrices or a convolution, and returns
/// its second factor. The quantized forms have other inputs in between.
static const Tensor &inferProductType(const Node &node) {
  StringRef kind = node.kind;
  if (kind.ends_with("Integer"))
    node.getOutput().elementType = IntegerType::get(node.getContext(), 32);
  if (!kind.contains("QLinear"))
    return node.getInput(1);
  node.getOutput().elementType = node.getInput(7).elementType;
  return node.getInput(3);
}

static void inferConvolution(const Node &node) {
  const Tensor &weights = inferProductType(node);
  inferSliding(node, weights, weights.getSize(0));
}

/// Returns the extent that `count` windows cover, without their padding.
static Size getCoveredSize(const WindowAxis &axis, Size count) {
  if (axis.isSame())
    return count * axis.stride;
  return count * axis.stride +
         (axis.getSpan() - axis.stride - axis.padBefore - axis.padAfter);
}

static void inferConvTranspose(const Node &node) {
  const Tensor &weights = node.getInput(1);
  ArrayRef<int64_t> sizes = node.getIntegers("output_shape");
  ArrayRef<int64_t> extra = node.getIntegers("output_padding");
  // Some converters put the batch and the channels in front.
  if (weights.hasRank(sizes.size()) && sizes.size() > 2)
    sizes = sizes.drop_front(2);
  inferSpatial(node, weights, weights.getSize(1) * node.getInteger("group", 1),
               [&](size_t index, const WindowAxis &axis, Size input) -> Size {
                 if (index < sizes.size())
                   return sizes[index];
                 bool hasExtra = index < extra.size() && !axis.isSame();
                 return getCoveredSize(axis, input) +
                        (hasExtra ? extra[index] : 0);
               });
}

static void inferMaxUnpool(const Node &node) {
  const Tensor &sizes = node.getInput(2);
  inferSpatial(node, Tensor(), node.getInput().getSize(1),
               [&](size_t index, const WindowAxis &axis, Size input) {
                 return sizes.isPresent() ? sizes.getElement(index + 2)
                                          : getCoveredSize(axis, input);
               });
}

//===----------------------------------------------------------------------===//
// Reductions and products
//===----------------------------------------------------------------------===//

std::optional<SmallVector<int64_t>>
onnx_import::getReducedAxes(const Node &node) {
  std::optional<SmallVector<int64_t>> axes = node.getList("axes", 1);
  if (!axes || !node.getInput().shape)
    return std::nullopt;
  int64_t rank = node.getInput().shape->size();
  if (axes->empty() && !node.getInteger("noop_with_empty_axes", 0))
    return llvm::to_vector(llvm::seq(rank));
  for (int64_t &axis : *axes) {
    std::optional<int64_t> normalized = normalizeAxis(axis, rank);
    if (!normalized)
      return std::nullopt;
    axis = *normalized;
  }
  llvm::sort(*axes);
  axes->erase(llvm::unique(*axes), axes->end());
  return axes;
}

static void reduceAxes(const Node &node, ArrayRef<int64_t> axes) {
  Shape &shape = node.getOutput().shape.emplace();
  for (auto [axis, size] : llvm::enumerate(*node.getInput().shape)) {
    if (!llvm::is_contained(axes, static_cast<int64_t>(axis)))
      shape.push_back(size);
    else if (node.getInteger("keepdims", 1))
      shape.push_back(1);
  }
}

static void inferReduction(const Node &node) {
  if (auto axes = getReducedAxes(node))
    reduceAxes(node, *axes);
  else if (node.getInput().shape && node.getInteger("keepdims", 1))
    node.getOutput().shape.emplace(node.getInput().shape->size());
}

static void inferArgExtremum(const Node &node) {
  node.getOutput().elementType = IntegerType::get(node.getContext(), 64);
  if (const std::optional<Shape> &shape = node.getInput().shape)
    if (auto axis = normalizeAxis(node.getInteger("axis", 0), shape->size()))
      reduceAxes(node, *axis);
}

static void inferMatMul(const Node &node) {
  const Tensor &lhs = node.getInput(), &rhs = inferProductType(node);
  if (!lhs.shape || !rhs.shape)
    return;
  auto getBatch = [](ArrayRef<Size> shape) {
    return shape.drop_back(std::min<size_t>(shape.size(), 2));
  };
  Shape shape = broadcast(getBatch(*lhs.shape), getBatch(*rhs.shape));
  if (!lhs.hasRank(1))
    shape.push_back(lhs.getSize(-2));
  if (!rhs.hasRank(1))
    shape.push_back(rhs.getSize(-1));
  node.getOutput().shape = shape;
}

static void inferGemm(const Node &node) {
  // The first factor is a matrix in all but the newest opsets.
  Shape shape = node.getInput().shape.value_or(Shape(2));
  if (shape.empty())
    return;
  if (shape.size() > 1 && node.getInteger("transA", 0))
    shape.end()[-2] = shape.back();
  shape.back() = node.getInput(1).getSize(node.getInteger("transB", 0) ? 0 : 1);
  node.getOutput().shape = shape;
}

static void inferRecurrent(const Node &node) {
  Size directions = node.getInput(2).getSize(0);
  Size hidden = node.getInput(2).getSize(2);
  Size first = node.getInput().getSize(0), second = node.getInput().getSize(1);
  bool batchFirst = node.getInteger("layout", 0);
  for (Tensor *output : node.outputs) {
    output->elementType = node.getInput().elementType;
    output->shape = batchFirst ? Shape{first, directions, hidden}
                               : Shape{directions, second, hidden};
  }
  node.getOutput().shape = batchFirst
                               ? Shape{first, second, directions, hidden}
                               : Shape{first, directions, second, hidden};
}

//===----------------------------------------------------------------------===//
// Resampling
//===----------------------------------------------------------------------===//

static Size scaleSize(Size size, double scale) {
  if (!(scale > 0 && scale < kMaxElements))
    return {};
  if (scale == std::floor(scale))
    return size * static_cast<int64_t>(scale);
  if (!size.isKnown() || size.getValue() * scale > kMaxElements)
    return {};
  // Runtimes multiply in f32, where 10 times 0.7 is 7 and not just below.
  return static_cast<int64_t>(static_cast<float>(size.getValue()) *
                              static_cast<float>(scale));
}

static std::optional<SmallVector<double>> getScales(const Node &node) {
  if (auto scales = node.attributes.getAs<DenseF32ArrayAttr>("scales"))
    return SmallVector<double>(scales.asArrayRef());
  // Opset 11 put a region of interest before the scales.
  return node.getInput(node.inputs.size() == 2 ? 1 : 2).getFloats();
}

static void inferResize(const Node &node) {
  const Tensor &input = node.getInput(), &sizes = node.getInput(3);
  if (!input.shape)
    return;
  int64_t rank = input.shape->size();
  Shape &shape = node.getOutput().shape.emplace(*input.shape);
  SmallVector<int64_t> axes(node.getIntegers("axes"));
  if (axes.empty())
    axes = llvm::to_vector(llvm::seq(rank));
  std::optional<SmallVector<double>> scales = getScales(node);
  bool scalesWholeInput = scales && scales->size() == axes.size() &&
                          node.getString("coordinate_transformation_mode",
                                         "") != "tf_crop_and_resize";
  bool stretches =
      node.getString("keep_aspect_ratio_policy", "stretch") == "stretch";
  for (auto [index, given] : llvm::enumerate(axes)) {
    std::optional<int64_t> axis = normalizeAxis(given, rank);
    if (!axis)
      continue;
    if (scalesWholeInput)
      shape[*axis] = scaleSize(shape[*axis], (*scales)[index]);
    else
      shape[*axis] = stretches ? sizes.getElement(index) : Size();
  }
}

static void inferBlockMove(const Node &node) {
  const Tensor &input = node.getInput();
  Size block = node.getInteger("blocksize", 0);
  Size channels = input.getSize(1), height = input.getSize(2),
       width = input.getSize(3);
  node.getOutput().shape =
      node.kind == "DepthToSpace"
          ? Shape{input.getSize(0), channels / (block * block), height * block,
                  width * block}
          : Shape{input.getSize(0), channels * (block * block), height / block,
                  width / block};
}

static void inferRoiAlign(const Node &node) {
  node.getOutput().shape = {
      node.getInput(1).getSize(0), node.getInput().getSize(1),
      node.getInteger("output_height", 1), node.getInteger("output_width", 1)};
}

static void inferMaxRoiPool(const Node &node) {
  Shape shape = {node.getInput(1).getSize(0), node.getInput().getSize(1)};
  llvm::append_range(shape, node.getIntegers("pooled_shape"));
  node.getOutput().shape = shape;
}

static void inferGridSample(const Node &node) {
  std::optional<Shape> shape = node.getInput(1).shape;
  if (!shape || shape->size() < 3)
    return;
  shape->pop_back();
  shape->insert(shape->begin() + 1, node.getInput().getSize(1));
  node.getOutput().shape = shape;
}

void onnx_import::addLayerRules(ShapeRules &rules) {
  rules.add("AveragePool LpPool MaxPool com.microsoft.QLinearAveragePool",
            inferPool);
  rules.add("GlobalAveragePool GlobalLpPool GlobalMaxPool "
            "com.microsoft.QLinearGlobalAveragePool",
            inferGlobalPool);
  rules.add("MaxUnpool", inferMaxUnpool, 2);
  rules.add("Conv ConvInteger DeformConv QLinearConv com.microsoft.FusedConv "
            "com.microsoft.QLinearConv",
            inferConvolution);
  rules.add("ConvTranspose", inferConvTranspose);
  rules.add("ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax "
            "ReduceMean ReduceMin ReduceProd ReduceSum ReduceSumSquare",
            inferReduction, 1);
  rules.add("ArgMax ArgMin", inferArgExtremum);
  rules.add("MatMul MatMulInteger QLinearMatMul", inferMatMul);
  rules.add("Gemm com.microsoft.FusedGemm", inferGemm);
  rules.add("GRU LSTM RNN", inferRecurrent);
  rules.add("Resize Upsample", inferResize, 1);
  rules.add("DepthToSpace SpaceToDepth", inferBlockMove);
  rules.add("RoiAlign", inferRoiAlign);
  rules.add("MaxRoiPool", inferMaxRoiPool);
  rules.add("GridSample", inferGridSample);
}
