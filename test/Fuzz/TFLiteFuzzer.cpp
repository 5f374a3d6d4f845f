//===- TFLiteFuzzer.cpp - Fuzzes the TFLite and Circle reader -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fuzzer.h"
#include "PoolDialect/Target/TFLite.h"

using namespace mlir;
using namespace mlir::pool;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  MLIRContext *context = getFuzzingContext();
  llvm::MemoryBufferRef file = asFile(data, size);
  bool isCircle = file.getBuffer().substr(4, 4) == "CIR0";
  OwningOpRef<ModuleOp> module;
  expectResultOrMessage(context, [&] {
    module =
        isCircle ? importCircle(file, context) : importTFLite(file, context);
    return static_cast<bool>(module);
  });
  // Much of a file is only looked at when it is written back.
  if (module)
    expectResultOrMessage(context, [&] {
      return succeeded(
          (isCircle ? exportCircle : exportTFLite)(*module, llvm::nulls()));
    });
  return 0;
}
