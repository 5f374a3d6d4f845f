//===- JIT.cpp - Compiles and runs in this process ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PoolDialect/Execution/JIT.h"

#include "../Pipelines/KernelABI.h"
#include "CodeGen.h"
#include "Entries.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Support/DynamicLibrary.h"

using namespace mlir;
using namespace mlir::pool;

constexpr StringLiteral kSymbol = "pool_jit";
constexpr StringLiteral kPackedSuffix = ".packed";

StringRef pool::describeStatus(KernelStatus status) {
  switch (status) {
  case KernelStatus::Success:
    return "success";
  case KernelStatus::InvalidSize:
    return "a size is negative or not the static size of its axis";
  case KernelStatus::TooLarge:
    return "a tensor would be too large to address";
  case KernelStatus::CheckFailed:
    return "the sizes do not fit together, or an assertion failed";
  case KernelStatus::OutOfMemory:
    return "there is not enough memory";
  }
  llvm_unreachable("unknown status");
}

/// Adds a function that calls `callee` with the pointers in an array.
static void addPackedCaller(llvm::Function *callee) {
  llvm::IRBuilder<> builder(callee->getContext());
  llvm::Type *pointer = builder.getPtrTy();
  auto *caller = llvm::Function::Create(
      llvm::FunctionType::get(callee->getReturnType(), pointer, false),
      llvm::Function::ExternalLinkage, callee->getName() + kPackedSuffix,
      callee->getParent());
  builder.SetInsertPoint(
      llvm::BasicBlock::Create(callee->getContext(), "", caller));
  SmallVector<llvm::Value *> arguments;
  for (unsigned index : llvm::seq(callee->arg_size()))
    arguments.push_back(builder.CreateLoad(
        pointer,
        builder.CreateConstGEP1_32(pointer, caller->getArg(0), index)));
  builder.CreateRet(builder.CreateCall(callee, arguments));
  // Inlined, the callee would otherwise be compiled twice.
  callee->setLinkage(llvm::Function::InternalLinkage);
}

static llvm::Expected<std::unique_ptr<llvm::orc::LLJIT>>
loadObject(StringRef object, bool needsOpenMP) {
  std::string problem;
  if (needsOpenMP && llvm::sys::DynamicLibrary::LoadLibraryPermanently(
                         POOL_LLVM_LIBRARY_DIR "/libomp.so", &problem))
    return llvm::createStringError("cannot load the OpenMP runtime: " +
                                   problem);
  auto jit = llvm::orc::LLJITBuilder()
                 .setPlatformSetUp(llvm::orc::setUpInactivePlatform)
                 .create();
  if (!jit)
    return jit.takeError();
  if (llvm::Error error =
          (*jit)->addObjectFile(llvm::MemoryBuffer::getMemBufferCopy(object)))
    return error;
  return jit;
}

FailureOr<JitKernel> JitKernel::compile(func::FuncOp function,
                                        const LoweringOptions &options) {
  Location loc = function.getLoc();
  if (getTriple(options) != getTriple({}))
    return emitError(loc) << "cannot run code for " << options.target;
  FailureOr<LoweredKernel> lowered = lowerKernel(function, kSymbol, options);
  if (failed(lowered))
    return failure();

  JitKernel kernel(function.getFunctionType(), loc);
  SmallVector<std::pair<std::string, PackedFunction *>> exports;
  for (auto [suffix, pointer] :
       {std::pair(StringLiteral(""), &kernel.compute),
        std::pair(kOutputShapesSuffix, &kernel.computeShapes)})
    if (auto *callee = lowered->module->getFunction((kSymbol + suffix).str())) {
      addPackedCaller(callee);
      exports.emplace_back((kSymbol + suffix + kPackedSuffix).str(), pointer);
    }
  FailureOr<std::string> object = emitObject(*lowered, loc);
  if (failed(object))
    return failure();

  auto jit = loadObject(*object, options.threads > 1);
  if (!jit)
    return report(loc, jit.takeError());
  kernel.jit = std::move(*jit);
  // The session would print the cause of a failed lookup.
  kernel.jit->getExecutionSession().setErrorReporter(
      [loc](llvm::Error error) { (void)report(loc, std::move(error)); });
  for (const auto &[name, pointer] : exports) {
    llvm::Expected<llvm::orc::ExecutorAddr> address = kernel.jit->lookup(name);
    if (!address) {
      llvm::consumeError(address.takeError());
      return failure();
    }
    *pointer = address->toPtr<PackedFunction>();
  }
  return kernel;
}

/// Appends the shapes that the C functions take. Returns false if the number of
/// shapes, a rank or a static input's size is wrong.
bool JitKernel::appendShapes(ArrayRef<Shape> inputShapes,
                             SmallVectorImpl<const void *> &arguments) const {
  if (inputShapes.empty() && !computeShapes)
    return true;
  if (inputShapes.size() != type.getNumInputs())
    return false;
  for (auto [input, shape] : llvm::zip_equal(type.getInputs(), inputShapes)) {
    ArrayRef<int64_t> declared = cast<RankedTensorType>(input).getShape();
    if (failed(verifyCompatibleShape(declared, shape)))
      return false;
    if (ShapedType::isDynamicShape(declared))
      arguments.push_back(shape.data());
  }
  return true;
}

KernelStatus
JitKernel::getOutputShapes(ArrayRef<Shape> inputShapes,
                           SmallVectorImpl<Shape> &outputShapes) const {
  SmallVector<const void *> arguments;
  if (!appendShapes(inputShapes, arguments))
    return KernelStatus::InvalidSize;
  outputShapes.clear();
  for (Type result : type.getResults())
    outputShapes.emplace_back(cast<RankedTensorType>(result).getShape());
  for (Shape &shape : outputShapes)
    arguments.push_back(shape.data());
  return computeShapes ? computeShapes(arguments.data())
                       : KernelStatus::Success;
}

KernelStatus JitKernel::invoke(ArrayRef<const void *> inputs,
                               ArrayRef<void *> outputs,
                               ArrayRef<Shape> inputShapes) const {
  assert(inputs.size() == type.getNumInputs() &&
         outputs.size() == type.getNumResults() && "wrong number of buffers");
  SmallVector<const void *, 16> arguments(inputs);
  arguments.append(outputs.begin(), outputs.end());
  if (!appendShapes(inputShapes, arguments))
    return KernelStatus::InvalidSize;
  return compute(arguments.data());
}

FailureOr<SmallVector<HostTensor>>
JitKernel::run(ArrayRef<HostTensor> inputs) const {
  if (inputs.size() != type.getNumInputs())
    return emitError(loc) << "expected " << type.getNumInputs()
                          << " input(s), but got " << inputs.size();
  SmallVector<Shape> inputShapes, outputShapes;
  SmallVector<const void *> sources;
  for (auto [input, expected] : llvm::zip_equal(inputs, type.getInputs())) {
    if (getElementTypeOrSelf(input.getType()) != getElementTypeOrSelf(expected))
      return emitError(loc) << "expected an input of " << expected
                            << ", but got " << input.getType();
    inputShapes.emplace_back(input.getShape());
    sources.push_back(input.getBytes().data());
  }
  auto check = [&](KernelStatus status) -> LogicalResult {
    if (status == KernelStatus::Success)
      return success();
    return emitError(loc) << "cannot run on inputs of shape "
                          << llvm::join(
                                 llvm::map_range(inputShapes, formatShape),
                                 " and ")
                          << ": " << describeStatus(status);
  };
  if (failed(check(getOutputShapes(inputShapes, outputShapes))))
    return failure();

  SmallVector<HostTensor> outputs;
  for (auto [result, shape] :
       llvm::zip_equal(type.getResults(), outputShapes)) {
    RankedTensorType fixed = cast<RankedTensorType>(result).clone(shape);
    if (llvm::Error error = HostTensor::checkType(fixed))
      return report(loc, std::move(error));
    outputs.emplace_back(fixed);
  }
  SmallVector<void *> targets;
  for (HostTensor &output : outputs)
    targets.push_back(output.getBytes().data());
  if (failed(check(invoke(sources, targets, inputShapes))))
    return failure();
  return outputs;
}
