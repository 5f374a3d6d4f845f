//===- PoolBase.td - The pool dialect and its types -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_IR_POOLBASE_TD
#define POOLDIALECT_IR_POOLBASE_TD

include "mlir/IR/OpBase.td"

def Pool_Dialect : Dialect {
  let name = "pool";
  let cppNamespace = "::mlir::pool";
  let summary = "Pooling with one exact meaning";
  let description = [{
    Named ops say what is computed: they are what users write, importers make
    and patterns match. They expand to one structured op, `pool.reduce_window`,
    for which every lowering is written. Elementwise work and padding use the
    upstream `arith`, `math` and `tensor` ops.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::math::MathDialect",
    "::mlir::quant::QuantDialect",
    "::mlir::tensor::TensorDialect",
  ];
  let useDefaultAttributePrinterParser = 1;
  let hasConstantMaterializer = 1;
  let hasCanonicalizer = 1;
  let extraClassDeclaration = [{
  private:
    void registerAttributes();
  }];
}

class Pool_Op<string mnemonic, list<Trait> traits = []>
    : Op<Pool_Dialect, mnemonic, traits>;

// The element types (rule T1).
def Pool_Float : AnyTypeOf<[F16, BF16, F32, F64]>;
def Pool_Integer : Type<CPred<"::mlir::pool::isPoolableInteger($_self)">,
                        "signed 8-, 16- or 32-bit or unsigned 8-bit integer">;
def Pool_Quantized : Type<CPred<"::mlir::pool::isPoolableQuantized($_self)">,
                          "per-tensor uniform quantized i8, u8 or i16">;

def Pool_Tensor : RankedTensorOf<[Pool_Float, Pool_Integer, Pool_Quantized]>;
def Pool_FloatTensor : RankedTensorOf<[Pool_Float]>;
def Pool_QuantizedTensor : RankedTensorOf<[Pool_Quantized]>;
def Pool_IndexTensor : RankedTensorOf<[I64]>;

#endif // POOLDIALECT_IR_POOLBASE_TD
