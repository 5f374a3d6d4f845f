//===- Channels.td - Rules on batches and channels ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_LIB_TRANSFORMS_OPTIMIZE_CHANNELS_TD
#define POOLDIALECT_LIB_TRANSFORMS_OPTIMIZE_CHANNELS_TD

include "Optimize/Rules.td"
include "mlir/Dialect/Tensor/IR/TensorOps.td"

// pool(concat(a, b)) = concat(pool(a), pool(b)), which copies less.
foreach op = [Pool_AvgOp, Pool_L2Op, Pool_LpOp, Pool_MaxOp, Pool_MinOp,
              Pool_SumOp, Pool_AdaptiveAvgOp, Pool_AdaptiveMaxOp] in
  def SinkConcat_#op : Pat<
    Match<op, "pool", (ins (Tensor_ConcatOp:$joined $_, $parts))>.shape,
    (Build<"poolEachPart", 2> $pool, $joined),
    [(Require<"joinsOtherAxis($0, $1)",
              "the parts are joined along a pooled axis"> $pool, $joined),
     (Shrinks $pool), (OneReader<"the concatenation"> $joined)]>;

// slice(pool(x)) = pool(slice(x)), which pools less.
def HoistSlice : Pat<
  Match<Tensor_ExtractSliceOp, "sliced", (ins $pool)>.shape,
  (Build<"sliceFirst", 2> $sliced, $pool),
  [(IsPool $pool), (KeepsRank $pool),
   (Check<"selectsFewChannels", 2> $sliced, $pool),
   (OneReader<"the pool"> $pool)]>;

#endif // POOLDIALECT_LIB_TRANSFORMS_OPTIMIZE_CHANNELS_TD
