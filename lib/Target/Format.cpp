//===- Format.cpp - Tells file formats apart ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PoolDialect/Target/Format.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/Path.h"

using namespace mlir::pool;
using llvm::StringRef;

static std::optional<FileFormat> detectBySignature(StringRef bytes) {
  if (bytes.starts_with("ML\xefR"))
    return FileFormat::MLIR;
  if (bytes.starts_with("\x93NUMPY"))
    return FileFormat::NumPy;
  if (bytes.substr(4, 4) == "TFL3")
    return FileFormat::TFLite;
  if (bytes.substr(4, 4) == "CIR0")
    return FileFormat::Circle;
  return std::nullopt;
}

static std::optional<FileFormat> detectByExtension(StringRef path) {
  return llvm::StringSwitch<std::optional<FileFormat>>(
             llvm::sys::path::extension(path))
      .CasesLower({".mlir", ".mlirbc"}, FileFormat::MLIR)
      .CaseLower(".tflite", FileFormat::TFLite)
      .CaseLower(".circle", FileFormat::Circle)
      .CaseLower(".onnx", FileFormat::ONNX)
      .CaseLower(".mlmodel", FileFormat::CoreML)
      .CaseLower(".npy", FileFormat::NumPy)
      .Default(std::nullopt);
}

std::optional<FileFormat>
mlir::pool::detectFileFormat(llvm::MemoryBufferRef file) {
  StringRef bytes = file.getBuffer();
  if (std::optional<FileFormat> format = detectBySignature(bytes))
    return format;
  std::optional<FileFormat> named =
      detectByExtension(file.getBufferIdentifier());
  // Protobuf has no signature, but ONNX and Core ML both begin with the tag of
  // their version number, which is a backspace in text.
  if (bytes.starts_with("\x08"))
    return named == FileFormat::CoreML ? named : FileFormat::ONNX;
  if (named)
    return named;
  if (!bytes.take_front(1024).contains('\0'))
    return FileFormat::MLIR;
  return std::nullopt;
}

StringRef mlir::pool::describeFileFormat(FileFormat format) {
  switch (format) {
  case FileFormat::MLIR:
    return "MLIR text or bytecode";
  case FileFormat::TFLite:
    return "a TFLite model";
  case FileFormat::Circle:
    return "a Circle model";
  case FileFormat::ONNX:
    return "an ONNX model";
  case FileFormat::CoreML:
    return "a Core ML model";
  case FileFormat::NumPy:
    return "a NumPy array";
  }
  llvm_unreachable("unknown file format");
}
