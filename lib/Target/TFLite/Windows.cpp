//===- Windows.cpp - Windows as TFLite can spell them ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Windows.h"

#include "llvm/ADT/Sequence.h"

#include <algorithm>

using namespace mlir;
using namespace mlir::pool;
using namespace mlir::pool::tflite;

Axis::Axis(const WindowAxis &window, int64_t input)
    : window(window), input(input), output(kDynamic) {
  int64_t span = window.getSpan();
  if (isStatic()) {
    AxisExtents<int64_t> extents = *resolveAxis(window, input);
    output = extents.output;
    before = extents.padBefore;
    int64_t reach = (output - 1) * window.stride + span - before - input;
    after = std::clamp<int64_t>(reach, 0, extents.padAfter);
    overhang = std::max<int64_t>(reach - extents.padAfter, 0);
  } else if (window.isSame()) {
    isKnown = window.stride == 1 || span == 1;
    before = (span - (window.padding == Padding::SameUpper)) / 2;
    after = span - 1 - before;
  } else {
    before = window.padBefore;
    after = window.padAfter;
    // Ceil mode is more padding, unless it may have to drop a window.
    overhang = window.ceilMode ? window.stride - 1 : 0;
    isKnown = !window.ceilMode || overhang < span - after;
  }
}

bool Axis::fitsSame() const {
  WindowAxis same{window.size, window.stride, 1, Padding::SameUpper};
  Axis other(same, input);
  if (isStatic())
    return other.output == output && other.before == before;
  return window.padding == Padding::SameUpper ||
         (isKnown && other.isKnown && !overhang && other.before == before &&
          other.after == after);
}

int64_t Axis::countTaps(int64_t position, bool countsPad) const {
  int64_t first = countsPad ? -before : 0,
          end = input + (countsPad ? after : 0);
  return llvm::count_if(llvm::seq(window.size), [&](int64_t tap) {
    int64_t cell = position * window.stride - before + tap * window.dilation;
    return cell >= first && cell < end;
  });
}

SmallVector<Run> tflite::findRuns(const Axis &axis, int64_t &emptyBefore,
                                  int64_t &emptyAfter) {
  int64_t size = axis.window.size, stride = axis.window.stride;
  if (!axis.isStatic())
    return {{0, size, stride, kDynamic}};
  emptyBefore = axis.before < size ? 0 : (axis.before - size) / stride + 1;
  SmallVector<Run> runs;
  int64_t done = emptyBefore;
  while (done < axis.output &&
         static_cast<int64_t>(runs.size()) <= kMaxPieces) {
    int64_t start = done * stride - axis.before;
    if (start >= axis.input)
      break;
    int64_t first = std::max<int64_t>(start, 0);
    int64_t length = std::min(start + size, axis.input) - first;
    if (length == size)
      runs.push_back(
          {start, size, stride, (axis.input - size - start) / stride + 1});
    else
      runs.push_back({first, length, 1, 1});
    done += runs.back().count;
  }
  emptyAfter = axis.output - done;
  return runs;
}

SmallVector<Run> tflite::findAdaptiveRuns(int64_t input, int64_t output) {
  if (input % output == 0)
    return {{0, input / output, input / output, output}};
  SmallVector<Run> runs;
  for (int64_t window : llvm::seq(std::min(output, kMaxPieces + 1))) {
    int64_t start = window * input / output;
    int64_t end = llvm::divideCeil((window + 1) * input, output);
    runs.push_back({start, end - start, 1, 1});
  }
  return runs;
}
