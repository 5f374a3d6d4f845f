//===- FunctionTest.h - A fixture for tests that run IR -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_TEST_UNIT_FUNCTIONTEST_H
#define POOLDIALECT_TEST_UNIT_FUNCTIONTEST_H

#include "PoolDialect/IR/PoolOps.h"
#include "PoolDialect/Support/HostTensor.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Parser/Parser.h"
#include "gtest/gtest.h"

#include <string>
#include <vector>

namespace mlir::pool {

class FunctionTest : public testing::Test {
protected:
  FunctionTest() {
    context
        .loadDialect<PoolDialect, func::FuncDialect, linalg::LinalgDialect>();
    context.getDiagEngine().registerHandler(
        [this](Diagnostic &diagnostic) { errors += diagnostic.str(); });
  }

  /// Returns the first function of `source`.
  func::FuncOp parse(const Twine &source) {
    module = parseSourceString<ModuleOp>(source.str(), &context);
    if (!module)
      llvm::report_fatal_error(Twine(errors));
    return *module->getOps<func::FuncOp>().begin();
  }

  /// `type` is what stands between the brackets of a tensor type.
  HostTensor makeTensor(StringRef type, ArrayRef<double> values) {
    HostTensor tensor(cast<RankedTensorType>(
        parseType(("tensor<" + type + ">").str(), &context)));
    for (auto [offset, value] : llvm::enumerate(values)) {
      if (tensor.isFloat())
        tensor.setFloat(offset, value);
      else
        tensor.setInteger(offset, value);
    }
    return tensor;
  }

  bool hasError(StringRef text) const {
    return StringRef(errors).contains(text);
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  OwningOpRef<ModuleOp> module;
  std::string errors;
};

} // namespace mlir::pool

#endif // POOLDIALECT_TEST_UNIT_FUNCTIONTEST_H
