//===- ToLLVM.cpp - The last steps to the LLVM dialect --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Steps.h"

#include "PoolDialect/Conversion/Passes.h"
#include "mlir/Conversion/ConvertToLLVM/ToLLVMInterface.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Dialect/Vector/Transforms/VectorRewritePatterns.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/DialectConversion.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

/// Rewrites the vector ops that have no counterpart in LLVM.
static void simplifyVectorOps(ModuleOp module) {
  RewritePatternSet patterns(module.getContext());
  vector::populateVectorBitCastLoweringPatterns(patterns);
  vector::populateVectorBroadcastLoweringPatterns(patterns);
  vector::populateVectorContractLoweringPatterns(
      patterns, vector::VectorContractLowering::Dot);
  vector::populateVectorGatherLoweringPatterns(patterns);
  vector::populateVectorInsertExtractStridedSliceTransforms(patterns);
  vector::populateVectorInterleaveLoweringPatterns(patterns);
  vector::populateVectorMaskMaterializationPatterns(
      patterns, /*force32BitVectorIndices=*/true);
  vector::populateVectorMaskOpLoweringPatterns(patterns);
  vector::populateVectorShapeCastLoweringPatterns(patterns);
  vector::populateVectorStepLoweringPatterns(patterns);
  vector::populateVectorTransferLoweringPatterns(patterns,
                                                 /*maxTransferRank=*/1);
  vector::populateVectorTransposeLoweringPatterns(
      patterns, vector::VectorTransposeLowering::EltWise);
  (void)applyPatternsGreedily(
      module, std::move(patterns),
      GreedyRewriteConfig().setRegionSimplificationLevel(
          GreedySimplifyRegionLevel::Disabled));
}

// Upstream's convert-vector-to-llvm and convert-to-llvm do the same, but always
// with a 64-bit index.
LogicalResult pool::convertToLLVMDialect(ModuleOp module, unsigned indexBits) {
  simplifyVectorOps(module);

  MLIRContext *context = module.getContext();
  LowerToLLVMOptions options(context);
  options.overrideIndexBitwidth(indexBits);
  LLVMTypeConverter converter(context, options);
  LLVMConversionTarget target(*context);
  RewritePatternSet patterns(context);
  for (Dialect *dialect : context->getLoadedDialects())
    if (auto *conversion = dyn_cast<ConvertToLLVMPatternInterface>(dialect))
      conversion->populateConvertToLLVMConversionPatterns(target, converter,
                                                          patterns);
  return applyPartialConversion(module, target, std::move(patterns));
}

/// Keeps LLVM from unrolling or vectorizing the loops of `kernel` once more.
static void freezeLoops(LLVM::LLVMFuncOp kernel) {
  MLIRContext *context = kernel.getContext();
  auto frozen = LLVM::LoopAnnotationAttr::get(
      context, /*disableNonforced=*/BoolAttr::get(context, true), {}, {}, {},
      {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {});
  DominanceInfo dominance(kernel);
  kernel.walk([&](LLVM::BrOp branch) {
    if (dominance.dominates(branch.getDest(), branch->getBlock()) &&
        !branch.getLoopAnnotation())
      branch.setLoopAnnotationAttr(frozen);
  });
}

LogicalResult pool::annotateKernels(ModuleOp module) {
  for (auto kernel : module.getOps<LLVM::LLVMFuncOp>()) {
    if (!kernel->removeAttr(kKernelAttrName))
      continue;
    kernel.setLinkage(LLVM::Linkage::Internal);
    // Inlined kernels would add up their scratch memory in one stack frame.
    kernel.setNoInline(true);
    for (auto [index, type] : llvm::enumerate(kernel.getArgumentTypes()))
      if (isa<LLVM::LLVMPointerType>(type))
        kernel.setArgAttr(index, LLVM::LLVMDialect::getNoAliasAttrName(),
                          UnitAttr::get(module.getContext()));
    freezeLoops(kernel);
  }
  return success();
}
