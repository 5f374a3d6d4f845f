//===- pool-opt.cpp - mlir-opt with the pool dialect ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../../lib/Support/Output.h"
#include "../Common/Tool.h"
#include "PoolDialect/Pipelines/Registration.h"
#include "PoolDialect/Target/Format.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/WithColor.h"

using namespace mlir;
using namespace mlir::pool;

static void printError(const Twine &message) {
  llvm::WithColor::error(llvm::errs(), "pool-opt") << message << '\n';
}

static llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
readInput(StringRef path) {
  auto file = llvm::MemoryBuffer::getFileOrSTDIN(path);
  if (!file)
    return llvm::errorCodeToError(file.getError());
  std::optional<FileFormat> format = detectFileFormat(**file);
  if (format && format != FileFormat::MLIR)
    return llvm::createStringError("this is " + describeFileFormat(*format) +
                                   ", not MLIR; pool-translate imports models");
  if (llvm::Error error = prepareMLIR(*file))
    return error;
  return std::move(*file);
}

int main(int argc, char **argv) {
  registerAllPasses();
  registerPoolPasses();

  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registerPoolDialect(registry);
  setVersionPrinter();
  auto [inputPath, outputPath] = registerAndParseCLIOptions(
      argc, argv, "Pool optimizer driver\n", registry);
  auto config = MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return asMainReturnCode(
        MlirOptMain(argc, argv, inputPath, outputPath, registry));

  // Left to handle the files, MLIR would delete the output after an error.
  llvm::InitLLVM init(argc, argv);
  auto input = readInput(inputPath);
  if (!input) {
    printError("cannot read '" + inputPath +
               "': " + toString(input.takeError()));
    return EXIT_FAILURE;
  }
  OutputFile output{outputPath, [&](raw_ostream &os) {
                      return MlirOptMain(os, std::move(*input), registry,
                                         config);
                    }};
  // IR may be rewritten in place.
  return asMainReturnCode(writeOutputs(output, /*source=*/"", printError));
}
