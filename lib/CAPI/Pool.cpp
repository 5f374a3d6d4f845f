//===- Pool.cpp - The C API -----------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PoolDialect/CAPI/Pool.h"

#include "PoolDialect/Execution/JIT.h"
#include "PoolDialect/Execution/Loading.h"
#include "PoolDialect/IR/PoolOps.h"
#include "PoolDialect/Pipelines/Registration.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Registration.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"

#include <optional>
#include <string>

using namespace mlir;
using namespace mlir::pool;

MLIR_DEFINE_CAPI_DIALECT_REGISTRATION(Pool, pool, PoolDialect)

void poolRegisterDialect(MlirDialectRegistry registry) {
  registerPoolDialect(*unwrap(registry));
}

void poolRegisterPasses() { registerPoolPasses(); }

namespace {
/// Owns what a `PoolTensorInfo` points to.
class TensorInfo {
public:
  explicit TensorInfo(Type tensor)
      : element(cast<RankedTensorType>(tensor).getElementType()),
        shape(cast<RankedTensorType>(tensor).getShape()) {
    llvm::replace(shape, ShapedType::kDynamic, int64_t(-1));
    llvm::raw_string_ostream os(elementName);
    if (auto quantized = dyn_cast<quant::QuantizedType>(element))
      os << (quantized.isSigned() ? "" : "u") << getStorageType(element);
    else
      os << element;
  }

  PoolTensorInfo get() const {
    auto quantized = dyn_cast<quant::UniformQuantizedType>(element);
    return {elementName.c_str(),
            HostTensor::getElementSize(element),
            static_cast<intptr_t>(shape.size()),
            shape.data(),
            quantized ? quantized.getScale() : 0,
            quantized ? quantized.getZeroPoint() : 0};
  }

  /// Returns the caller's `sizes`, or else the declared ones.
  Shape getShape(const int64_t *sizes) const {
    return sizes ? Shape(sizes, sizes + shape.size()) : shape;
  }

private:
  Type element;
  Shape shape;
  std::string elementName;
};
} // namespace

struct PoolKernel {
  std::unique_ptr<MLIRContext> context = createContext();
  std::optional<JitKernel> code;
  SmallVector<TensorInfo> inputs, outputs;
};

static LogicalResult compileInto(PoolKernel &kernel, StringRef path,
                                 StringRef name, unsigned threads) {
  OwningOpRef<ModuleOp> module = loadFile(path, kernel.context.get());
  if (!module)
    return failure();
  FailureOr<Entry> entry = extractEntry(*module, name);
  if (failed(entry) || failed(optimize(*entry->module)))
    return failure();
  LoweringOptions options;
  options.threads = threads;
  kernel.code = JitKernel::compile(entry->function, options);
  if (!kernel.code)
    return failure();
  for (Type input : entry->function.getArgumentTypes())
    kernel.inputs.emplace_back(input);
  for (Type output : entry->function.getResultTypes())
    kernel.outputs.emplace_back(output);
  return success();
}

PoolKernel *poolKernelCreate(const char *path, const char *entry,
                             unsigned threads, MlirStringCallback onDiagnostic,
                             void *userData) {
  auto kernel = std::make_unique<PoolKernel>();
  ScopedDiagnosticHandler handler(
      kernel->context.get(), [&](Diagnostic &diagnostic) {
        if (onDiagnostic)
          onDiagnostic(wrap(StringRef(formatDiagnostic(diagnostic, path))),
                       userData);
      });
  if (failed(compileInto(*kernel, path, entry, threads)))
    return nullptr;
  return kernel.release();
}

void poolKernelDestroy(PoolKernel *kernel) { delete kernel; }

intptr_t poolKernelGetNumInputs(const PoolKernel *kernel) {
  return kernel->inputs.size();
}

intptr_t poolKernelGetNumOutputs(const PoolKernel *kernel) {
  return kernel->outputs.size();
}

PoolTensorInfo poolKernelGetInput(const PoolKernel *kernel, intptr_t index) {
  return kernel->inputs[index].get();
}

PoolTensorInfo poolKernelGetOutput(const PoolKernel *kernel, intptr_t index) {
  return kernel->outputs[index].get();
}

static SmallVector<Shape> getInputShapes(const PoolKernel &kernel,
                                         const int64_t *const *sizes) {
  SmallVector<Shape> shapes;
  for (auto [index, input] : llvm::enumerate(kernel.inputs))
    shapes.push_back(input.getShape(sizes ? sizes[index] : nullptr));
  return shapes;
}

int poolKernelGetOutputShapes(const PoolKernel *kernel,
                              const int64_t *const *inputShapes,
                              int64_t *const *outputShapes) {
  SmallVector<Shape> shapes;
  KernelStatus status = kernel->code->getOutputShapes(
      getInputShapes(*kernel, inputShapes), shapes);
  if (status == KernelStatus::Success)
    for (auto [index, shape] : llvm::enumerate(shapes))
      llvm::copy(shape, outputShapes[index]);
  return llvm::to_underlying(status);
}

int poolKernelRun(const PoolKernel *kernel, const void *const *inputs,
                  void *const *outputs, const int64_t *const *inputShapes) {
  return llvm::to_underlying(kernel->code->invoke(
      {inputs, kernel->inputs.size()}, {outputs, kernel->outputs.size()},
      getInputShapes(*kernel, inputShapes)));
}
