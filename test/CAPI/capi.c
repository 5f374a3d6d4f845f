//===- capi.c - Uses the C API from C -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PoolDialect/CAPI/Pool.h"
#include "mlir-c/Pass.h"

#include <stdio.h>

static void print(MlirStringRef text, void *userData) {
  fwrite(text.data, 1, text.length, stdout);
}

static void runPass(void) {
  poolRegisterPasses();
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  poolRegisterDialect(registry);
  MlirContext context = mlirContextCreateWithRegistry(registry, false);
  print(mlirDialectHandleGetNamespace(mlirGetDialectHandle__pool__()), NULL);

  MlirModule module = mlirModuleCreateParse(
      context,
      mlirStringRefCreateFromCString(
          "%x = pool.opaque \"INPUT\"() stateful : () -> tensor<1x4x1xf32>\n"
          "%y = pool.l2 %x window<size = [2]>\n"
          "    : tensor<1x4x1xf32> -> tensor<1x3x1xf32>\n"
          "pool.opaque \"OUTPUT\"(%y) stateful : (tensor<1x3x1xf32>) -> ()"));
  MlirOperation root = mlirModuleGetOperation(module);
  MlirPassManager passes = mlirPassManagerCreate(context);
  mlirOpPassManagerAddPipeline(
      mlirPassManagerGetAsOpPassManager(passes),
      mlirStringRefCreateFromCString("pool-decompose-l2"), print, NULL);
  printf(" ran %d\n", mlirPassManagerRunOnOp(passes, root).value);
  mlirOperationPrint(root, print, NULL);

  mlirPassManagerDestroy(passes);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  mlirDialectRegistryDestroy(registry);
}

static void runKernel(const PoolKernel *kernel) {
  PoolTensorInfo info = poolKernelGetInput(kernel, 0);
  printf("%d to %d; %s of %d byte, rank %d, width %d, scale %g, zero %d\n",
         (int)poolKernelGetNumInputs(kernel),
         (int)poolKernelGetNumOutputs(kernel), info.elementType,
         (int)info.elementSize, (int)info.rank, (int)info.shape[1], info.scale,
         (int)info.zeroPoint);

  const uint8_t x[] = {1, 200, 9, 8};
  uint8_t y[2] = {0};
  int64_t inputShape[] = {1, 4, 1}, outputShape[3] = {0};
  const int64_t *inputShapes[] = {inputShape};
  int64_t *outputShapes[] = {outputShape};
  const void *inputs[] = {x};
  void *outputs[] = {y};
  int status = poolKernelGetOutputShapes(kernel, inputShapes, outputShapes);
  printf("status %d: width %d of %d\n", status, (int)outputShape[1],
         (int)poolKernelGetOutput(kernel, 0).shape[1]);
  status = poolKernelRun(kernel, inputs, outputs, inputShapes);
  printf("status %d: %d %d\n", status, y[0], y[1]);
  printf("without shapes %d\n", poolKernelRun(kernel, inputs, outputs, NULL));
}

int main(int argc, char **argv) {
  runPass();
  if (poolKernelCreate(argv[1], "absent", 1, print, NULL) ||
      poolKernelCreate("absent.mlir", NULL, 1, NULL, NULL))
    return 1;
  PoolKernel *kernel = poolKernelCreate(argv[1], NULL, 1, print, NULL);
  if (!kernel)
    return 1;
  runKernel(kernel);
  poolKernelDestroy(kernel);
  return 0;
}
