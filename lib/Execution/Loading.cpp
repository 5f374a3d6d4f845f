//===- Loading.cpp - From a file to a module ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PoolDialect/Execution/Loading.h"

#include "Entries.h"
#include "PoolDialect/Pipelines/Registration.h"
#include "PoolDialect/Target/Format.h"
#include "PoolDialect/Target/ONNX.h"
#include "PoolDialect/Target/TFLite.h"
#include "PoolDialect/Transforms/Passes.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/OpenMP/OpenMPToLLVMIRTranslation.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace mlir;
using namespace mlir::pool;

constexpr StringLiteral kExpectedFormats =
    "expected a .tflite, .circle or .onnx model, or MLIR text or bytecode";

void pool::registerExecutionDialects(DialectRegistry &registry) {
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
  registerOpenMPDialectTranslation(registry);
  registerPoolDialect(registry);
}

std::unique_ptr<MLIRContext> pool::createContext() {
  DialectRegistry registry;
  registerExecutionDialects(registry);
  auto context =
      std::make_unique<MLIRContext>(registry, MLIRContext::Threading::DISABLED);
  context->printOpOnDiagnostic(false);
  return context;
}

static OwningOpRef<ModuleOp>
readByFormat(std::unique_ptr<llvm::MemoryBuffer> buffer, MLIRContext *context,
             ArrayRef<Shape> inputShapes) {
  llvm::MemoryBufferRef file = *buffer;
  std::optional<FileFormat> format = detectFileFormat(file);
  if (!format) {
    emitError(UnknownLoc::get(context))
        << "unknown format; " << kExpectedFormats;
    return nullptr;
  }
  switch (*format) {
  case FileFormat::MLIR:
    return parseMLIR(std::move(buffer), context);
  case FileFormat::ONNX:
    return importONNX(file, context, inputShapes);
  case FileFormat::TFLite:
    return importTFLite(file, context, inputShapes);
  case FileFormat::Circle:
    return importCircle(file, context, inputShapes);
  default:
    emitError(UnknownLoc::get(context))
        << "this is " << describeFileFormat(*format) << "; "
        << kExpectedFormats;
    return nullptr;
  }
}

OwningOpRef<ModuleOp> pool::loadFile(StringRef path, MLIRContext *context,
                                     ArrayRef<Shape> inputShapes) {
  auto file = llvm::MemoryBuffer::getFileOrSTDIN(path);
  if (!file) {
    emitError(UnknownLoc::get(context))
        << "cannot read the file: " << file.getError().message();
    return nullptr;
  }
  OwningOpRef<ModuleOp> module =
      readByFormat(std::move(*file), context, inputShapes);
  if (!module)
    return nullptr;
  // Some front ends wrap their module in another.
  while (llvm::hasSingleElement(*module->getBody()) &&
         isa<ModuleOp>(module->getBody()->front())) {
    auto inner = cast<ModuleOp>(module->getBody()->front());
    inner->remove();
    module = inner;
  }
  return succeeded(raisePools(*module)) ? std::move(module) : nullptr;
}

LogicalResult pool::optimize(ModuleOp module) {
  PassManager passes(module.getContext());
  // Compiled code keeps the meaning on any data, and fuses what those rules
  // move.
  PoolOptimizePassOptions options;
  options.fastMath = false;
  passes.addPass(createPoolOptimizePass(options));
  return passes.run(module);
}

static StringRef getSeverityName(DiagnosticSeverity severity) {
  switch (severity) {
  case DiagnosticSeverity::Error:
    return "error";
  case DiagnosticSeverity::Warning:
    return "warning";
  case DiagnosticSeverity::Remark:
    return "remark";
  case DiagnosticSeverity::Note:
    return "note";
  }
  llvm_unreachable("unknown severity");
}

std::string pool::formatDiagnostic(const Diagnostic &diagnostic,
                                   StringRef path) {
  std::string text;
  llvm::raw_string_ostream os(text);
  LocationAttr loc = diagnostic.getLocation();
  auto line = loc.findInstanceOf<FileLineColLoc>();
  if (line && line.getLine() > 0)
    os << line.getFilename().getValue() << ':' << line.getLine() << ':'
       << line.getColumn();
  else
    os << path;
  os << ": " << getSeverityName(diagnostic.getSeverity()) << ": ";
  if (auto tensor = loc.findInstanceOf<NameLoc>())
    os << "at " << tensor.getName() << ": ";
  os << diagnostic << '\n';
  for (const Diagnostic &note : diagnostic.getNotes())
    os << formatDiagnostic(note, path);
  return text;
}
