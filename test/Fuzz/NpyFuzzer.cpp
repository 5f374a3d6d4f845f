//===- NpyFuzzer.cpp - Fuzzes the .npy reader -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fuzzer.h"
#include "PoolDialect/Support/Npy.h"

using namespace mlir;
using namespace mlir::pool;

/// What was read must come back the same once it is written.
static void checkRoundTrip(const HostTensor &tensor) {
  std::string bytes;
  llvm::raw_string_ostream os(bytes);
  writeNpy(tensor, os);
  HostTensor copy = llvm::cantFail(readNpy({bytes, "copy"}, tensor.getType()));
  // bf16 goes through f32, which may change a NaN's payload.
  if (copy.getBytes() != tensor.getBytes() &&
      !tensor.getType().getElementType().isBF16())
    llvm::reportFatalInternalError("the round trip changed the tensor");
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  Builder builder(getFuzzingContext());
  const Type types[] = {builder.getF16Type(), builder.getBF16Type(),
                        builder.getF32Type(), builder.getF64Type(),
                        builder.getI1Type(),  builder.getIntegerType(8, false),
                        builder.getI8Type(),  builder.getI16Type(),
                        builder.getI32Type(), builder.getI64Type()};
  SmallVector<TensorType> expected = {
      RankedTensorType::get({2, ShapedType::kDynamic}, builder.getF32Type())};
  for (Type type : types)
    expected.push_back(UnrankedTensorType::get(type));
  for (TensorType type : expected)
    if (auto tensor = expectedToOptional(readNpy(asFile(data, size), type)))
      checkRoundTrip(*tensor);
  return 0;
}
