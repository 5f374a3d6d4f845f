//===- Pipelines.cpp - From pool ops to the LLVM dialect ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PoolDialect/Pipelines/Pipelines.h"

#include "../Transforms/Expand/Expansion.h"
#include "KernelABI.h"
#include "PoolDialect/Conversion/Passes.h"
#include "PoolDialect/Transforms/Passes.h"
#include "Steps.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/BufferizationToMemRef/BufferizationToMemRef.h"
#include "mlir/Conversion/MathToFuncs/MathToFuncs.h"
#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/SCFToOpenMP/SCFToOpenMP.h"
#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Conversion/TosaToLinalg/TosaToLinalg.h"
#include "mlir/Conversion/TosaToSCF/TosaToSCF.h"
#include "mlir/Conversion/TosaToTensor/TosaToTensor.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Bufferization/Pipelines/Passes.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/TargetParser/Host.h"

using namespace mlir;
using namespace mlir::pool;

constexpr int64_t kBareMetalMaxStack = 2048;

llvm::Triple pool::getTriple(const LoweringOptions &options) {
  return llvm::Triple(options.target.empty()
                          ? llvm::sys::getProcessTriple()
                          : llvm::Triple::normalize(options.target));
}

static bool isTosa(Operation *op) {
  return isa_and_present<tosa::TosaDialect>(op->getDialect());
}

static void addTosaToLinalg(OpPassManager &passes) {
  tosa::addTosaToSCFPasses(passes);
  passes.addNestedPass<func::FuncOp>(tosa::createTosaToLinalgNamed());
  passes.addNestedPass<func::FuncOp>(tosa::createTosaToLinalg());
  TosaToArithPassOptions toArith;
  toArith.includeApplyRescale = true;
  passes.addPass(createTosaToArithPass(toArith));
  passes.addPass(createTosaToTensorPass());
  passes.addPass(createCanonicalizerPass());
}

/// The expansion leaves the types of functions without a pool, such as those
/// whose only pool was optimized away.
static LogicalResult convertAllStorageTypes(ModuleOp module) {
  convertToStorageTypes(
      module, llvm::to_vector_of<Operation *>(module.getOps<func::FuncOp>()));
  return success();
}

/// Takes tensors to buffers. Pools stay `pool.reduce_window` if they are tuned.
static void addBufferization(OpPassManager &passes, Engine engine) {
  bool isTuned = engine == Engine::Tuned;
  passes.addPass(createStep("SkipEmptyResults", skipEmptyResults));
  passes.addPass(isTuned ? createPoolExpandPass()
                         : createConvertPoolToLinalgPass());
  passes.addPass(createStep("ConvertStorageTypes", convertAllStorageTypes));
  passes.addPass(createGuardedSteps("LowerTosa", isTosa, addTosaToLinalg));
  passes.addPass(createConvertElementwiseToLinalgPass());
  if (isTuned)
    passes.addPass(createLinalgElementwiseOpFusionPass());
  passes.addPass(createStep("PrepareBoundaries", prepareBoundaries));

  bufferization::OneShotBufferizePassOptions options;
  options.bufferizeFunctionBoundaries = true;
  options.allowReturnAllocsFromLoops = true;
  options.functionBoundaryTypeConversion =
      bufferization::LayoutMapOption::IdentityLayoutMap;
  passes.addPass(bufferization::createOneShotBufferizePass(options));
}

static void addKernels(OpPassManager &passes, const LoweringOptions &options) {
  passes.addPass(createCanonicalizerPass());
  if (options.engine != Engine::Tuned)
    return;
  ConvertPoolToAffinePassOptions kernels;
  kernels.target = options.target;
  kernels.cpu = options.cpu;
  kernels.features = options.features;
  kernels.threads = options.threads;
  kernels.schedule = options.schedule;
  kernels.maxStack = options.maxStack.value_or(
      isBareMetal(getTriple(options)) ? kBareMetalMaxStack : kernels.maxStack);
  passes.addPass(createConvertPoolToAffinePass(kernels));
}

static void addDeallocation(OpPassManager &passes) {
  passes.addPass(createStep("MarkExplicitFrees", markExplicitFrees));
  passes.addPass(createGuardedSteps(
      "Deallocate", needsDeallocation, [](OpPassManager &pm) {
        bufferization::buildBufferDeallocationPipeline(pm, {});
        pm.addPass(createConvertBufferizationToMemRefPass());
      }));
}

/// Takes structured ops on buffers to branches.
static void addLoops(OpPassManager &passes, const LoweringOptions &options) {
  passes.addPass(createStep("ExpandStridedCopies", expandStridedCopies));
  passes.addPass(createConvertLinalgToLoopsPass());
  passes.addPass(createStep("LowerDynamicExpansions", lowerDynamicExpansions));
  passes.addPass(memref::createExpandStridedMetadataPass());
  passes.addPass(createLowerAffinePass());
  if (options.threads > 1) {
    ConvertSCFToOpenMPPassOptions openMP;
    openMP.numThreads = options.threads;
    passes.addPass(createConvertSCFToOpenMPPass(openMP));
    passes.addPass(createStep("InlineAllocaScopes", inlineAllocaScopes));
  }
  passes.addPass(createSCFToControlFlowPass());
}

static bool usesHalfFloats(Operation *op) {
  return llvm::any_of(op->getResultTypes(), [](Type type) {
    return isa<BFloat16Type, Float16Type>(getElementTypeOrSelf(type));
  });
}

static void addHalfFloats(OpPassManager &passes, bool hasF16Conversions) {
  arith::ArithEmulateUnsupportedFloatsOptions emulation;
  emulation.sourceTypeStrs = {"bf16"};
  if (!hasF16Conversions)
    emulation.sourceTypeStrs.push_back("f16");
  passes.addPass(math::createMathExtendToSupportedTypes());
  passes.addPass(arith::createArithEmulateUnsupportedFloats(emulation));
  passes.addPass(createStep("ExpandHalfConversions", [=](ModuleOp module) {
    return expandHalfConversions(module, !hasF16Conversions);
  }));
}

static void addRareMath(OpPassManager &passes) {
  passes.addPass(createConvertMathToFuncs());
  passes.addPass(createConvertMathToLibmPass());
}

static bool isMath(Operation *op) {
  return isa_and_present<math::MathDialect>(op->getDialect());
}

static void addLLVMDialect(OpPassManager &passes,
                           const LoweringOptions &options,
                           bool hasF16Conversions) {
  passes.addPass(
      createGuardedSteps("HalfFloats", usesHalfFloats, [&](OpPassManager &pm) {
        addHalfFloats(pm, hasF16Conversions);
      }));
  unsigned indexBits = getTriple(options).isArch32Bit() ? 32 : 64;
  auto convert = [=](ModuleOp module) {
    return convertToLLVMDialect(module, indexBits);
  };
  passes.addPass(createStep("ConvertToLLVM", convert));
  // What LLVM has no intrinsic for is left over.
  passes.addPass(createGuardedSteps("RareMath", isMath, [&](OpPassManager &pm) {
    addRareMath(pm);
    pm.addPass(createStep("ConvertToLLVM", convert));
  }));
  passes.addPass(createReconcileUnrealizedCastsPass());
  passes.addPass(createStep("AnnotateKernels", annotateKernels));
}

void pool::buildPoolToLLVMPipeline(OpPassManager &passes,
                                   const LoweringOptions &options) {
  addBufferization(passes, options.engine);
  addKernels(passes, options);
  passes.addPass(createStep("MoveResultsToArguments", [](ModuleOp module) {
    for (auto function : module.getOps<func::FuncOp>())
      if (function.isPublic())
        moveResultsToArguments(function);
    return success();
  }));
  addDeallocation(passes);
  addLoops(passes, options);
  addLLVMDialect(passes, options, /*hasF16Conversions=*/true);
}

void pool::buildKernelPipeline(OpPassManager &passes,
                               const LoweringOptions &options,
                               const KernelInterface &kernel) {
  addBufferization(passes, options.engine);
  passes.addPass(createStep("InsertSizeChecks", insertSizeChecks));
  addKernels(passes, options);
  passes.addPass(createStep(
      "CreateKernelFunctions",
      [symbol = kernel.symbol, triple = getTriple(options)](ModuleOp module) {
        return createKernelFunctions(module, symbol, triple);
      }));
  addDeallocation(passes);
  passes.addPass(createStep("CheckAllocations", checkAllocations));
  addLoops(passes, options);
  passes.addPass(createStep("ReturnFailedAssertions", returnFailedAssertions));
  addLLVMDialect(passes, options, kernel.hasF16Conversions);
}

namespace {
struct PipelineOptions : PassPipelineOptions<PipelineOptions> {
  Option<Engine> engine{
      *this, "engine", llvm::cl::desc("What lowers the pools"),
      llvm::cl::init(Engine::Tuned),
      llvm::cl::values(
          clEnumValN(Engine::Tuned, "tuned", "Vector kernels"),
          clEnumValN(Engine::Linalg, "linalg", "Upstream's linalg loops"))};
  Option<std::string> target{
      *this, "target", llvm::cl::desc("The target triple (default: the host)")};
  Option<std::string> cpu{
      *this, "cpu",
      llvm::cl::desc(
          "The CPU (default: the host's, or the target's baseline)")};
  Option<std::string> features{
      *this, "features", llvm::cl::desc("Features that differ from the CPU's")};
  Option<unsigned> threads{
      *this, "threads", llvm::cl::init(1),
      llvm::cl::desc("The OpenMP threads that a large pool is split among")};
  Option<int64_t> maxStack{
      *this, "max-stack",
      llvm::cl::desc(
          "The bytes of scratch that a kernel may put on the stack")};
  Option<std::string> schedule{
      *this, "schedule",
      llvm::cl::desc("Use this schedule wherever it applies")};
};
} // namespace

void pool::registerPoolToLLVMPipeline() {
  PassPipelineRegistration<PipelineOptions>(
      "pool-to-llvm", "Lower pool ops, and upstream ops, to the LLVM dialect",
      [](OpPassManager &passes, const PipelineOptions &flags) {
        LoweringOptions options{flags.engine,   flags.target,  flags.cpu,
                                flags.features, flags.threads, std::nullopt,
                                flags.schedule};
        if (flags.maxStack.hasValue())
          options.maxStack = flags.maxStack;
        buildPoolToLLVMPipeline(passes, options);
      });
}
