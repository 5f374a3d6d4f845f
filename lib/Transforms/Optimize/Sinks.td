//===- Sinks.td - Rules that move elementwise ops behind a pool -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_LIB_TRANSFORMS_OPTIMIZE_SINKS_TD
#define POOLDIALECT_LIB_TRANSFORMS_OPTIMIZE_SINKS_TD

include "Optimize/Rules.td"

def IsUniform : Constraint<CPred<"getUniformRange($0, $1).has_value()">>;
def IsPositive : Require<"getUniformRange($0, $1)->lower > 0",
                         "the factor is not positive">;
def IsNotZero : Constraint<CPred<"!getUniformRange($0, $1)->contains({0, 0})">>;

// The error of a sum scales with its terms, which an offset may have shrunk.
def MayCancel : AskRewriter<"allows(Inexactness::FastMath, \"the offset may "
                            "cancel most of the sum's digits\")">;

// pool(f(x)) = f(pool(x)), where `f` binds $f and $x.
class Sinks<Op pool, dag f, list<dag> conditions> : Pat<
  Match<pool, "pool", (ins f)>.shape, (Build<"sink", 3> $pool, $f, $x),
  !listconcat(conditions, [(HasNoClamp $pool),
                           (OneReader<"the elementwise result"> $f)])>;

class SinksConstant<Op pool, dag f, list<dag> conditions>
    : Sinks<pool, f,
            !listconcat([(IsUniform $c, $pool)], conditions, [(Shrinks $pool)])>;

multiclass SinksScale<Op pool, list<dag> conditions> {
  def Left : SinksConstant<pool, (Arith_MulFOp:$f $c, $x, $_), conditions>;
  def Right : SinksConstant<pool, (Arith_MulFOp:$f $x, $c, $_), conditions>;
  def Quotient : SinksConstant<
      pool, (Arith_DivFOp:$f $x, $c, $_),
      !listconcat([(IsNotZero $c, $pool)], conditions)>;
}

multiclass SinksShift<Op pool, list<dag> conditions> {
  def Before : SinksConstant<pool, (Arith_AddFOp:$f $c, $x, $_), conditions>;
  def After : SinksConstant<pool, (Arith_AddFOp:$f $x, $c, $_), conditions>;
  def Difference
      : SinksConstant<pool, (Arith_SubFOp:$f $x, $c, $_), conditions>;
}

// A function that never decreases commutes with a maximum and a minimum.
foreach pool = extrema in {
  defm SinkMonotone_#pool : SinksScale<pool, [(IsPositive $c, $pool)]>;
  defm SinkMonotone_#pool : SinksShift<pool, []>;
  def SinkMonotone_#pool#Root : Sinks<pool, (Math_SqrtOp:$f $x, $_), [
    (Check<"canSinkRoot", 2> $pool, $x), (HasNoEmptyWindow $pool),
    (Shrinks $pool)]>;
  def SinkMonotone_#pool#Quantize : Sinks<pool, (Pool_QuantizeOp:$f $x, $_), [
    (Require<"!getBounds($0).mayBeNan", "a NaN would hide its window"> $x),
    (Shrinks $pool)]>;
  // Codes are narrower than floats, so this pays at any stride.
  def SinkMonotone_#pool#Dequantize
      : Sinks<pool, (Pool_DequantizeOp:$f $x), [(HasNoEmptyWindow $pool)]>;
}

def IsWide : Require<"hasWideFloatElements($0)",
                     "a half type would round the result twice">;

// avg(a·x + b) = a·avg(x) + b
foreach pool = [Pool_AvgOp, Pool_AdaptiveAvgOp, Pool_MeanOp] in {
  defm SinkAffine_#pool : SinksScale<pool, [(IsWide $pool), (MayRound $pool)]>;
  defm SinkAffine_#pool : SinksShift<pool, [
    (Require<"!getPool($0).getCountIncludePad()",
             "the padding that is counted would get the offset too"> $pool),
    (HasNoEmptyWindow $pool), (IsWide $pool), (MayCancel $pool)]>;
}
defm SinkAffine_Sum
    : SinksScale<Pool_SumOp, [(IsWide $pool), (MayRound $pool)]>;

def RestoresCodes : Check<"restoresCodes", 2>;

// quantize(pool(dequantize(q))) = pool(q)
foreach op = !listconcat(extrema, [Pool_AvgOp, Pool_AdaptiveAvgOp, Pool_SumOp,
                                   Pool_MeanOp]) in
  def PoolCodes_#op : Pat<
    (Pool_QuantizeOp:$codes
      Match<op, "pool", (ins (Pool_DequantizeOp $q))>.shape, $_),
    (NativeCodeCall<"PoolBuilder($0).on($1).createInPlaceOf($_builder, $2)">
      $pool, $q, $codes),
    [(RestoresCodes $codes, $q), (Check<"canPoolCodes", 2> $codes, $pool),
     (OneReader<"the float pool"> $pool)]>;

// The same, once SinkMonotone has moved the first op.
def PoolCodes_Sunk : Pat<
  (Pool_QuantizeOp:$codes (Pool_DequantizeOp $q), $_), (replaceWithValue $q),
  [(IsPool $q), (RestoresCodes $codes, $q),
   (Constraint<CPred<"$0.getType() == $1.getType()">> $codes, $q)]>;

#endif // POOLDIALECT_LIB_TRANSFORMS_OPTIMIZE_SINKS_TD
