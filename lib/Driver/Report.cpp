//===- Report.cpp - The table and the JSON of pool-run --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Report.h"

#include "../Execution/Entries.h"
#include "PoolDialect/IR/ElementTypes.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

#include <cmath>

using namespace mlir;
using namespace mlir::pool;
namespace json = llvm::json;
using Row = SmallVector<std::string>;

/// Returns "f32" or "ui8" as MLIR spells them, and "qi8" or "qu8" for codes.
static std::string formatElement(Type element) {
  if (auto quantized = dyn_cast<quant::QuantizedType>(element))
    return llvm::formatv("q{0}{1}", hasUnsignedStorage(element) ? "u" : "i",
                         quantized.getStorageTypeIntegralWidth());
  std::string text;
  llvm::raw_string_ostream(text) << element;
  return text;
}

std::string pool::formatText(StringRef text) {
  std::string result = json::isUTF8(text) ? text.str() : json::fixUTF8(text);
  std::replace_if(
      result.begin(), result.end(),
      [](char c) { return llvm::isASCII(c) && !llvm::isPrint(c); }, '?');
  return result;
}

//===----------------------------------------------------------------------===//
// The table
//===----------------------------------------------------------------------===//

static std::string formatTypes(ArrayRef<RankedTensorType> types) {
  auto format = [](RankedTensorType type) {
    return (type.getRank() ? formatShape(type.getShape()) + "x" : "") +
           formatElement(type.getElementType());
  };
  return llvm::join(llvm::map_range(types, format), ", ");
}

static std::string formatOperators(ArrayRef<OperatorReport> operators) {
  auto withoutDialect = [](const OperatorReport &op) {
    return StringRef(op.op).split('.').second;
  };
  return operators.empty()
             ? "none"
             : llvm::join(llvm::map_range(operators, withoutDialect), ", ");
}

static std::string formatGeometries(ArrayRef<OperatorReport> operators) {
  SmallVector<StringRef> geometries;
  for (const OperatorReport &op : operators)
    if (!op.geometry.empty())
      geometries.push_back(op.geometry);
  return llvm::join(geometries, "; ");
}

static std::string formatComparison(const Comparison &comparison) {
  std::string text = comparison.matches() ? "ok" : "MISMATCH";
  if (comparison.worstError == 0)
    return text + ", exact";
  return llvm::formatv("{0}, error {1:e1}", text, comparison.worstError);
}

/// Adds a row for `run` to `rows`, and sets their first to the headings.
static void addRow(const RunReport &run, SmallVectorImpl<Row> &rows) {
  Row headings, cells;
  auto add = [&](StringRef heading, std::string cell) {
    headings.push_back(heading.str());
    cells.push_back(std::move(cell));
  };
  std::string before = formatOperators(run.operators);
  std::string after = formatOperators(run.optimizedOperators);
  add("entry", formatText(run.name));
  add("operators", before == after ? before : before + " => " + after);
  add("geometry", formatGeometries(run.operators));
  add("input", formatTypes(run.inputs) + (run.hasChosenSizes ? " *" : ""));
  add("output", formatTypes(run.outputs));
  if (run.check)
    add("check", formatComparison(*run.check));
  if (run.expect)
    add("expect", formatComparison(*run.expect));
  if (run.microseconds)
    add("time", llvm::formatv("{0:f2} us", *run.microseconds));
  if (run.linalgMicroseconds) {
    add("linalg", llvm::formatv("{0:f2} us", *run.linalgMicroseconds));
    add("speed-up",
        llvm::formatv("{0:f1}x", *run.linalgMicroseconds / *run.microseconds));
  }
  rows.front() = headings;
  rows.push_back(cells);
}

static void printRows(ArrayRef<Row> rows, raw_ostream &os) {
  SmallVector<size_t> widths(rows.front().size());
  for (const Row &row : rows)
    for (auto [width, cell] : llvm::zip_equal(widths, row))
      width = std::max(width, cell.size());
  widths.back() = 0;
  for (const Row &row : rows) {
    llvm::ListSeparator gap("  ");
    for (auto [width, cell] : llvm::zip_equal(widths, row))
      os << gap << llvm::left_justify(cell, width);
    os << '\n';
  }
}

void pool::printTable(const Report &report, raw_ostream &os) {
  SmallVector<Row> rows(1);
  for (const RunReport &run : report.runs)
    addRow(run, rows);
  if (!report.runs.empty())
    printRows(rows, os);
  else
    os << report.file << " has no pooling"
       << (report.opaque.empty() ? "\n" : " that can be compiled\n");
  if (llvm::any_of(report.runs, std::mem_fn(&RunReport::hasChosenSizes)))
    os << "* The file leaves sizes open, so these were chosen; --entry and "
          "--shape set them.\n";
  for (const OpaqueReport &op : report.opaque) {
    os << "left opaque: " << formatText(op.kind);
    if (!op.tensor.empty())
      os << " at \"" << formatText(op.tensor) << '"';
    os << ": " << formatText(op.reason) << '\n';
  }
}

//===----------------------------------------------------------------------===//
// JSON
//===----------------------------------------------------------------------===//

static json::Value toText(StringRef text) {
  return json::isUTF8(text) ? text.str() : json::fixUTF8(text);
}

static json::Value toValue(RankedTensorType type) {
  return json::Object{{"shape", json::Array(type.getShape())},
                      {"type", formatElement(type.getElementType())}};
}

static json::Value toValue(const OperatorReport &op) {
  json::Object object{{"op", op.op}};
  if (!op.tensor.empty())
    object["tensor"] = toText(op.tensor);
  if (!op.geometry.empty())
    object["geometry"] = op.geometry;
  return object;
}

static json::Value toValue(const Comparison &comparison) {
  // JSON has no infinity.
  json::Object object{{"ok", comparison.matches()},
                      {"mismatches", comparison.numMismatches},
                      {"error", std::isfinite(comparison.worstError)
                                    ? json::Value(comparison.worstError)
                                    : json::Value(nullptr)}};
  if (!comparison.matches())
    object["first_mismatch"] = comparison.firstMismatch;
  return object;
}

static json::Value toValue(const OpaqueReport &op) {
  return json::Object{{"kind", toText(op.kind)},
                      {"tensor", toText(op.tensor)},
                      {"reason", toText(op.reason)}};
}

static json::Value toValue(const RunReport &run);

template <typename Range>
static json::Array toArray(const Range &range) {
  json::Array array;
  for (const auto &element : range)
    array.push_back(toValue(element));
  return array;
}

static json::Value toValue(const RunReport &run) {
  json::Object object{{"name", toText(run.name)},
                      {"operators", toArray(run.operators)},
                      {"optimized_operators", toArray(run.optimizedOperators)},
                      {"inputs", toArray(run.inputs)},
                      {"outputs", toArray(run.outputs)},
                      {"chosen_sizes", run.hasChosenSizes}};
  if (run.check)
    object["check"] = toValue(*run.check);
  if (run.expect)
    object["expect"] = toValue(*run.expect);
  if (run.microseconds)
    object["microseconds"] = *run.microseconds;
  if (run.linalgMicroseconds)
    object["linalg_microseconds"] = *run.linalgMicroseconds;
  return object;
}

void pool::printJSON(const Report &report, raw_ostream &os) {
  json::Value value = json::Object{{"file", toText(report.file)},
                                   {"ok", report.matches()},
                                   {"runs", toArray(report.runs)},
                                   {"opaque", toArray(report.opaque)}};
  os << llvm::formatv("{0:2}\n", value);
}
