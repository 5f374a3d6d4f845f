//===- ModelOps.td - Ops that carry the rest of a model -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_IR_MODELOPS_TD
#define POOLDIALECT_IR_MODELOPS_TD

include "PoolDialect/IR/PoolBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Pool_OpaqueOp : Pool_Op<"opaque", [
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "An operator of a model that this dialect does not compute";
  let description = [{
    `kind` is the operator's name in its format, and `options` hold whatever
    the format's exporter needs to write it back. A `stateful` op is never
    removed or reordered. A pooling operator that could not become a pool op
    has the `reason` why.

    ```mlir
    %y = pool.opaque "CONV_2D"(%x, %w)
        : (tensor<1x8x8x3xf32>, tensor<4x1x1x3xf32>) -> tensor<1x8x8x4xf32>
    ```
  }];
  let arguments = (ins StrAttr:$kind, Variadic<AnyType>:$inputs,
                       OptionalAttr<DictionaryAttr>:$options,
                       UnitAttr:$stateful, OptionalAttr<StrAttr>:$reason);
  let results = (outs Variadic<AnyType>:$outputs);
  let assemblyFormat = [{
    $kind `(` $inputs `)`
    oilist(`stateful` $stateful | `reason` $reason | `options` $options)
    attr-dict `:` functional-type($inputs, $outputs)
  }];
}

#endif // POOLDIALECT_IR_MODELOPS_TD
