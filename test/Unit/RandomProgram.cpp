//===- RandomProgram.cpp - Seeded programs of pools -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "RandomProgram.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>
#include <utility>

using namespace mlir;
using namespace mlir::pool;
using llvm::formatv;
using pool::test::RandomProgram;
using Tensor = RandomProgram::Tensor;
using Window = RandomProgram::Window;

static std::string list(ArrayRef<int64_t> values) {
  return formatv("[{0}]", llvm::make_range(values.begin(), values.end()));
}

static bool isFloat(StringRef element) { return element.starts_with("f"); }

RandomProgram::RandomProgram(unsigned seed)
    : isDynamic(seed % 4 == 0), channelsFirst(seed % 5 < 2),
      spatialRank(seed % 7 == 0 ? 3 : 1 + seed % 7 % 2), engine(seed) {}

// The standard's distributions differ between libraries.
int64_t RandomProgram::between(int64_t lowest, int64_t highest) {
  return lowest + engine() % (highest - lowest + 1);
}

std::string RandomProgram::pickFloatType() {
  return pick({"f32", "f32", "f32", "f64", "f16"});
}

std::string RandomProgram::pickQuantizedType() {
  return pick({"!quant.uniform<i8:f32, 0.4:5>", "!quant.uniform<u8:f32, 4.0:3>",
               "!quant.uniform<i16:f32, 0.001>"});
}

std::string RandomProgram::pickType() {
  return oneIn(2)   ? pickFloatType()
         : oneIn(2) ? pickQuantizedType()
                    : pick({"i8", "i32"});
}

SmallVector<int64_t> RandomProgram::getSpatialAxes() const {
  return pool::getSpatialAxes(spatialRank + 2, channelsFirst);
}

Tensor RandomProgram::input(StringRef element, int64_t channels) {
  argument = {"%x", SmallVector<int64_t>(spatialRank + 2, 1), element.str()};
  argument.shape[channelsFirst ? 1 : spatialRank + 1] = channels;
  for (int64_t axis : getSpatialAxes())
    argument.shape[axis] = between(1, spatialRank == 3 ? 5 : 12);
  return argument;
}

Window RandomProgram::anyWindow() {
  Padding padding = pick({Padding::Valid, Padding::Valid, Padding::SameUpper,
                          Padding::SameLower, Padding::Explicit});
  bool ceilMode = oneIn(4);
  bool isDilated = oneIn(6);
  Window window;
  for (int64_t axis = 0; axis < spatialRank; ++axis) {
    int64_t maxPad = padding == Padding::Explicit ? 2 : 0;
    window.push_back({between(1, 4), between(1, 3), between(1, 1 + isDilated),
                      padding, between(0, maxPad), between(0, maxPad),
                      ceilMode});
  }
  return window;
}

Window RandomProgram::tiles() {
  Window window(spatialRank);
  for (WindowAxis &axis : window)
    axis.size = axis.stride = between(1, 3);
  return window;
}

Window RandomProgram::square(int64_t size, int64_t stride, Padding padding) {
  return Window(spatialRank, {size, stride, 1, padding});
}

std::string RandomProgram::anySettings(StringRef op) {
  std::string settings;
  if ((op == "avg" || op == "l2") && oneIn(3))
    settings = "count_include_pad ";
  if ((op.ends_with("max") || op == "min") && oneIn(2))
    settings = "ignore_nan ";
  if (oneIn(4))
    settings += pick({"clamp<0, inf>", "clamp<0, 6>", "clamp<-1, 1>",
                      "clamp<-inf, -2>", "clamp<-inf, inf>"});
  return settings;
}

std::string RandomProgram::getType(const Tensor &tensor) const {
  std::string sizes;
  for (int64_t size : tensor.shape)
    sizes += (isDynamic ? "?" : std::to_string(size)) + "x";
  return "tensor<" + sizes + tensor.element + ">";
}

std::string RandomProgram::defineValue(const Twine &op) {
  std::string name = "%" + std::to_string(numValues++);
  body += ("  " + name + " = " + op + "\n").str();
  return name;
}

/// The result's type ends the text of `op`.
Tensor RandomProgram::define(const Twine &op, ArrayRef<int64_t> shape,
                             StringRef element) {
  Tensor result{"", llvm::to_vector(shape), element.str()};
  result.name = defineValue(op + " " + getType(result));
  return result;
}

static std::string spell(const Window &window) {
  auto collect = [&](int64_t WindowAxis::*field) {
    return list(llvm::map_to_vector(
        window, [&](const WindowAxis &axis) { return axis.*field; }));
  };
  std::string padding = stringifyPadding(window[0].padding).str();
  if (window[0].padding == Padding::Explicit) {
    auto pairs = llvm::map_to_vector(window, [](const WindowAxis &axis) {
      return list({axis.padBefore, axis.padAfter});
    });
    padding = "[" + llvm::join(pairs, ", ") + "]";
  }
  return formatv("window<size = {0}, strides = {1}, dilations = {2}, "
                 "padding = {3}{4}>",
                 collect(&WindowAxis::size), collect(&WindowAxis::stride),
                 collect(&WindowAxis::dilation), padding,
                 window[0].ceilMode ? ", ceil_mode" : "");
}

Tensor RandomProgram::pool(StringRef op, const Tensor &x, const Window &window,
                           StringRef settings) {
  Tensor result = x;
  for (auto [axis, geometry] : llvm::zip_equal(getSpatialAxes(), window))
    if (!(result.shape[axis] = resolveAxis(geometry, x.shape[axis])->output))
      return x;
  auto [name, power] = op.split(' ');
  bool hasIndices = name == "max_with_indices";
  std::string text =
      formatv("pool.{0} {1} {2} {3} {4} {5} : {6} -> {7}", name, x.name, power,
              spell(window), channelsFirst ? "channels_first" : "", settings,
              getType(x), getType(result));
  if (!hasIndices) {
    result.name = defineValue(text);
    return result;
  }
  result.name = "%" + std::to_string(numValues++);
  body += formatv("  {0}:2 = {1}, {2}\n", result.name, text,
                  getType({"", result.shape, "i64"}));
  return result;
}

Tensor RandomProgram::anyPool(StringRef op, const Tensor &x) {
  Window window = anyWindow();
  return pool(op, x, window, anySettings(op));
}

Tensor RandomProgram::adaptive(StringRef op, const Tensor &x) {
  SmallVector<int64_t> shape = x.shape, sizes;
  for (int64_t axis : getSpatialAxes())
    sizes.push_back(shape[axis] = between(1, 3));
  return define(formatv("pool.{0} {1} output_size = {2} {3} {4} : {5} ->", op,
                        x.name, list(sizes),
                        channelsFirst ? "channels_first" : "", anySettings(op),
                        getType(x)),
                shape, x.element);
}

Tensor RandomProgram::mean(const Tensor &x, ArrayRef<int64_t> axes,
                           bool keepDims) {
  int64_t rank = x.shape.size();
  SmallVector<int64_t> shape;
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (!llvm::is_contained(axes, axis) &&
        !llvm::is_contained(axes, axis - rank))
      shape.push_back(x.shape[axis]);
    else if (keepDims)
      shape.push_back(1);
  }
  return define(formatv("pool.mean {0} axes = {1} {2} : {3} ->", x.name,
                        list(axes), keepDims ? "keep_dims" : "", getType(x)),
                shape, x.element);
}

Tensor RandomProgram::unary(StringRef op, const Tensor &x) {
  return define(op + " " + x.name + " :", x.shape, x.element);
}

Tensor RandomProgram::binary(StringRef op, const Tensor &lhs,
                             const Tensor &rhs) {
  return define(op + " " + lhs.name + ", " + rhs.name + " :", lhs.shape,
                lhs.element);
}

static std::string spell(StringRef element, double value) {
  if (!isFloat(element))
    return std::to_string(static_cast<int64_t>(value));
  if (std::isfinite(value))
    return formatv("{0:e17}", value);
  std::string sign = value < 0 ? "0xF" : "0x7";
  return sign + (element == "f16"   ? "C00"
                 : element == "f32" ? "F800000"
                                    : "FF0000000000000");
}

std::string RandomProgram::defineConstant(StringRef element, double value) {
  StringRef storage = !element.starts_with("!") ? element
                      : element.contains("i16") ? "i16"
                                                : "i8";
  std::string name =
      defineValue("arith.constant " + spell(element, value) + " : " + storage);
  if (storage == element)
    return name;
  return defineValue("quant.scast " + name + " : " + storage + " to " +
                     element);
}

/// Returns the operands that give a dynamic tensor the sizes of `x`'s `axes`.
std::string RandomProgram::getSizes(const Tensor &x, ArrayRef<int64_t> axes) {
  SmallVector<std::string> sizes;
  for (int64_t axis : isDynamic ? axes : ArrayRef<int64_t>()) {
    std::string index = defineConstant("index", axis);
    sizes.push_back(defineValue("tensor.dim " + x.name + ", " + index + " : " +
                                getType(x)));
  }
  return llvm::join(sizes, ", ");
}

Tensor RandomProgram::withConstant(StringRef op, const Tensor &x,
                                   double value) {
  std::string text = "arith.constant dense<" + spell(x.element, value) + "> :";
  if (isDynamic) {
    std::string scalar = defineConstant(x.element, value);
    text = "tensor.splat " + scalar + "[" +
           getSizes(x, llvm::to_vector(llvm::seq<int64_t>(x.shape.size()))) +
           "] :";
  }
  Tensor constant = define(text, x.shape, x.element);
  bool commutes = op != "math.powf" && op != "arith.divf" && op != "arith.subf";
  return commutes && oneIn(4) ? binary(op, constant, x)
                              : binary(op, x, constant);
}

Tensor RandomProgram::anyClamp(const Tensor &x) {
  if (StringRef element = x.element; element.starts_with("!")) {
    auto cast = [&](const Tensor &from, StringRef to) {
      return define("quant.scast " + from.name + " : " + getType(from) + " to",
                    from.shape, to);
    };
    // Signed ops on unsigned codes, and the reverse, are no clamp.
    std::string kind = element.contains("u8") != oneIn(6) ? "ui" : "si";
    Tensor codes = cast(x, element.contains("i16") ? "i16" : "i8");
    codes = withConstant("arith.max" + kind, codes, pick({3, 5, -100}));
    if (oneIn(2))
      codes = withConstant("arith.min" + kind, codes, pick({4, 20, -30}));
    return cast(codes, element);
  }
  StringRef op = isFloat(x.element) ? pick({"arith.maximumf", "arith.minimumf",
                                            "arith.maxnumf", "arith.minnumf"})
                                    : pick({"arith.maxsi", "arith.minsi"});
  return withConstant(op, x, pick({0, 0, 6, -1, 1, -3}));
}

Tensor RandomProgram::convert(StringRef op, const Tensor &x, StringRef element,
                              StringRef settings) {
  return define(op + " " + x.name + " " + settings + " : " + getType(x) + " ->",
                x.shape, element);
}

Tensor RandomProgram::pad(const Tensor &x, double value) {
  SmallVector<int64_t> shape = x.shape, low(shape.size()), high(shape.size());
  SmallVector<int64_t> axes = getSpatialAxes();
  if (oneIn(12))
    axes.push_back(0);
  for (int64_t axis : axes)
    shape[axis] += (low[axis] = between(0, 1)) + (high[axis] = between(0, 2));
  SmallVector<std::string> indices;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    indices.push_back(formatv("%i{0}: index", axis));
  std::string fill = defineConstant(x.element, value);
  return define("tensor.pad " + x.name + " low" + list(low) + " high" +
                    list(high) + " { ^bb0(" + llvm::join(indices, ", ") +
                    "): tensor.yield " + fill + " : " + x.element +
                    " } : " + getType(x) + " to",
                shape, x.element);
}

Tensor RandomProgram::transpose(const Tensor &x,
                                ArrayRef<int64_t> permutation) {
  auto shape = llvm::map_to_vector(permutation,
                                   [&](int64_t axis) { return x.shape[axis]; });
  Tensor result = define(
      "tensor.empty(" + getSizes(x, permutation) + ") :", shape, x.element);
  result.name = defineValue(formatv(
      "linalg.transpose ins({0} : {1}) outs({2} : {3}) "
      "permutation = {4}",
      x.name, getType(x), result.name, getType(result), list(permutation)));
  return result;
}

Tensor RandomProgram::select(const Tensor &x, int64_t axis) {
  SmallVector<int64_t> sizes = x.shape, offsets(sizes.size(), 0),
                       strides(sizes.size(), 1);
  offsets[axis] = between(0, std::exchange(sizes[axis], 1) - 1);
  return define("tensor.extract_slice " + x.name + list(offsets) + list(sizes) +
                    list(strides) + " : " + getType(x) + " to",
                sizes, x.element);
}

std::string RandomProgram::getText() const {
  SmallVector<std::string> names, types;
  for (const Tensor &result : results) {
    names.push_back(result.name);
    types.push_back(getType(result));
  }
  return "func.func @main(%x: " + getType(argument) + ") -> (" +
         llvm::join(types, ", ") + ") {\n" + body + "  return " +
         llvm::join(names, ", ") + " : " + llvm::join(types, ", ") + "\n}\n";
}

HostTensor RandomProgram::getData(Type element, bool finite) {
  HostTensor data = HostTensor::getRandom(
      RankedTensorType::get(argument.shape, element), engine());
  if (finite || !data.isFloat())
    return data;
  // Dense special values fill whole windows, and sparse ones leave some clean.
  int64_t rarity = pick({2, 6, 40});
  for (int64_t offset = 0; offset < data.getNumElements(); ++offset)
    if (oneIn(rarity))
      data.setFloat(offset, pick({NAN, NAN, NAN, INFINITY, -INFINITY, 0.0f}));
  return data;
}
