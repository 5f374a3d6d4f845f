//===- Files.cpp - Entries and output files -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Driver.h"

#include "../Execution/CodeGen.h"
#include "../Execution/Entries.h"
#include "PoolDialect/Execution/Compiler.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace mlir::pool;

static FailureOr<Shape> parseShape(StringRef text, MLIRContext *context) {
  Shape shape;
  std::string sizes = text.lower();
  if (sizes == "scalar")
    return shape;
  llvm::replace(sizes, ',', 'x');
  for (StringRef size : llvm::split(sizes, 'x'))
    if (size.trim().getAsInteger(10, shape.emplace_back()) || shape.back() < 0)
      return emitError(UnknownLoc::get(context))
             << "'" << text << "' is not a shape such as 1x3x224x224";
  return shape;
}

static FailureOr<SmallVector<Shape>> parseShapes(const Job &job,
                                                 MLIRContext *context) {
  SmallVector<Shape> shapes;
  for (StringRef text : job.shapes) {
    FailureOr<Shape> shape = parseShape(text, context);
    if (failed(shape))
      return failure();
    shapes.push_back(*shape);
  }
  return shapes;
}

OwningOpRef<ModuleOp> pool::loadFile(const Job &job, MLIRContext *context) {
  if (!job.entry.empty() && job.entry != "main")
    return loadFile(job.file, context);
  FailureOr<SmallVector<Shape>> shapes = parseShapes(job, context);
  return failed(shapes) ? nullptr : loadFile(job.file, context, *shapes);
}

FailureOr<Entry> pool::extractEntry(ModuleOp module, const Job &job) {
  FailureOr<SmallVector<Shape>> shapes = parseShapes(job, module.getContext());
  if (failed(shapes))
    return failure();
  return extractEntry(module, job.entry, *shapes);
}

/// Each file takes its name only once all later ones have.
static llvm::Error writeNested(ArrayRef<OutputFile> files) {
  if (files.empty())
    return llvm::Error::success();
  StringRef path = files.front().path;
  if (llvm::sys::fs::is_directory(path))
    return llvm::createFileError(
        path, std::make_error_code(std::errc::is_a_directory));
  return llvm::writeToOutput(path, [&](raw_ostream &os) {
    files.front().write(os);
    // After an error the file is closed, and must have nothing left to write.
    os.flush();
    return writeNested(files.drop_front());
  });
}

LogicalResult pool::writeFiles(ArrayRef<OutputFile> files,
                               MLIRContext *context) {
  if (llvm::Error error = writeNested(files))
    return emitError(UnknownLoc::get(context))
           << "cannot write " << llvm::toString(std::move(error));
  return success();
}

/// Returns whether `path` ends in .so, or in .so and a version.
static bool isSharedLibrary(StringRef path) {
  return llvm::Regex("\\.so(\\.[0-9]+)*$", llvm::Regex::IgnoreCase).match(path);
}

static StringRef getSymbol(const CompileJob &job, func::FuncOp function) {
  if (!job.symbol.empty())
    return job.symbol;
  return function.getName() == "main" ? "pool_main" : function.getName();
}

LogicalResult pool::compileFile(const CompileJob &job, MLIRContext *context) {
  OwningOpRef<ModuleOp> module = loadFile(job, context);
  if (!module)
    return failure();
  FailureOr<Entry> entry = extractEntry(*module, job);
  if (failed(entry) || failed(checkComputable(entry->function)) ||
      (job.optimize && failed(optimize(*entry->module))))
    return failure();
  FailureOr<CompiledKernel> kernel = compileKernel(
      entry->function, getSymbol(job, entry->function), job.lowering);
  if (failed(kernel))
    return failure();

  llvm::Expected<std::string> code =
      isSharedLibrary(job.output) ? linkSharedLibrary(*kernel, job.lowering)
                                  : kernel->object;
  if (!code)
    return report(UnknownLoc::get(context), code.takeError());
  SmallVector<OutputFile> files = {
      {job.output, [&](raw_ostream &os) { os << *code; }}};
  if (!job.header.empty())
    files.push_back(
        {job.header, [&](raw_ostream &os) { os << kernel->header; }});
  return writeFiles(files, context);
}
