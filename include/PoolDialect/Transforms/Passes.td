//===- Passes.td - Passes within the pool dialect -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_TRANSFORMS_PASSES_TD
#define POOLDIALECT_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

def PoolExpandPass : Pass<"pool-expand", "::mlir::ModuleOp"> {
  let summary = "Expand named pools to `pool.reduce_window`";
  let description = [{
    Writes out each named op's arithmetic, and fuses the pad before it and the
    elementwise ops around it into the regions of one `pool.reduce_window`.

    Quantized and unsigned tensors become signless integers. Where another
    dialect's op still needs the original type, a cast stands between the two.
  }];
  let options = [
    Option<"fuse", "fuse", "bool", "true",
           "Fuse pads and elementwise neighbours">,
  ];
  let dependentDialects = ["::mlir::pool::PoolDialect",
                           "::mlir::linalg::LinalgDialect",
                           "::mlir::scf::SCFDialect"];
}

#endif // POOLDIALECT_TRANSFORMS_PASSES_TD
