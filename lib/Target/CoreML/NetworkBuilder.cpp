//===- NetworkBuilder.cpp - Appends Core ML layers ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "NetworkBuilder.h"

#include "llvm/Support/JSON.h"

#include <algorithm>

using namespace mlir;
using namespace mlir::pool;
using namespace mlir::pool::coreml;

InFlightDiagnostic coreml::refuse(Operation *op) {
  return emitError(op->getLoc())
         << "cannot export '" << op->getName() << "' to Core ML: ";
}

std::string NetworkBuilder::takeName(StringRef hint) {
  // Protobuf refuses to parse a string that is not UTF-8.
  std::string base =
      llvm::json::isUTF8(hint) ? hint.str() : llvm::json::fixUTF8(hint);
  std::string name = base;
  while (!names.try_emplace(name, 0).second)
    name = base + "_" + std::to_string(++names[base]);
  return name;
}

void NetworkBuilder::startOp(Operation *op) {
  auto named = op->getLoc()->findInstanceOf<NameLoc>();
  stem = named && !named.getName().empty() ? named.getName().strref()
                                           : op->getName().stripDialect();
}

Blob NetworkBuilder::addLayer(ArrayRef<Blob> inputs,
                              function_ref<void(Layer &)> configure) {
  Blob output = inputs.empty() ? Blob() : inputs.front();
  output.name = takeName(stem);
  Layer &layer = *network.add_layers();
  layer.set_name(output.name);
  for (const Blob &input : inputs)
    layer.add_inputs(input.name);
  layer.add_outputs(output.name);
  configure(layer);
  return output;
}

Blob NetworkBuilder::addLinear(const Blob &input, float factor, float offset) {
  return addLayer(input, [&](Layer &layer) {
    Activation::Linear &linear = *layer.mutable_activation()->mutable_linear();
    linear.set_factor(factor);
    linear.set_offset(offset);
  });
}

Blob NetworkBuilder::addUnary(const Blob &input, Unary::Function function,
                              float exponent) {
  return addLayer(input, [&](Layer &layer) {
    Unary &unary = *layer.mutable_unary();
    unary.set_function(function);
    unary.set_exponent(exponent);
    unary.set_input_scale(1);
  });
}

Blob NetworkBuilder::addClamp(const Blob &input, float lower, float upper) {
  return addLayer(input, [&](Layer &layer) {
    if (lower == 0 && upper == llvm::huge_valf) {
      layer.mutable_activation()->mutable_relu();
      return;
    }
    layer.mutable_clip()->set_lower(lower);
    layer.mutable_clip()->set_upper(upper);
  });
}

Blob NetworkBuilder::addConstant(ArrayRef<int64_t> shape,
                                 ArrayRef<float> values) {
  Blob output = addLayer({}, [&](Layer &layer) {
    Constant &constant = *layer.mutable_constant();
    constant.mutable_shape()->Add(shape.begin(), shape.end());
    constant.mutable_data()->mutable_values()->Add(values.begin(),
                                                   values.end());
  });
  output.rank = shape.size();
  return output;
}

Blob NetworkBuilder::addPad(const Blob &input, ArrayRef<int64_t> amounts,
                            float value) {
  return addLayer(input, [&](Layer &layer) {
    layer.mutable_pad()->set_value(value);
    layer.mutable_pad()->mutable_amounts()->Add(amounts.begin(), amounts.end());
  });
}

static void assign(Integers *list, ArrayRef<int64_t> values) {
  list->mutable_values()->Add(values.begin(), values.end());
}

Blob NetworkBuilder::addTranspose(const Blob &input,
                                  ArrayRef<int64_t> permutation) {
  return addLayer(input, [&](Layer &layer) {
    assign(layer.mutable_transpose(), permutation);
  });
}

Blob NetworkBuilder::addSqueeze(const Blob &input, ArrayRef<int64_t> axes) {
  Blob output = addLayer(
      input, [&](Layer &layer) { assign(layer.mutable_squeeze(), axes); });
  output.rank -= axes.size();
  return output;
}

Blob NetworkBuilder::addExpand(const Blob &input, ArrayRef<int64_t> axes) {
  Blob output = addLayer(
      input, [&](Layer &layer) { assign(layer.mutable_expand(), axes); });
  output.rank += axes.size();
  return output;
}

Blob NetworkBuilder::addReshape(const Blob &input, ArrayRef<int64_t> shape) {
  Blob output = addLayer(
      input, [&](Layer &layer) { assign(layer.mutable_reshape(), shape); });
  output.rank = shape.size();
  return output;
}

Blob NetworkBuilder::setRotated(const Blob &input, bool isRotated) {
  if (input.isRotated == isRotated || input.rank < 3)
    return input;
  auto axes = llvm::to_vector(llvm::seq(input.rank));
  std::rotate(axes.begin() + 1, isRotated ? axes.end() - 1 : axes.begin() + 2,
              axes.end());
  Blob output = addTranspose(input, axes);
  output.isRotated = isRotated;
  return output;
}
