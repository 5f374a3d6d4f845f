//===- Pool.h - The C API -------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_CAPI_POOL_H
#define POOLDIALECT_CAPI_POOL_H

#include "mlir-c/IR.h"
#include "mlir-c/Support.h"

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

//===----------------------------------------------------------------------===//
// Registration
//===----------------------------------------------------------------------===//

/// The dialect alone, which is enough to parse, verify and canonicalize.
MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Pool, pool);

/// Adds the dialect with the interfaces that lowering needs.
MLIR_CAPI_EXPORTED void poolRegisterDialect(MlirDialectRegistry registry);

/// Registers every pass and pipeline of the project.
MLIR_CAPI_EXPORTED void poolRegisterPasses(void);

//===----------------------------------------------------------------------===//
// Compiling and running a file
//===----------------------------------------------------------------------===//

/// A function as machine code in this process. Threads may share one.
typedef struct PoolKernel PoolKernel;

/// An input or an output. Its pointers are valid as long as its kernel is.
typedef struct PoolTensorInfo {
  /// As MLIR spells it, such as "f32" or "ui8"; if quantized, that of the
  /// codes.
  const char *elementType;
  intptr_t elementSize;
  intptr_t rank;
  /// A dynamic size is -1.
  const int64_t *shape;
  /// Both are 0 unless the tensor is quantized.
  double scale;
  int64_t zeroPoint;
} PoolTensorInfo;

/// Loads, optimizes and compiles a file as pool-run does. `entry` names a
/// function or a pooling region, or is null for the default. Each diagnostic
/// goes to `onDiagnostic`, which may be null. Returns null after an error.
MLIR_CAPI_EXPORTED PoolKernel *
poolKernelCreate(const char *path, const char *entry, unsigned threads,
                 MlirStringCallback onDiagnostic, void *userData);

/// Frees `kernel`, which may be null.
MLIR_CAPI_EXPORTED void poolKernelDestroy(PoolKernel *kernel);

MLIR_CAPI_EXPORTED intptr_t poolKernelGetNumInputs(const PoolKernel *kernel);
MLIR_CAPI_EXPORTED intptr_t poolKernelGetNumOutputs(const PoolKernel *kernel);
MLIR_CAPI_EXPORTED PoolTensorInfo poolKernelGetInput(const PoolKernel *kernel,
                                                     intptr_t index);
MLIR_CAPI_EXPORTED PoolTensorInfo poolKernelGetOutput(const PoolKernel *kernel,
                                                      intptr_t index);

/// Fills one array of sizes per output. `inputShapes` has one array per input;
/// for an input of static shape that may be null, and so may `inputShapes` if
/// all are. Returns 0, or a status code of docs/abi.md.
MLIR_CAPI_EXPORTED int
poolKernelGetOutputShapes(const PoolKernel *kernel,
                          const int64_t *const *inputShapes,
                          int64_t *const *outputShapes);

/// Computes the outputs. Buffers, and the result, are as in docs/abi.md.
MLIR_CAPI_EXPORTED int poolKernelRun(const PoolKernel *kernel,
                                     const void *const *inputs,
                                     void *const *outputs,
                                     const int64_t *const *inputShapes);

#ifdef __cplusplus
}
#endif

#endif // POOLDIALECT_CAPI_POOL_H
