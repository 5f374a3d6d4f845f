//===- Registration.cpp - Everything that a tool registers ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PoolDialect/Pipelines/Registration.h"

#include "PoolDialect/Conversion/Passes.h"
#include "PoolDialect/IR/PoolOps.h"
#include "PoolDialect/Reference/Folding.h"
#include "PoolDialect/Transforms/Passes.h"
#include "Steps.h"

using namespace mlir;

void pool::registerPoolDialect(DialectRegistry &registry) {
  registry.insert<PoolDialect>();
  registerBufferizationModels(registry);
  registerConstantFolding(registry);
}

void pool::registerPoolPasses() {
  registerConvertLinalgToPoolPass();
  registerConvertPoolToTosaPass();
  registerConvertTosaToPoolPass();
  registerConvertPoolToAffinePass();
  registerConvertPoolToLinalgPass();
  registerPoolExpandPass();
  registerPoolDecomposeL2Pass();
  registerPoolInferShapesPass();
  registerPoolOptimizePass();
  registerPoolOutlinePass();
  registerPoolToLLVMPipeline();
}
