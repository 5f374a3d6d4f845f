//===- RawTable.cpp - Tables carried without their schema -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// A flatbuffer does not say which fields are references. The few tables that
// have any are listed here; all others are copied byte for byte.

#include "RawTable.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/MathExtras.h"

#include <cstring>
#include <string>

using namespace mlir;
using namespace mlir::pool::tflite;
using namespace llvm::support::endian;

// A layout has a character per field: '.' for a scalar of up to 4 bytes, 'L'
// for one of 8, 's' for a string, and for a vector its element's size.

static std::optional<StringRef> getOptionsLayout(uint8_t tag) {
  switch (tag) {
  case 3:
    return ".44"; // CONCAT_EMBEDDINGS
  case 8:
    return ".....1"; // FULLY_CONNECTED
  case 17:           // RESHAPE
  case 30:           // SQUEEZE
  case 115:          // BUCKETIZE
    return "4";
  case 111:
    return "ss"; // VAR_HANDLE
  case 114:
    return "LL"; // RANDOM_*
  }
  // The number of fields for each tag, from 1 on.
  StringRef counts = "773163261221454113111020001211360010200100000000510000101"
                     "420100200006460021010110000002000022100000032100830002002"
                     "110000000000";
  if (tag > counts.size())
    return std::nullopt;
  return StringRef("........").take_front(counts[tag - 1] - '0');
}

static std::optional<StringRef> getLayout(Union which, uint8_t tag) {
  static constexpr StringRef options2[] = {
      "L",      "8",   "888",     "88881LL8LL8LL8LL4",
      "s.s.41", "8.",  ".888L..", "..",
      "8",      "888", "L",       "88884",
      "88888.", "L..", "..",      "888L8.",
      "8",      "",    ".",       ".",
      "s.1..",  "",    "4"};
  static constexpr StringRef details[] = {"1", "...4", "...4"};
  auto lookUp = [&](ArrayRef<StringRef> layouts) {
    return tag <= layouts.size() ? std::optional(layouts[tag - 1])
                                 : std::nullopt;
  };
  switch (which) {
  case Union::Options:
    return getOptionsLayout(tag);
  case Union::Options2:
    return lookUp(options2);
  case Union::Details:
    return lookUp(details);
  case Union::CircleDetails:
    return lookUp(details[0]);
  }
  llvm_unreachable("unknown union");
}

static StringRef getVTable(const void *table) {
  const char *vtable =
      static_cast<const char *>(table) - static_cast<int32_t>(read32le(table));
  return {vtable, read16le(vtable)};
}

/// Returns where field `id` lies in its table, or 0 if it is absent.
static size_t getFieldOffset(StringRef vtable, unsigned id) {
  size_t entry = 4 + 2 * id;
  return entry < vtable.size() ? read16le(vtable.data() + entry) : 0;
}

unsigned pool::tflite::countFields(const void *table) {
  StringRef vtable = getVTable(table);
  unsigned count = vtable.size() / 2;
  while (count > 0 && !getFieldOffset(vtable, count - 1))
    --count;
  return count;
}

namespace {
class TableCopier {
public:
  TableCopier(StringRef file, const void *table, StringRef layout)
      : file(file), start(static_cast<const char *>(table) - file.data()),
        vtable(getVTable(table)), numFields(countFields(table)),
        layout(layout) {}

  bool isInFile() const {
    return llvm::all_of(llvm::seq(numFields), [&](unsigned id) {
      size_t offset = getFieldOffset(vtable, id);
      return !offset || (offset >= 4 && start + offset < file.size());
    });
  }

  /// Returns whether a field past the known ones could be a reference.
  bool mayHaveUnknownReference() const {
    for (unsigned id = layout.size(); id < numFields; ++id) {
      size_t offset = getFieldOffset(vtable, id);
      if (offset && getTarget(offset))
        return true;
    }
    return false;
  }

  /// Lays out the vtable, the table, and then what it refers to.
  std::optional<RawTable> copy(uint8_t tag, llvm::StringSaver &saver) {
    // Eight-byte fields need the table where it was, modulo 8.
    bool isWide = layout.contains('L') || numFields > layout.size();
    size_t width = isWide ? 8 : 4;
    size_t size = getInlineSize(width);
    bytes = vtable.str();
    bytes.resize(
        llvm::alignTo(std::max<size_t>(bytes.size(), 4), width, start % width));
    size_t root = bytes.size();
    bytes += file.substr(start, size);
    write32le(&bytes[root], root);
    for (auto [id, kind] : llvm::enumerate(layout)) {
      size_t offset = getFieldOffset(vtable, id);
      if (offset && kind != '.' && kind != 'L' &&
          !copyTarget(offset, root + offset, kind))
        return std::nullopt;
    }
    return RawTable{tag, static_cast<uint32_t>(root),
                    saveAligned(bytes, saver)};
  }

private:
  /// The size in the vtable cannot be trusted, as some builders share a vtable
  /// between tables that differ in it. A field is at most as wide as it is
  /// aligned.
  size_t getInlineSize(size_t maxWidth) const {
    size_t size = 4;
    for (unsigned id = 0; id < numFields; ++id)
      if (size_t offset = getFieldOffset(vtable, id))
        size = std::max<size_t>(
            size, offset + llvm::MinAlign(start + offset, maxWidth));
    return size;
  }

  /// Returns where the field at `offset` points, if it can be a reference.
  std::optional<size_t> getTarget(size_t offset) const {
    size_t field = start + offset;
    if (field % 4 != 0 || field + 4 > file.size())
      return std::nullopt;
    size_t target = field + read32le(file.data() + field);
    if (target % 4 != 0 || target < start + getInlineSize(1) ||
        target + 4 > file.size())
      return std::nullopt;
    return target;
  }

  bool copyTarget(size_t offset, size_t field, char kind) {
    std::optional<size_t> target = getTarget(offset);
    if (!target)
      return false;
    size_t length = read32le(file.data() + *target);
    size_t size = 4 + (kind == 's' ? length + 1 : length * (kind - '0'));
    if (*target + size > file.size())
      return false;
    // The elements follow the length. Bytes may hold anything.
    size_t alignment = kind == '1' ? 16 : kind == '8' ? 8 : 4;
    bytes.resize(llvm::alignTo(bytes.size() + 4, alignment) - 4);
    write32le(&bytes[field], bytes.size() - field);
    bytes += file.substr(*target, size);
    return true;
  }

  StringRef file;
  size_t start;
  StringRef vtable;
  unsigned numFields;
  StringRef layout;
  std::string bytes;
};
} // namespace

std::optional<RawTable> pool::tflite::copyTable(StringRef file,
                                                const void *table, Union which,
                                                uint8_t tag,
                                                llvm::StringSaver &saver) {
  // No table of either format comes near this.
  constexpr size_t kMaxVTableSize = 256;
  if (getVTable(table).size() > kMaxVTableSize)
    return std::nullopt;
  TableCopier copier(file, table, getLayout(which, tag).value_or(""));
  if (!copier.isInFile())
    return std::nullopt;
  if (!copier.mayHaveUnknownReference())
    return copier.copy(tag, saver);
  uint32_t root = static_cast<const char *>(table) - file.data();
  return RawTable{tag, root, file};
}

RawTable pool::tflite::finishTable(flatbuffers::FlatBufferBuilder &builder,
                                   flatbuffers::uoffset_t table, uint8_t tag,
                                   llvm::StringSaver &saver) {
  builder.Finish(flatbuffers::Offset<void>(table));
  StringRef bytes(reinterpret_cast<const char *>(builder.GetBufferPointer()),
                  builder.GetSize());
  return {tag, read32le(bytes.data()), saveAligned(bytes, saver)};
}

Bytes pool::tflite::saveAligned(StringRef bytes, llvm::StringSaver &saver) {
  auto *copy = static_cast<char *>(
      saver.getAllocator().Allocate(bytes.size(), alignof(uint64_t)));
  llvm::copy(bytes, copy);
  return StringRef(copy, bytes.size());
}
