//===- Clamps.td - Rules for clamps next to a pool ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_LIB_TRANSFORMS_OPTIMIZE_CLAMPS_TD
#define POOLDIALECT_LIB_TRANSFORMS_OPTIMIZE_CLAMPS_TD

include "Optimize/Rules.td"
include "mlir/Dialect/Quant/IR/QuantOps.td"

def IsClamp : Constraint<CPred<"ElementwiseClamp::match($0).has_value()">>;

// clamp(pool(x)) = pool(x) with that clamp
foreach op = [Arith_MaximumFOp, Arith_MinimumFOp, Arith_MaxNumFOp,
              Arith_MinNumFOp, Arith_MaxSIOp, Arith_MinSIOp,
              quant_StorageCastOp] in
  def FuseClamp_#op : Pat<
    Match<op, "clamp", (ins $x)>.shape, (Build<"fuseClamp", 1> $clamp),
    [(IsClamp $clamp), (Check<"canFuseClamp", 1> $clamp)]>;

// max(clamp(x)) = max(x) with that clamp
foreach op = extrema in
  def SinkClamp_#op : Pat<
    Match<op, "pool", (ins $clamp)>.shape,
    (Build<"sinkClamp", 2> $pool, $clamp),
    [(IsClamp $clamp), (OneReader<"the clamp"> $clamp),
     (HasNoEmptyWindow $pool), (Check<"canSinkClamp", 2> $pool, $clamp)]>;

// avg(relu(x·x)) = avg(x·x), which uncovers an L2 pool.
foreach op = [Pool_AvgOp, Pool_SumOp, Pool_MeanOp] in
  def DropIdleClamp_#op : Pat<
    Match<op, "pool", (ins $clamp)>.shape,
    (WithInput $pool,
               (NativeCodeCall<"ElementwiseClamp::match($0)->input"> $clamp)),
    [(IsClamp $clamp), (Check<"isIdleClamp", 1> $clamp)]>;

#endif // POOLDIALECT_LIB_TRANSFORMS_OPTIMIZE_CLAMPS_TD
