//===- Steps.cpp - Functions as passes ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Steps.h"

#include "mlir/Conversion/ConvertToLLVM/ToLLVMPass.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Pass/Pass.h"

using namespace mlir;

namespace {

class Step : public PassWrapper<Step, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Step)

  Step(StringRef name, std::function<LogicalResult(ModuleOp)> body)
      : name(name), body(std::move(body)) {}

  StringRef getName() const override { return name; }

  void getDependentDialects(DialectRegistry &registry) const override {
    registry
        .insert<cf::ControlFlowDialect, func::FuncDialect,
                linalg::LinalgDialect, LLVM::LLVMDialect, memref::MemRefDialect,
                scf::SCFDialect, vector::VectorDialect>();
    registerConvertToLLVMDependentDialectLoading(registry);
  }

  void runOnOperation() override {
    if (failed(body(getOperation())))
      signalPassFailure();
  }

private:
  StringRef name;
  std::function<LogicalResult(ModuleOp)> body;
};

class GuardedSteps : public PassWrapper<GuardedSteps, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(GuardedSteps)

  GuardedSteps(StringRef name, bool (*needsThem)(Operation *),
               function_ref<void(OpPassManager &)> build)
      : name(name), needsThem(needsThem), passes(ModuleOp::getOperationName()) {
    build(passes);
  }

  StringRef getName() const override { return name; }

  void getDependentDialects(DialectRegistry &registry) const override {
    passes.getDependentDialects(registry);
  }

  void runOnOperation() override {
    WalkResult search = getOperation().walk([&](Operation *op) {
      return needsThem(op) ? WalkResult::interrupt() : WalkResult::advance();
    });
    if (search.wasInterrupted() && failed(runPipeline(passes, getOperation())))
      signalPassFailure();
  }

private:
  StringRef name;
  bool (*needsThem)(Operation *);
  OpPassManager passes;
};

} // namespace

std::unique_ptr<Pass>
pool::createStep(StringRef name, std::function<LogicalResult(ModuleOp)> run) {
  return std::make_unique<Step>(name, std::move(run));
}

std::unique_ptr<Pass>
pool::createGuardedSteps(StringRef name, bool (*needsThem)(Operation *),
                         function_ref<void(OpPassManager &)> build) {
  return std::make_unique<GuardedSteps>(name, needsThem, build);
}
