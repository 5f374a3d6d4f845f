//===- QuantizationOps.td - Ops between reals and codes -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_IR_QUANTIZATIONOPS_TD
#define POOLDIALECT_IR_QUANTIZATIONOPS_TD

include "PoolDialect/IR/PoolBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Pool_QuantizeOp : Pool_Op<"quantize", [Pure, SameOperandsAndResultShape]> {
  let summary = "Rounds reals to the nearest code";
  let description = [{
    Divides by the scale in f32, rounds, adds the zero point and saturates.
    Ties round away from zero, as in TFLite, or with `ties_to_even` as in ONNX.
    NaN gives the zero point. Unlike `quant.qcast`, it never folds away.

    ```mlir
    %q = pool.quantize %x
        : tensor<4xf32> -> tensor<4x!quant.uniform<i8:f32, 0.5:3>>
    ```
  }];
  let arguments = (ins RankedTensorOf<[F32]>:$input, UnitAttr:$ties_to_even);
  let results = (outs Pool_QuantizedTensor:$result);
  let assemblyFormat = [{
    $input (`ties_to_even` $ties_to_even^)? attr-dict
    `:` type($input) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Pool_DequantizeOp
    : Pool_Op<"dequantize", [Pure, SameOperandsAndResultShape]> {
  let summary = "Gives the reals that codes stand for";
  let description = [{
    Subtracts the zero point and multiplies by the scale in f32.

    ```mlir
    %x = pool.dequantize %q
        : tensor<4x!quant.uniform<i8:f32, 0.5:3>> -> tensor<4xf32>
    ```
  }];
  let arguments = (ins Pool_QuantizedTensor:$input);
  let results = (outs RankedTensorOf<[F32]>:$result);
  let assemblyFormat = "$input attr-dict `:` type($input) `->` type($result)";
}

#endif // POOLDIALECT_IR_QUANTIZATIONOPS_TD
