//===- Zip.cpp - The archive that may follow a model ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Zip.h"

#include "llvm/Support/Endian.h"

using namespace mlir;
using namespace mlir::pool::tflite;
using namespace llvm::support::endian;

/// Returns the position of the record that ends the archive in `file`.
static std::optional<size_t> findEndRecord(StringRef file) {
  constexpr size_t kSize = 22, kMaxComment = UINT16_MAX;
  StringRef tail = file.take_back(kSize + kMaxComment);
  for (size_t at = tail.rfind("PK\5\6"); at != StringRef::npos;
       at = tail.take_front(at).rfind("PK\5\6"))
    if (at + kSize <= tail.size() &&
        at + kSize + read16le(tail.data() + at + 20) <= tail.size())
      return file.size() - tail.size() + at;
  return std::nullopt;
}

/// Returns the positions of the fields that hold offsets, the directory's own
/// being last, or none if `file` has no archive.
static SmallVector<size_t> findOffsetFields(StringRef file) {
  constexpr size_t kEntrySize = 46;
  std::optional<size_t> end = findEndRecord(file);
  if (!end || read32le(file.data() + *end + 12) > *end)
    return {};
  SmallVector<size_t> fields;
  for (size_t at = *end - read32le(file.data() + *end + 12); at != *end;) {
    const char *entry = file.data() + at;
    if (at + kEntrySize > *end || !file.substr(at).starts_with("PK\1\2"))
      return {};
    fields.push_back(at + 42);
    // A name, extra data and a comment follow.
    at += kEntrySize + read16le(entry + 28) + read16le(entry + 30) +
          read16le(entry + 32);
  }
  fields.push_back(*end + 16);
  return fields;
}

llvm::Expected<std::string> pool::tflite::extractZip(StringRef file) {
  std::optional<size_t> end = findEndRecord(file);
  if (end && file.take_front(*end).take_back(20).starts_with("PK\6\7"))
    return makeError("its appended archive is a Zip64 one");
  SmallVector<size_t> fields = findOffsetFields(file);
  if (fields.empty())
    return "";

  // Offsets count from the file's start or, after a plain `cat`, from the
  // archive's. Either way the lowest is where the archive starts.
  uint32_t lowest = UINT32_MAX;
  for (size_t field : fields)
    lowest = std::min(lowest, read32le(file.data() + field));
  size_t directory = *end - read32le(file.data() + *end + 12);
  size_t entriesSize = read32le(file.data() + fields.back()) - lowest;
  if (entriesSize > directory)
    return makeError("its appended archive is damaged");
  size_t start = directory - entriesSize;
  std::string zip = file.substr(start).str();
  for (size_t field : fields)
    write32le(&zip[field - start], read32le(file.data() + field) - lowest);
  return zip;
}

llvm::Expected<std::string> pool::tflite::relocateZip(StringRef zip,
                                                      uint64_t position) {
  std::string moved = zip.str();
  for (size_t field : findOffsetFields(zip)) {
    uint64_t offset = position + read32le(zip.data() + field);
    if (offset >= UINT32_MAX)
      return makeError("its appended archive would lie beyond 4 GiB");
    write32le(&moved[field], offset);
  }
  return moved;
}
