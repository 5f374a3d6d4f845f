//===- RewriteChecker.cpp - Compares values across a pass -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "RewriteChecker.h"

#include "PoolDialect/IR/PoolOps.h"
#include "PoolDialect/Reference/Compare.h"
#include "PoolDialect/Reference/Interpreter.h"
#include "PoolDialect/Transforms/Passes.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Parser/Parser.h"
#include "gtest/gtest.h"

#include <cmath>

using namespace mlir;
using namespace mlir::pool;
using namespace mlir::pool::test;

Checker::Checker(std::unique_ptr<Pass> pass, Grade grade)
    : handler(&context, [this](Diagnostic &note) { record(note); }),
      passes(&context), grade(grade) {
  context.loadDialect<PoolDialect, func::FuncDialect, linalg::LinalgDialect>();
  passes.addPass(std::move(pass));
}

int Checker::check(Writer write, unsigned numSeeds) {
  int numChanged = 0;
  for (unsigned seed = 0; seed < numSeeds && !testing::Test::HasFailure();
       ++seed) {
    RandomProgram program(seed);
    write(program);
    SCOPED_TRACE("seed " + std::to_string(seed) + "\n" + program.getText());
    checkProgram(program, numChanged);
  }
  return numChanged;
}

void Checker::record(Diagnostic &diagnostic) {
  std::string text = diagnostic.str();
  if (diagnostic.getSeverity() != DiagnosticSeverity::Remark)
    ADD_FAILURE() << text;
  else if (StringRef rule = text; rule.consume_front("applied "))
    ++applied[rule];
}

static std::string print(ModuleOp module) {
  std::string text;
  llvm::raw_string_ostream(text) << module;
  return text;
}

void Checker::checkProgram(RandomProgram &program, int &numChanged) {
  auto before = parseSourceString<ModuleOp>(program.getText(), &context);
  ASSERT_TRUE(before);
  OwningOpRef<ModuleOp> after = before->clone();
  ASSERT_TRUE(succeeded(passes.run(*after)));
  std::string once = print(*after);
  if (once == print(*before))
    return;
  ++numChanged;
  SCOPED_TRACE("became\n" + once);
  checkValues(program, before->lookupSymbol<func::FuncOp>("main"),
              after->lookupSymbol<func::FuncOp>("main"));
  ASSERT_TRUE(succeeded(passes.run(*after)));
  EXPECT_EQ(print(*after), once) << "a second run changed it";
}

void Checker::checkValues(RandomProgram &program, func::FuncOp before,
                          func::FuncOp after) {
  HostTensor data = program.getData(getElementTypeOrSelf(before.getArgument(0)),
                                    /*finite=*/grade == Grade::FastMath);
  auto actual = interpret(after, data);
  ASSERT_TRUE(succeeded(actual));
  if (grade == Grade::Rounding) {
    auto allowed = ReferenceResults::compute(before, data);
    ASSERT_TRUE(succeeded(allowed));
    EXPECT_EQ(allowed->compare(*actual).firstMismatch, "");
    return;
  }
  auto expected = interpret(before, data);
  ASSERT_TRUE(succeeded(expected));
  for (auto [got, want] : llvm::zip_equal(*actual, *expected)) {
    ASSERT_TRUE(got.getType() == want.getType());
    for (int64_t offset = 0; offset < got.getNumElements(); ++offset)
      ASSERT_TRUE(agree(got, want, offset)) << "at offset " << offset;
  }
}

bool Checker::agree(const HostTensor &got, const HostTensor &want,
                    int64_t offset) {
  if (!got.isFloat())
    return std::abs(got.getInteger(offset) - want.getInteger(offset)) <=
           (grade == Grade::Codes);
  double lhs = got.getFloat(offset), rhs = want.getFloat(offset);
  // The data and the constants are of the order of 10.
  if (grade == Grade::FastMath)
    return lhs == rhs || std::abs(lhs - rhs) < 1e-5;
  return std::isnan(rhs) ? std::isnan(lhs)
                         : lhs == rhs && std::signbit(lhs) == std::signbit(rhs);
}

std::unique_ptr<Pass> pool::test::createOptimizer(Grade grade,
                                                  bool perTapCost) {
  PoolOptimizePassOptions options;
  options.exactOnly = grade == Grade::Exact;
  options.fastMath = grade == Grade::FastMath;
  options.changeCodes = grade == Grade::Codes;
  options.perTapCost = perTapCost;
  options.remarks = true;
  return createPoolOptimizePass(options);
}

void pool::test::checkRule(StringRef rule, Grade grade, Writer write,
                           bool perTapCost) {
  Checker checker(createOptimizer(grade, perTapCost), grade);
  checker.check(write, kSeeds);
  EXPECT_GE(checker.applied[rule], 10) << rule.str() << " was hardly tested";
}
