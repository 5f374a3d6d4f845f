//===- Passes.td - Passes to and from other dialects ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_CONVERSION_PASSES_TD
#define POOLDIALECT_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertPoolToLinalgPass
    : Pass<"convert-pool-to-linalg", "::mlir::ModuleOp"> {
  let summary = "Lower pool ops to linalg on tensors";
  let description = [{
    The portable lowering: its output needs only upstream passes. Ops of other
    dialects stay as they are.
  }];
}

def ConvertPoolToAffinePass
    : Pass<"convert-pool-to-affine", "::mlir::ModuleOp"> {
  let summary = "Lower pool ops to tuned vector loops";
  let description = [{
    Turns each pool, with its fused neighbours, into a private function of
    `affine`, `scf` and `vector` ops on buffers. It takes pools on tensors or,
    after bufferization, on buffers, and leaves ops of other dialects alone.
  }];
  let options = [
    Option<"target", "target", "std::string", "",
           "The target triple (default: the host's)">,
    Option<"cpu", "cpu", "std::string", "",
           "The CPU (default: the host's, or the target's baseline)">,
    Option<"features", "features", "std::string", "",
           "Features that differ from the CPU's, as in +neon,-sve">,
    Option<"threads", "threads", "unsigned", "1",
           "The threads that a large pool is split among, by `scf.parallel`">,
    Option<"maxStack", "max-stack", "int64_t", "131072",
           "The bytes of scratch memory that a kernel may take on the stack">,
    Option<"schedule", "schedule", "std::string", "",
           "Use this schedule wherever it applies: tile, slide, line, "
           "scan or reduce">,
  ];
  let dependentDialects = ["::mlir::affine::AffineDialect",
                           "::mlir::bufferization::BufferizationDialect",
                           "::mlir::func::FuncDialect",
                           "::mlir::memref::MemRefDialect",
                           "::mlir::vector::VectorDialect"];
}

def ConvertPoolToTosaPass : Pass<"convert-pool-to-tosa"> {
  let summary = "Lower pool ops to TOSA";
  let description = [{
    Gives ops of TOSA 1.0 at level 8K, or an error at each pool op that says why
    TOSA cannot express it. Quantized tensors are pooled as their codes, between
    `quant.scast` ops. Ops of other dialects stay as they are.
  }];
  let dependentDialects = ["::mlir::quant::QuantDialect",
                           "::mlir::tosa::TosaDialect"];
}

def ConvertTosaToPoolPass : Pass<"convert-tosa-to-pool"> {
  let summary = "Raise TOSA's pools to pool ops";
  let description = [{
    Replaces `tosa.avg_pool2d` and `tosa.max_pool2d`, with a `tosa.pad` before
    them that the window can take over. An integer average keeps TOSA's rounding
    around the zero point. A pool that has no exact equivalent stays as it is,
    as do all other ops.
  }];
  let dependentDialects = ["::mlir::pool::PoolDialect"];
}

def ConvertLinalgToPoolPass : Pass<"convert-linalg-to-pool"> {
  let summary = "Raise linalg's pools to pool ops";
  let description = [{
    Replaces the named pooling ops on tensors and their generic forms, with a
    `tensor.pad` before them that the window can take over. A sum that is then
    divided by its windows' sizes becomes `pool.avg`. Whatever the `outs` hold
    keeps its effect, and integer sums still wrap around. A pool that has no
    exact equivalent stays as it is, as do all other ops.
  }];
  let dependentDialects = ["::mlir::pool::PoolDialect"];
}

#endif // POOLDIALECT_CONVERSION_PASSES_TD
