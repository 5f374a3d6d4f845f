//===- host.cpp - A compiler that embeds the pool dialect -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Reads a module, gives its TOSA and linalg pools the tuned lowering and prints
// it. A real host would go on with its own pipeline.

#include "PoolDialect/Conversion/Passes.h"
#include "PoolDialect/Pipelines/Registration.h"
#include "mlir/InitAllDialects.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/SourceMgr.h"

int main(int argc, char **argv) {
  if (argc != 2) {
    llvm::errs() << "usage: host FILE.mlir\n";
    return 2;
  }

  mlir::DialectRegistry registry;
  mlir::registerAllDialects(registry);
  mlir::pool::registerPoolDialect(registry);
  mlir::MLIRContext context(registry);

  llvm::SourceMgr sources;
  mlir::SourceMgrDiagnosticHandler diagnostics(sources, &context);
  auto module =
      mlir::parseSourceFile<mlir::ModuleOp>(argv[1], sources, &context);
  if (!module)
    return 1;

  mlir::PassManager passes(&context);
  passes.addPass(mlir::pool::createConvertTosaToPoolPass());
  passes.addPass(mlir::pool::createConvertLinalgToPoolPass());
  passes.addPass(mlir::pool::createConvertPoolToAffinePass());
  if (mlir::failed(passes.run(*module)))
    return 1;
  module->print(llvm::outs());
  return 0;
}
