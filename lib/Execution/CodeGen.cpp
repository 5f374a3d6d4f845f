//===- CodeGen.cpp - From a function to machine code ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CodeGen.h"

#include "../Pipelines/KernelABI.h"
#include "Entries.h"
#include "Target.h"
#include "mlir/ExecutionEngine/OptUtils.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/LegacyPassManager.h"

using namespace mlir;
using namespace mlir::pool;

constexpr unsigned kMaxThreads = 1024;

static LogicalResult checkOptions(const LoweringOptions &options,
                                  const llvm::Triple &triple, Location loc) {
  if (options.threads < 1 || options.threads > kMaxThreads)
    return emitError(loc) << "the number of threads must be from 1 to "
                          << kMaxThreads << ", but is " << options.threads;
  if (options.threads > 1 && (isBareMetal(triple) || triple.isWasm()))
    return emitError(loc) << "threads need OpenMP, which " << triple.str()
                          << " does not have";
  if (options.maxStack.value_or(0) < 0)
    return emitError(loc) << "the stack limit must not be negative, but is "
                          << *options.maxStack;
  return success();
}

/// Hides all but the C functions, so that kernels can be linked together.
static void hideHelpers(llvm::Module &module, StringRef symbol) {
  for (llvm::Function &function : module) {
    if (function.isDeclaration())
      continue;
    StringRef suffix = function.getName();
    if (!suffix.consume_front(symbol) ||
        !llvm::is_contained<StringRef>({"", kOutputShapesSuffix,
                                        kWorkspaceSizeSuffix,
                                        kWithWorkspaceSuffix},
                                       suffix))
      function.setLinkage(llvm::GlobalValue::InternalLinkage);
    // Without this, Arm objects refer to the C++ unwinder.
    function.setDoesNotThrow();
  }
}

FailureOr<LoweredKernel> pool::lowerKernel(func::FuncOp function,
                                           StringRef symbol,
                                           LoweringOptions options) {
  Location nowhere = UnknownLoc::get(function.getContext());
  auto machine = createTargetMachine(options);
  if (!machine)
    return report(nowhere, machine.takeError());
  LoweredKernel kernel{std::move(*machine),
                       std::make_unique<llvm::LLVMContext>(), nullptr};
  const llvm::Triple &triple = kernel.machine->getTargetTriple();
  options.target = triple.str();
  options.cpu = kernel.machine->getTargetCPU();
  options.features = kernel.machine->getTargetFeatureString();
  if (failed(checkOptions(options, triple, nowhere)))
    return failure();

  FailureOr<Entry> entry = extractFunction(function);
  if (failed(entry) || failed(checkComputable(entry->function)))
    return failure();
  PassManager passes(function.getContext());
  buildKernelPipeline(passes, options,
                      {symbol.str(), hasF16Conversions(*kernel.machine)});
  // The translation lays out the OpenMP runtime's structures by these.
  Builder builder(function);
  (*entry->module)
      ->setDiscardableAttrs(
          {builder.getNamedAttr("llvm.target_triple",
                                builder.getStringAttr(triple.str())),
           builder.getNamedAttr(
               "llvm.data_layout",
               builder.getStringAttr(kernel.machine->createDataLayout()
                                         .getStringRepresentation()))});
  if (failed(passes.run(*entry->module)))
    return failure();
  kernel.module =
      translateModuleToLLVMIR(*entry->module, *kernel.context, symbol);
  if (!kernel.module)
    return failure();
  hideHelpers(*kernel.module, symbol);
  return kernel;
}

/// Appends LLVM's errors to a string. By default LLVM would print and exit.
static void collectError(const llvm::DiagnosticInfo *diagnostic, void *errors) {
  if (diagnostic->getSeverity() != llvm::DS_Error)
    return;
  llvm::raw_string_ostream os(*static_cast<std::string *>(errors));
  llvm::DiagnosticPrinterRawOStream printer(os);
  diagnostic->print(printer);
}

/// Returns the lane that `mask` selects, if it is a constant that selects one.
static std::optional<unsigned> getOnlyLane(llvm::Value *mask) {
  auto *constant = dyn_cast<llvm::Constant>(mask);
  auto *type = dyn_cast<llvm::FixedVectorType>(mask->getType());
  if (!constant || !type)
    return std::nullopt;
  SmallVector<unsigned> lanes;
  for (unsigned lane : llvm::seq(type->getNumElements()))
    if (isa_and_present<llvm::ConstantInt>(
            constant->getAggregateElement(lane)) &&
        constant->getAggregateElement(lane)->isOneValue())
      lanes.push_back(lane);
  return lanes.size() == 1 ? std::optional(lanes.front()) : std::nullopt;
}

/// With AVX-512, LLVM 22 compiles a masked store of one lane of a truncated
/// vector to a store of the untruncated element, which overruns the buffer.
static void unmaskOneLaneStores(llvm::Function &function) {
  for (llvm::Instruction &instruction :
       llvm::make_early_inc_range(llvm::instructions(function))) {
    auto *store = dyn_cast<llvm::IntrinsicInst>(&instruction);
    if (!store || store->getIntrinsicID() != llvm::Intrinsic::masked_store)
      continue;
    std::optional<unsigned> lane = getOnlyLane(store->getArgOperand(2));
    if (!lane)
      continue;
    llvm::IRBuilder<> builder(store);
    llvm::Value *element =
        builder.CreateExtractElement(store->getArgOperand(0), *lane);
    llvm::Value *address = builder.CreateConstGEP1_32(
        element->getType(), store->getArgOperand(1), *lane);
    builder.CreateAlignedStore(element, address, llvm::Align(1));
    store->eraseFromParent();
  }
}

FailureOr<std::string> pool::emitObject(LoweredKernel &kernel, Location loc) {
  std::string errors;
  kernel.context->setDiagnosticHandlerCallBack(collectError, &errors);
  auto optimizeIR = makeOptimizingTransformer(/*optLevel=*/3, /*sizeLevel=*/0,
                                              kernel.machine.get());
  if (llvm::Error error = optimizeIR(kernel.module.get()))
    return report(loc, std::move(error));
  if (kernel.machine->getTargetTriple().isX86())
    llvm::for_each(*kernel.module, unmaskOneLaneStores);
  if (llvm::Function *malloc = kernel.module->getFunction("malloc");
      malloc && !malloc->use_empty() &&
      isBareMetal(kernel.machine->getTargetTriple()))
    return emitError(loc, "the function allocates in a loop or by a size that "
                          "it computes, and the target has no heap");

  SmallString<0> object;
  llvm::raw_svector_ostream os(object);
  llvm::legacy::PassManager passes;
  if (kernel.machine->addPassesToEmitFile(passes, os, nullptr,
                                          llvm::CodeGenFileType::ObjectFile))
    return emitError(loc, "LLVM cannot write object files for this target");
  passes.run(*kernel.module);
  if (!errors.empty())
    return emitError(loc, errors);
  return std::string(object);
}
