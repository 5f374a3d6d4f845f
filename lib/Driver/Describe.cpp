//===- Describe.cpp - Ops in a few words ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Report.h"

#include "../Execution/Entries.h"
#include "PoolDialect/IR/PoolOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"

using namespace mlir;
using namespace mlir::pool;

static std::string getTensorName(Operation *op) {
  auto name = op->getLoc()->findInstanceOf<NameLoc>();
  return name ? name.getName().str() : "";
}

static void describeWindow(WindowAttr window, raw_ostream &os) {
  auto printUnlessOnes = [&](StringRef label, ArrayRef<int64_t> values) {
    if (llvm::any_of(values, [](int64_t value) { return value != 1; }))
      os << ' ' << label << ' ' << formatShape(values);
  };
  os << formatShape(window.getSize());
  printUnlessOnes("stride", window.getStrides());
  printUnlessOnes("dilation", window.getDilations());
  if (window.getPadding() == Padding::Explicit) {
    os << " pad ";
    llvm::interleave(
        window.getAxes(), os,
        [&](const WindowAxis &axis) {
          os << axis.padBefore << '+' << axis.padAfter;
        },
        ",");
  } else {
    os << ' ' << stringifyPadding(window.getPadding());
  }
  if (window.getCeilMode())
    os << " ceil";
}

static std::string describeGeometry(PoolingOpInterface pool) {
  std::string text;
  llvm::raw_string_ostream os(text);
  if (WindowAttr window = pool.getWindowAttr()) {
    describeWindow(window, os);
  } else {
    os << "axes ";
    llvm::interleave(pool.getPooledAxes(), os, ",");
  }
  if (ClampAttr clamp = pool.getClampAttr())
    os << llvm::format(" clamp %g..%g", clamp.getLower(), clamp.getUpper());
  return text;
}

std::vector<OperatorReport> pool::describeOperators(func::FuncOp function) {
  std::vector<OperatorReport> operators;
  function.walk([&](Operation *op) {
    if (llvm::none_of(op->getOperandTypes(), llvm::IsaPred<TensorType>) ||
        llvm::none_of(op->getResultTypes(), llvm::IsaPred<TensorType>) ||
        isa<tensor::CastOp>(op))
      return;
    auto pool = dyn_cast<PoolingOpInterface>(op);
    operators.push_back({op->getName().getStringRef().str(), getTensorName(op),
                         pool ? describeGeometry(pool) : ""});
  });
  return operators;
}

/// Returns why `op` is in no region of `root`, if it is a pooling operator.
static std::optional<StringRef> getReason(Operation *op, Operation *root) {
  if (auto opaque = dyn_cast<OpaqueOp>(op))
    return opaque.getReason();
  StringRef name = op->getName().getStringRef();
  bool isUpstream = name.starts_with("linalg.pooling_") ||
                    (name.starts_with("tosa.") && name.contains("_pool2d"));
  if (!isUpstream && !isa<PoolingOpInterface>(op))
    return std::nullopt;
  auto function = op->getParentOfType<func::FuncOp>();
  if (!function || function->getParentOp() != root)
    return "it is not in a func.func of the outermost module";
  if (!isUpstream)
    return std::nullopt;
  return op->getNumResults() == 0 ? "it works on buffers, not on tensors"
                                  : "no pool op is known to have its meaning";
}

std::vector<OpaqueReport> pool::describeOpaquePools(Operation *root) {
  std::vector<OpaqueReport> pools;
  root->walk([&](Operation *op) {
    std::optional<StringRef> reason = getReason(op, root);
    if (!reason)
      return;
    auto opaque = dyn_cast<OpaqueOp>(op);
    StringRef kind = opaque ? opaque.getKind() : op->getName().getStringRef();
    pools.push_back({kind.str(), getTensorName(op), reason->str()});
  });
  return pools;
}
