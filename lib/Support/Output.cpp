//===- Output.cpp - Output files ------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Output.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

using namespace mlir;
using namespace mlir::pool;
namespace fs = llvm::sys::fs;

bool pool::isStandardOutput(StringRef path) {
  constexpr int kDescriptor = 1;
  fs::file_status named, standard;
  // What is sent to a device such as /dev/null does not mix.
  return path == "-" ||
         (!fs::status(path, named) && !fs::status(kDescriptor, standard) &&
          named.type() != fs::file_type::character_file &&
          fs::equivalent(named, standard));
}

static bool isReplaceable(StringRef path) {
  return !isStandardOutput(path) &&
         (!fs::exists(path) || fs::is_regular_file(path));
}

static std::string resolve(StringRef path) {
  SmallString<128> resolved;
  if (!fs::real_path(path, resolved))
    return resolved.str().str();
  return llvm::sys::path::remove_leading_dotslash(path).str();
}

/// Each file takes its name only once all later ones have.
static llvm::Error writeNested(ArrayRef<OutputFile> files, bool &isRefused) {
  if (files.empty())
    return llvm::Error::success();
  StringRef path = files.front().path;
  auto write = [&](raw_ostream &stream) -> llvm::Error {
    auto &os = static_cast<llvm::raw_fd_ostream &>(stream);
    isRefused = failed(files.front().write(os));
    // A stream that is closed with an error, such as a full disk, aborts.
    os.flush();
    std::error_code cause = os.error();
    os.clear_error();
    if (isRefused)
      return llvm::createStringError("refused");
    return cause ? llvm::createFileError(path, cause)
                 : writeNested(files.drop_front(), isRefused);
  };
  if (isReplaceable(path))
    return llvm::writeToOutput(resolve(path), write);
  std::error_code cause;
  llvm::raw_fd_ostream os(isStandardOutput(path) ? "-" : path, cause);
  return cause ? llvm::createFileError(path, cause) : write(os);
}

static llvm::Error checkDistinct(ArrayRef<OutputFile> files, StringRef source) {
  llvm::StringSet<> seen;
  for (const OutputFile &file : files) {
    bool isStandard = isStandardOutput(file.path);
    if (!isStandard && !isReplaceable(file.path))
      continue;
    if (!source.empty() && source != "-" &&
        resolve(file.path) == resolve(source))
      return llvm::createStringError("'" + file.path + "': it is the input");
    if (!seen.insert(isStandard ? "-" : resolve(file.path)).second)
      return llvm::createStringError("'" + file.path +
                                     "': it is named for two outputs");
  }
  return llvm::Error::success();
}

LogicalResult pool::writeOutputs(ArrayRef<OutputFile> files, StringRef source,
                                 function_ref<void(const Twine &)> onError) {
  bool isRefused = false;
  llvm::Error error = checkDistinct(files, source);
  if (!error)
    error = writeNested(files, isRefused);
  if (!error)
    return success();
  std::string message = llvm::toString(std::move(error));
  if (!isRefused)
    onError("cannot write " + message);
  return failure();
}
