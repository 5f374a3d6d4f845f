//===- Stacks.td - Rules that merge stacked pools -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_LIB_TRANSFORMS_OPTIMIZE_STACKS_TD
#define POOLDIALECT_LIB_TRANSFORMS_OPTIMIZE_STACKS_TD

include "Optimize/Rules.td"

class Merges<Op op, list<dag> conditions> : Pat<
  Match<op, "outer", (ins Match<op, "inner", (ins $x)>.shape)>.shape,
  (Build<"merge", 2> $outer, $inner),
  !listconcat([(OneReader<"the inner pool"> $inner),
               (Check<"mergesWindows", 2> $outer, $inner)], conditions)>;

// A maximum of maxima is the maximum over the union of their windows.
foreach op = [Pool_MaxOp, Pool_MinOp] in
  def MergeExtrema_#op
      : Merges<op, [(Check<"agreeOnNan", 2> $outer, $inner)]>;

// An average of averages is one average if each cell counts exactly once.
foreach op = [Pool_AvgOp, Pool_L2Op, Pool_SumOp, Pool_LpOp] in
  def MergeSums_#op : Merges<op, [
    (HasNoClamp $inner), (Check<"weighsEvenly", 2> $outer, $inner),
    (MayRound $outer)]>;

#endif // POOLDIALECT_LIB_TRANSFORMS_OPTIMIZE_STACKS_TD
