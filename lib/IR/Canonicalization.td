//===- Canonicalization.td - Canonical shapes of IR -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_LIB_IR_CANONICALIZATION_TD
#define POOLDIALECT_LIB_IR_CANONICALIZATION_TD

include "Rewriting.td"

def HasOneReader : Constraint<CPred<"hasOneReader($0)">, "has one reader">;
def IsAbsent : Constraint<CPred<"!$0">, "is absent">;
def InheritAttributes : NativeCodeCallVoid<"inheritAttributes($0, $1)">;

// sqrt(avg(x * x)) = l2(x), by the definition of `pool.l2`.
def FuseRootMeanSquare : Pat<
  (Math_SqrtOp:$root
    (Pool_AvgOp:$mean (Arith_MulFOp $x, $x, $_),
                      $window, $channelsFirst, $countPadding, $clamp),
    $_),
  (Pool_L2Op:$l2 $x, $window, $channelsFirst, $countPadding, $clamp,
                 (location $root)),
  [(IsAbsent $clamp), (HasOneReader $mean)],
  [(InheritAttributes $l2, $root)]>;

// l2(|x|) = l2(-x) = l2(x), and likewise for lp.
multiclass IgnoresSign<Op pool> {
  def Abs : Pat<Match<pool, "pool", (ins (Math_AbsFOp $x, $_))>.shape,
                (WithInput $pool, $x)>;
  def Neg : Pat<Match<pool, "pool", (ins (Arith_NegFOp $x, $_))>.shape,
                (WithInput $pool, $x)>;
}
defm DropSign_L2 : IgnoresSign<Pool_L2Op>;
defm DropSign_Lp : IgnoresSign<Pool_LpOp>;

#endif // POOLDIALECT_LIB_IR_CANONICALIZATION_TD
