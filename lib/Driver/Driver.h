//===- Driver.h - What pool-run and pool-compile do -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_LIB_DRIVER_DRIVER_H
#define POOLDIALECT_LIB_DRIVER_DRIVER_H

#include "../Support/Output.h"
#include "PoolDialect/Execution/Loading.h"
#include "PoolDialect/Pipelines/Pipelines.h"
#include "Report.h"

#include <functional>
#include <string>
#include <vector>

namespace mlir::pool {

/// The flags that both tools have.
struct Job {
  std::string file;
  std::string entry;
  /// As users write them: "1x3x224x224".
  std::vector<std::string> shapes;
  bool optimize = true;
  LoweringOptions lowering;
};

struct RunJob : Job {
  /// Paths of .npy files.
  std::vector<std::string> inputs, outputs, expected;
  /// Whether the interpreter takes the place of `lowering.engine`.
  bool interpret = false;
  bool check = false;
  bool benchmark = false;
  /// Is told each step that may take long.
  std::function<void(const Twine &)> onProgress = [](const Twine &) {};
};

struct CompileJob : Job {
  std::string output, header, symbol;
};

/// A mismatch is reported as an error, and is in the report too.
FailureOr<Report> runFile(const RunJob &job, MLIRContext *context);

LogicalResult compileFile(const CompileJob &job, MLIRContext *context);

//===----------------------------------------------------------------------===//
// Parts of the above
//===----------------------------------------------------------------------===//

/// Loads the file that `job` names, with the shapes that it gives to `main`.
OwningOpRef<ModuleOp> loadFile(const Job &job, MLIRContext *context);

/// Extracts the entry that `job` names, with the shapes that it gives.
FailureOr<Entry> extractEntry(ModuleOp module, const Job &job);

/// Writes all `files` whole, or none of them.
LogicalResult writeFiles(ArrayRef<OutputFile> files, const Job &job,
                         MLIRContext *context);

struct InputTypes {
  SmallVector<RankedTensorType> types;
  /// Whether a size was neither static nor stored in the model.
  bool areChosen = false;
};

/// Returns static types for the inputs of `function`, whose results are not
/// empty unless the model says so.
FailureOr<InputTypes> chooseInputTypes(func::FuncOp function,
                                       bool useStoredShapes);

} // namespace mlir::pool

#endif // POOLDIALECT_LIB_DRIVER_DRIVER_H
