//===- pool-translate.cpp - Imports and exports models --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../../lib/Support/Output.h"
#include "../Common/Tool.h"
#include "PoolDialect/Pipelines/Registration.h"
#include "PoolDialect/Target/CoreML.h"
#include "PoolDialect/Target/Format.h"
#include "PoolDialect/Target/ONNX.h"
#include "PoolDialect/Target/TFLite.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/InitAllDialects.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/WithColor.h"

using namespace mlir;
using namespace mlir::pool;
namespace cl = llvm::cl;

namespace {
/// An import has a `read` and writes MLIR; an export is the other way round.
struct Translation {
  StringRef flag;
  StringRef help;
  FileFormat input;
  OwningOpRef<ModuleOp> (*read)(llvm::MemoryBufferRef, MLIRContext *);
  LogicalResult (*write)(ModuleOp, raw_ostream &);
};
} // namespace

static const std::initializer_list<Translation> kTranslations = {
    {"import-tflite", "Read a .tflite model", FileFormat::TFLite, importTFLite,
     nullptr},
    {"import-circle", "Read a .circle model", FileFormat::Circle, importCircle,
     nullptr},
    {"export-tflite", "Write a .tflite model", FileFormat::MLIR, nullptr,
     exportTFLite},
    {"export-circle", "Write a .circle model", FileFormat::MLIR, nullptr,
     exportCircle},
    {"import-onnx", "Import an ONNX model", FileFormat::ONNX, importONNX,
     nullptr},
    {"export-coreml", "Export a function as a Core ML model", FileFormat::MLIR,
     nullptr, exportCoreML},
};

static cl::OptionCategory category("pool-translate options");
static cl::opt<std::string> inputPath(cl::Positional, cl::init("-"),
                                      cl::desc("<input file>"),
                                      cl::cat(category));
static cl::opt<std::string> outputPath("o", cl::init("-"),
                                       cl::desc("Output file"),
                                       cl::value_desc("file"),
                                       cl::cat(category));
static cl::opt<bool> emitBytecode("emit-bytecode",
                                  cl::desc("Import to MLIR bytecode, not text"),
                                  cl::cat(category));

static LogicalResult fail(const Twine &message) {
  llvm::WithColor::error(llvm::errs(), "pool-translate") << message << '\n';
  return failure();
}

/// Fails if `file` is not what `translation` reads, and names the right flag.
static LogicalResult checkFormat(llvm::MemoryBufferRef file,
                                 const Translation &translation) {
  std::optional<FileFormat> format = detectFileFormat(file);
  if (!format || format == translation.input)
    return success();
  std::string advice;
  for (const Translation &other : kTranslations)
    if (other.input == format)
      advice += (advice.empty() ? "; use --" : " or --") + other.flag.str();
  if (!translation.read && !advice.empty())
    advice += " first";
  return fail(file.getBufferIdentifier() + ": --" + translation.flag +
              " reads " + describeFileFormat(translation.input) +
              ", but this looks like " + describeFileFormat(*format) + advice);
}

static LogicalResult writeIR(ModuleOp module, raw_ostream &os) {
  if (emitBytecode)
    return writeBytecodeToFile(module, os);
  // Locations hold the tensor names that later diagnostics point at.
  OpPrintingFlags flags;
  flags.enableDebugInfo().assumeVerified();
  module.print(os, flags);
  return success();
}

static LogicalResult translate(const Translation &translation) {
  if (emitBytecode && translation.write)
    return fail("--emit-bytecode goes with an import, not with --" +
                translation.flag);
  auto file = llvm::MemoryBuffer::getFileOrSTDIN(inputPath);
  if (!file)
    return fail("cannot read '" + inputPath +
                "': " + file.getError().message());
  llvm::MemoryBufferRef input = **file;
  if (failed(checkFormat(input, translation)))
    return failure();

  DialectRegistry registry;
  registerAllDialects(registry);
  registerPoolDialect(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  llvm::SourceMgr sources;
  SourceMgrDiagnosticHandler handler(sources, &context);
  OwningOpRef<ModuleOp> module = translation.read
                                     ? translation.read(input, &context)
                                     : parseMLIR(std::move(*file), &context);
  if (!module)
    return failure();

  auto write = translation.write ? translation.write : writeIR;
  OutputFile output{outputPath,
                    [&](raw_ostream &os) { return write(*module, os); }};
  return writeOutputs(output, inputPath,
                      [](const Twine &message) { (void)fail(message); });
}

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  cl::opt<const Translation *> translation(cl::desc("Translations:"),
                                           cl::cat(category));
  for (const Translation &choice : kTranslations)
    translation.getParser().addLiteralOption(choice.flag, &choice, choice.help);
  registerAsmPrinterCLOptions();
  cl::HideUnrelatedOptions(category);
  setVersionPrinter();
  cl::ParseCommandLineOptions(argc, argv, "Imports and exports models\n");
  if (!translation) {
    std::string flags;
    for (const Translation &choice : kTranslations)
      flags += " --" + choice.flag.str();
    return failed(fail("give one of" + flags));
  }
  return failed(translate(*translation));
}
