//===- CoreML.h - Core ML export ------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_TARGET_COREML_H
#define POOLDIALECT_TARGET_COREML_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::pool {

/// Writes `@main`, or the module's only function, as a NeuralNetwork .mlmodel.
/// If that cannot be done, writes nothing and reports each op that Core ML
/// cannot express.
LogicalResult exportCoreML(ModuleOp module, raw_ostream &os);

} // namespace mlir::pool

#endif // POOLDIALECT_TARGET_COREML_H
