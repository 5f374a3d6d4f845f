//===- PoolAttrs.cpp - Attributes of the pool dialect ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PoolDialect/IR/PoolOps.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/CheckedArithmetic.h"

#include <charconv>
#include <cmath>

using namespace mlir;
using namespace mlir::pool;

#include "PoolDialect/IR/PoolEnums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "PoolDialect/IR/PoolAttrs.cpp.inc"

void PoolDialect::registerAttributes() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "PoolDialect/IR/PoolAttrs.cpp.inc"
      >();
}

//===----------------------------------------------------------------------===//
// WindowAttr
//===----------------------------------------------------------------------===//

WindowAttr WindowAttr::fromAxes(MLIRContext *context,
                                ArrayRef<WindowAxis> axes) {
  auto collect = [&](int64_t WindowAxis::*field) {
    return llvm::map_to_vector(
        axes, [&](const WindowAxis &axis) { return axis.*field; });
  };
  Padding padding =
      axes.front().isSame() ? axes.front().padding : Padding::Valid;
  SmallVector<int64_t> before, after;
  if (llvm::any_of(axes, [](const WindowAxis &axis) {
        return axis.padBefore != 0 || axis.padAfter != 0;
      })) {
    padding = Padding::Explicit;
    before = collect(&WindowAxis::padBefore);
    after = collect(&WindowAxis::padAfter);
  }
  return get(context, collect(&WindowAxis::size), collect(&WindowAxis::stride),
             collect(&WindowAxis::dilation), padding, before, after,
             axes.front().ceilMode);
}

WindowAxis WindowAttr::getAxis(unsigned index) const {
  bool isExplicit = getPadding() == Padding::Explicit;
  return {getSize()[index],
          getStrides()[index],
          getDilations()[index],
          getPadding(),
          isExplicit ? getPadBefore()[index] : 0,
          isExplicit ? getPadAfter()[index] : 0,
          getCeilMode()};
}

SmallVector<WindowAxis> WindowAttr::getAxes() const {
  return llvm::map_to_vector(llvm::seq(getRank()),
                             [&](unsigned index) { return getAxis(index); });
}

/// A window leaves this much of the 64-bit range free, so that code for dynamic
/// sizes can add any size that memory holds, and the stride again, unchecked.
static constexpr int64_t kRoomForInput = int64_t(3) << 61;

LogicalResult WindowAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                 ArrayRef<int64_t> size,
                                 ArrayRef<int64_t> strides,
                                 ArrayRef<int64_t> dilations, Padding padding,
                                 ArrayRef<int64_t> padBefore,
                                 ArrayRef<int64_t> padAfter, bool) {
  size_t rank = size.size();
  if (rank < 1 || rank > 3)
    return emitError() << "a window has 1 to 3 axes, but this one has " << rank
                       << " (rule W1)";

  size_t padRank = padding == Padding::Explicit ? rank : 0;
  const struct {
    StringRef name;
    ArrayRef<int64_t> values;
    size_t length;
    int64_t lowest;
    StringRef rule;
  } lists[] = {{"size", size, rank, 1, "W3"},
               {"strides", strides, rank, 1, "W3"},
               {"dilations", dilations, rank, 1, "W3"},
               {"padding", padBefore, padRank, 0, "W4"},
               {"padding", padAfter, padRank, 0, "W4"}};
  for (const auto &list : lists) {
    if (list.values.size() != list.length)
      return emitError() << "'" << list.name << "' has " << list.values.size()
                         << " entries, but the window needs " << list.length
                         << " (rule W2)";
    for (auto [axis, value] : llvm::enumerate(list.values))
      if (value < list.lowest)
        return emitError() << "'" << list.name << "' must be at least "
                           << list.lowest << ", but is " << value
                           << " on spatial axis " << axis << " (rule "
                           << list.rule << ")";
  }

  std::optional<int64_t> taps = 1;
  for (size_t axis = 0; axis < rank; ++axis) {
    taps = llvm::checkedMul(*taps, size[axis]);
    WindowAxis window{size[axis], strides[axis], dilations[axis]};
    if (padRank) {
      window.padBefore = padBefore[axis];
      window.padAfter = padAfter[axis];
    }
    if (!taps ||
        !llvm::checkedMulAdd<int64_t>(window.size - 1, window.dilation, 1) ||
        !resolveAxis(window, kRoomForInput))
      return emitError() << "positions in the window could overflow 64 bits on "
                            "spatial axis "
                         << axis << " (rule W5)";
  }
  return success();
}

static ParseResult parseIntegers(AsmParser &parser,
                                 SmallVectorImpl<int64_t> &values) {
  return parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
    return parser.parseInteger(values.emplace_back());
  });
}

static ParseResult parsePadding(AsmParser &parser, Padding &padding,
                                SmallVectorImpl<int64_t> &before,
                                SmallVectorImpl<int64_t> &after) {
  SMLoc loc = parser.getCurrentLocation();
  StringRef keyword;
  if (succeeded(parser.parseOptionalKeyword(&keyword))) {
    padding = keyword == "same_upper"
                  ? Padding::SameUpper
                  : symbolizePadding(keyword).value_or(Padding::Explicit);
    if (padding != Padding::Explicit)
      return success();
    return parser.emitError(loc, "unknown padding '")
           << keyword
           << "'; expected valid, same, same_lower or [[before, after], ...]";
  }
  padding = Padding::Explicit;
  return parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
    return failure(
        parser.parseLSquare() || parser.parseInteger(before.emplace_back()) ||
        parser.parseComma() || parser.parseInteger(after.emplace_back()) ||
        parser.parseRSquare());
  });
}

Attribute WindowAttr::parse(AsmParser &parser, Type) {
  SMLoc loc = parser.getCurrentLocation();
  SmallVector<int64_t> size, strides, dilations, before, after;
  Padding padding = Padding::Valid;
  llvm::StringSet<> seen;
  auto parseEntry = [&]() -> ParseResult {
    SMLoc keyLoc = parser.getCurrentLocation();
    StringRef key;
    if (parser.parseKeyword(&key))
      return failure();
    if (!seen.insert(key).second)
      return parser.emitError(keyLoc, "'") << key << "' is given twice";
    if (key == "ceil_mode")
      return success();
    if (key == "padding")
      return failure(parser.parseEqual() ||
                     parsePadding(parser, padding, before, after));
    auto *list = StringSwitch<SmallVector<int64_t> *>(key)
                     .Case("size", &size)
                     .Case("strides", &strides)
                     .Case("dilations", &dilations)
                     .Default(nullptr);
    if (!list)
      return parser.emitError(keyLoc, "unknown window key '")
             << key
             << "'; expected size, strides, dilations, padding or ceil_mode";
    return failure(parser.parseEqual() || parseIntegers(parser, *list));
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::LessGreater,
                                     parseEntry))
    return {};
  if (!seen.contains("strides"))
    strides.assign(size.size(), 1);
  if (!seen.contains("dilations"))
    dilations.assign(size.size(), 1);
  return parser.getChecked<WindowAttr>(
      loc, parser.getContext(), ArrayRef(size), ArrayRef(strides),
      ArrayRef(dilations), padding, ArrayRef(before), ArrayRef(after),
      seen.contains("ceil_mode"));
}

void WindowAttr::print(AsmPrinter &printer) const {
  auto printUnlessOnes = [&](StringRef key, ArrayRef<int64_t> values) {
    if (llvm::any_of(values, [](int64_t value) { return value != 1; }))
      printer << ", " << key << " = [" << values << "]";
  };
  printer << "<size = [" << getSize() << "]";
  printUnlessOnes("strides", getStrides());
  printUnlessOnes("dilations", getDilations());
  if (getPadding() == Padding::Explicit) {
    printer << ", padding = [";
    llvm::interleaveComma(llvm::zip(getPadBefore(), getPadAfter()), printer,
                          [&](auto pair) {
                            printer << "[" << std::get<0>(pair) << ", "
                                    << std::get<1>(pair) << "]";
                          });
    printer << "]";
  } else if (getPadding() != Padding::Valid) {
    printer << ", padding = " << stringifyPadding(getPadding());
  }
  printer << (getCeilMode() ? ", ceil_mode>" : ">");
}

//===----------------------------------------------------------------------===//
// ClampAttr
//===----------------------------------------------------------------------===//

LogicalResult ClampAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                APFloat lower, APFloat upper) {
  if (lower <= upper)
    return success();
  return emitError() << "a clamp's bounds must be numbers in order, but are "
                     << lower.convertToDouble() << " and "
                     << upper.convertToDouble() << " (rule C1)";
}

/// Parses a float, an integer or a signed `inf`.
static ParseResult parseBound(AsmParser &parser, double &bound) {
  bool negative = succeeded(parser.parseOptionalMinus());
  int64_t integer = 0;
  if (succeeded(parser.parseOptionalKeyword("inf"))) {
    bound = INFINITY;
  } else if (OptionalParseResult result = parser.parseOptionalInteger(integer);
             result.has_value()) {
    if (failed(*result))
      return failure();
    bound = integer;
  } else if (parser.parseFloat(bound)) {
    return failure();
  }
  bound = negative ? -bound : bound;
  return success();
}

static void printBound(AsmPrinter &printer, const APFloat &bound) {
  if (bound.isInfinity()) {
    printer << (bound.isNegative() ? "-inf" : "inf");
    return;
  }
  // The shortest text that reads back the same. MLIR needs a point in it.
  char buffer[32];
  char *end =
      std::to_chars(buffer, std::end(buffer), bound.convertToDouble()).ptr;
  auto [digits, exponent] = StringRef(buffer, end - buffer).split('e');
  printer << digits << (digits.contains('.') ? "" : ".0")
          << (exponent.empty() ? "" : "e") << exponent;
}

Attribute ClampAttr::parse(AsmParser &parser, Type) {
  SMLoc loc = parser.getCurrentLocation();
  double lower = 0, upper = 0;
  if (parser.parseLess() || parseBound(parser, lower) || parser.parseComma() ||
      parseBound(parser, upper) || parser.parseGreater())
    return {};
  return parser.getChecked<ClampAttr>(loc, parser.getContext(), lower, upper);
}

void ClampAttr::print(AsmPrinter &printer) const {
  printer << "<";
  printBound(printer, getLowerBound());
  printer << ", ";
  printBound(printer, getUpperBound());
  printer << ">";
}
