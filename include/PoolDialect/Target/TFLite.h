//===- TFLite.h - TFLite and Circle models in and out ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_TARGET_TFLITE_H
#define POOLDIALECT_TARGET_TFLITE_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace mlir::pool {

/// Returns the model in `file` as one function per subgraph, the first being
/// `@main`, or null after a diagnostic. The module does not refer to `file`.
OwningOpRef<ModuleOp> importTFLite(llvm::MemoryBufferRef file,
                                   MLIRContext *context);
OwningOpRef<ModuleOp> importCircle(llvm::MemoryBufferRef file,
                                   MLIRContext *context);

/// As above, with `inputShapes` for the first inputs of `@main`. The dynamic
/// sizes that follow from them are fixed, also behind opaque operators.
OwningOpRef<ModuleOp> importTFLite(llvm::MemoryBufferRef file,
                                   MLIRContext *context,
                                   ArrayRef<SmallVector<int64_t>> inputShapes);
OwningOpRef<ModuleOp> importCircle(llvm::MemoryBufferRef file,
                                   MLIRContext *context,
                                   ArrayRef<SmallVector<int64_t>> inputShapes);

/// Writes `module` as a model. If that cannot be done, writes nothing and
/// reports each op that the format cannot express.
LogicalResult exportTFLite(ModuleOp module, raw_ostream &os);
LogicalResult exportCircle(ModuleOp module, raw_ostream &os);

} // namespace mlir::pool

#endif // POOLDIALECT_TARGET_TFLITE_H
