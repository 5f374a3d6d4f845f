//===- Pads.td - Rules that fold a pad into a pool ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_LIB_TRANSFORMS_OPTIMIZE_PADS_TD
#define POOLDIALECT_LIB_TRANSFORMS_OPTIMIZE_PADS_TD

include "Optimize/Rules.td"
include "mlir/Dialect/Tensor/IR/TensorOps.td"

class FoldsPad<Op op, string keepsValues> : Pat<
  Match<op, "pool", (ins Match<Tensor_PadOp, "pad", (ins $x)>.shape)>.shape,
  (Build<"foldPad", 2> $pool, $pad),
  [(Check<"isFoldablePad", 2> $pool, $pad),
   (Check<keepsValues, 2> $pool, $pad), (OneReader<"the padded tensor"> $pad)]>;

// Zeros add nothing to a sum, and an average can count them.
foreach op = [Pool_AvgOp, Pool_L2Op, Pool_SumOp, Pool_LpOp] in
  def FoldZeroPad_#op : FoldsPad<op, "addsNothing">;

// Cells that never decide a maximum need not be there.
foreach op = [Pool_MaxOp, Pool_MinOp] in
  def FoldLosingPad_#op : FoldsPad<op, "neverWins">;

#endif // POOLDIALECT_LIB_TRANSFORMS_OPTIMIZE_PADS_TD
