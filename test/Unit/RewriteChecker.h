//===- RewriteChecker.h - Compares values across a pass -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_TEST_UNIT_REWRITECHECKER_H
#define POOLDIALECT_TEST_UNIT_REWRITECHECKER_H

#include "RandomProgram.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassManager.h"

#include <memory>

namespace mlir::pool::test {

/// The number of programs on which a rule is tried.
constexpr unsigned kSeeds = 200;

/// How far results may move: see docs/rewrites.md.
enum class Grade { Exact, Rounding, FastMath, Codes };

using Writer = void (*)(RandomProgram &);

/// Runs the reference interpreter on programs before and after one pass, and
/// checks that a second run of the pass changes nothing.
class Checker {
public:
  Checker(std::unique_ptr<Pass> pass, Grade grade);

  /// Returns how many of the programs the pass changed.
  int check(Writer write, unsigned numSeeds);

  /// How often each rule has applied.
  llvm::StringMap<int> applied;

private:
  void record(Diagnostic &diagnostic);
  void checkProgram(RandomProgram &program, int &numChanged);
  void checkValues(RandomProgram &program, func::FuncOp before,
                   func::FuncOp after);
  bool agree(const HostTensor &got, const HostTensor &want, int64_t offset);

  MLIRContext context{MLIRContext::Threading::DISABLED};
  ScopedDiagnosticHandler handler;
  PassManager passes;
  Grade grade;
};

/// Returns the optimizer with every rule that `grade` admits.
std::unique_ptr<Pass> createOptimizer(Grade grade, bool perTapCost);

/// Checks the optimizer on programs, to enough of which `rule` must apply.
void checkRule(StringRef rule, Grade grade, Writer write,
               bool perTapCost = false);

} // namespace mlir::pool::test

#endif // POOLDIALECT_TEST_UNIT_REWRITECHECKER_H
