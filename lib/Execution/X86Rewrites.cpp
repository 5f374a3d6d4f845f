//===- X86Rewrites.cpp - What LLVM misses or breaks on x86 ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "X86Rewrites.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsX86.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace {
/// The multiplications of 16-bit lanes in one size of register.
struct WordMultiplications {
  StringRef feature;
  unsigned lanes;
  Intrinsic::ID high, highUnsigned, highRounded;
};
} // namespace

constexpr WordMultiplications kWordMultiplications[] = {
    {"+avx512bw", 32, Intrinsic::x86_avx512_pmulh_w_512,
     Intrinsic::x86_avx512_pmulhu_w_512, Intrinsic::x86_avx512_pmul_hr_sw_512},
    {"+avx2", 16, Intrinsic::x86_avx2_pmulh_w, Intrinsic::x86_avx2_pmulhu_w,
     Intrinsic::x86_avx2_pmul_hr_sw},
    {"+ssse3", 8, Intrinsic::x86_sse2_pmulh_w, Intrinsic::x86_sse2_pmulhu_w,
     Intrinsic::x86_ssse3_pmul_hr_sw_128}};

/// LLVM never forms the multiplication that rounds. It misses the others once
/// it has hoisted the widening of a multiplier out of a loop.
static Value *selectMultiplication(Instruction &result,
                                   const MCSubtargetInfo &cpu) {
  auto *type = dyn_cast<FixedVectorType>(result.getType());
  if (!type || !type->getElementType()->isIntegerTy(16))
    return nullptr;
  Value *value = nullptr, *multiplier = nullptr;
  auto highHalf = [&](auto widened) {
    return m_Trunc(
        m_LShr(m_Mul(widened, m_Value(multiplier)), m_SpecificInt(16)));
  };
  Intrinsic::ID WordMultiplications::*kind = nullptr;
  auto quadrupled = m_SExt(m_NSWShl(m_Value(value), m_SpecificInt(2)));
  if (match(&result, m_AShr(m_Add(highHalf(quadrupled), m_One()), m_One())))
    kind = &WordMultiplications::highRounded;
  else if (match(&result, highHalf(m_SExt(m_Value(value)))))
    kind = &WordMultiplications::high;
  else if (match(&result, highHalf(m_ZExt(m_Value(value)))))
    kind = &WordMultiplications::highUnsigned;
  if (!kind || value->getType() != type)
    return nullptr;
  const DataLayout &layout = result.getDataLayout();
  unsigned bits =
      kind == &WordMultiplications::highUnsigned
          ? computeKnownBits(multiplier, layout).countMaxActiveBits()
          : ComputeMaxSignificantBits(multiplier, layout);
  const auto *found = find_if(kWordMultiplications, [&](const auto &size) {
    return type->getNumElements() % size.lanes == 0 &&
           cpu.checkFeatures(size.feature);
  });
  if (bits > 16 || multiplier->getType()->getScalarSizeInBits() < 32 ||
      found == std::end(kWordMultiplications))
    return nullptr;

  IRBuilder<> builder(&result);
  multiplier = builder.CreateTrunc(multiplier, type);
  SmallVector<Value *> parts;
  for (unsigned lane = 0; lane < type->getNumElements(); lane += found->lanes) {
    SmallVector<int, 16> mask = createSequentialMask(lane, found->lanes, 0);
    parts.push_back(builder.CreateIntrinsic(
        found->*kind, {builder.CreateShuffleVector(value, mask),
                       builder.CreateShuffleVector(multiplier, mask)}));
  }
  return parts.size() == 1 ? parts[0] : concatenateVectors(builder, parts);
}

static bool isApproximateRoot(const Instruction &instruction) {
  auto *type = dyn_cast<FixedVectorType>(instruction.getType());
  return match(&instruction, m_Sqrt(m_Value())) &&
         instruction.hasApproxFunc() && type && type->getNumElements() == 16 &&
         type->getElementType()->isFloatTy();
}

/// Refines a 14-bit estimate by one step of Newton's method, to within one unit
/// in the last place. Zeros and infinity are their own roots.
static Value *estimateRoot(Instruction &root) {
  IRBuilder<> builder(&root);
  Value *square = root.getOperand(0);
  Value *inverse =
      builder.CreateIntrinsic(Intrinsic::x86_avx512_rsqrt14_ps_512,
                              {square, square, builder.getInt16(UINT16_MAX)});
  Value *estimate = builder.CreateFMul(square, inverse);
  Value *error =
      builder.CreateFMA(builder.CreateFNeg(estimate), estimate, square);
  Value *slope =
      builder.CreateFMul(inverse, ConstantFP::get(square->getType(), 0.5));
  // The table has four bits for each class of the square: 1 passes it through.
  constexpr unsigned kZero = 2, kPlusInfinity = 5;
  Constant *table = ConstantInt::get(
      VectorType::getInteger(cast<VectorType>(square->getType())),
      1 << 4 * kZero | 1 << 4 * kPlusInfinity);
  constexpr unsigned kCurrentRounding = 4;
  return builder.CreateIntrinsic(Intrinsic::x86_avx512_mask_fixupimm_ps_512,
                                 {builder.CreateFMA(error, slope, estimate),
                                  square, table, builder.getInt32(0),
                                  builder.getInt16(UINT16_MAX),
                                  builder.getInt32(kCurrentRounding)});
}

static void selectInstructions(Function &function, const MCSubtargetInfo &cpu) {
  bool hasEstimate = cpu.checkFeatures("+avx512f");
  for (BasicBlock &block : function) {
    unsigned roots = 0;
    // Backwards, so that a pattern is found before its parts are.
    for (Instruction &instruction : reverse(block)) {
      Value *selected = selectMultiplication(instruction, cpu);
      // The divider is slow, but works beside the multipliers.
      if (hasEstimate && isApproximateRoot(instruction) && roots++ % 3 == 1)
        selected = estimateRoot(instruction);
      if (selected)
        instruction.replaceAllUsesWith(selected);
    }
  }
}

/// Returns the lane from which on `shuffle` takes a run of its two operands'
/// lanes, wrapping around. Any lane of a splat stands for the others.
static std::optional<int> getRotation(const ShuffleVectorInst &shuffle) {
  ArrayRef<int> mask = shuffle.getShuffleMask();
  int lanes = mask.size();
  auto isFromSplat = [&](int from) {
    auto *constant = dyn_cast<Constant>(shuffle.getOperand(from / lanes));
    return constant && constant->getSplatValue(/*AllowPoison=*/true);
  };
  for (int first = 1; first < 2 * lanes; ++first) {
    auto fits = [&](int lane) {
      int from = mask[lane], wanted = (first + lane) % (2 * lanes);
      return from == PoisonMaskElem || from == wanted ||
             (from / lanes == wanted / lanes && isFromSplat(from));
    };
    if (first != lanes && all_of(seq(lanes), fits))
      return first;
  }
  return std::nullopt;
}

/// LLVM rotates floats with instructions that take a register of indices and
/// overwrite an operand. Integers get `valignd`, and a fence on a third type
/// keeps the shuffle from going back to floats.
static void rotateAsIntegers(ShuffleVectorInst &shuffle) {
  IRBuilder<> builder(&shuffle);
  constexpr unsigned kLanes = 16;
  auto *floats = FixedVectorType::get(builder.getFloatTy(), kLanes);
  if (shuffle.getType() != floats || shuffle.changesLength() ||
      shuffle.isSingleSource())
    return;
  std::optional<int> first = getRotation(shuffle);
  if (!first)
    return;
  auto getOperand = [&](unsigned index) {
    Value *operand = shuffle.getOperand(index);
    if (auto *constant = dyn_cast<Constant>(operand))
      if (Constant *splat = constant->getSplatValue(/*AllowPoison=*/true))
        operand = builder.CreateVectorSplat(kLanes, splat);
    return builder.CreateBitCast(operand, VectorType::getInteger(floats));
  };
  Value *low = getOperand(*first / kLanes),
        *high = getOperand(1 - *first / kLanes);
  Value *rotated = builder.CreateShuffleVector(
      low, high, createSequentialMask(*first % kLanes, kLanes, 0));
  auto *doubles = FixedVectorType::get(builder.getDoubleTy(), kLanes / 2);
  shuffle.replaceAllUsesWith(builder.CreateBitCast(
      builder.CreateArithmeticFence(builder.CreateBitCast(rotated, doubles),
                                    doubles),
      floats));
  shuffle.eraseFromParent();
}

/// On Zen 4, sums and maxima share two pipes, and one of those with shuffles,
/// while the multipliers idle. They take some sums as products with 1, and some
/// maxima as a comparison and a blend. A fence keeps LLVM from undoing either,
/// and neither changes a bit of the result.
static void useIdlePipes(BasicBlock &block) {
  constexpr unsigned kSumsPerProduct = 3, kExtremaPerBlend = 6;
  auto *floats = FixedVectorType::get(Type::getFloatTy(block.getContext()), 16);
  SmallVector<Instruction *> sums, extrema;
  size_t shuffles = 0;
  for (Instruction &instruction : block) {
    if (instruction.getType() != floats)
      continue;
    shuffles += isa<ShuffleVectorInst>(instruction);
    if (instruction.getOpcode() == Instruction::FAdd)
      sums.push_back(&instruction);
    else if (match(&instruction, m_OrdOrUnordFMax(m_Value(), m_Value())) ||
             match(&instruction, m_OrdOrUnordFMin(m_Value(), m_Value())))
      extrema.push_back(&instruction);
  }
  if (3 * shuffles < sums.size() + extrema.size())
    return;

  IRBuilder<> builder(
      &*block.getParent()->getEntryBlock().getFirstInsertionPt());
  Value *one =
      builder.CreateArithmeticFence(ConstantFP::get(floats, 1), floats);
  for (size_t index = kSumsPerProduct - 1; index < sums.size();
       index += kSumsPerProduct) {
    Instruction *sum = sums[index];
    builder.SetInsertPoint(sum);
    sum->replaceAllUsesWith(
        builder.CreateFMA(sum->getOperand(0), one, sum->getOperand(1)));
    sum->eraseFromParent();
  }
  for (size_t index = kExtremaPerBlend - 1; index < extrema.size();
       index += kExtremaPerBlend) {
    Instruction *select = extrema[index];
    builder.SetInsertPoint(select);
    select->setOperand(
        2, builder.CreateArithmeticFence(select->getOperand(2), floats));
  }
}

/// Returns the lane that `mask` selects, if it is a constant that selects one.
static std::optional<unsigned> getOnlyLane(Value *mask) {
  auto *constant = dyn_cast<Constant>(mask);
  auto *type = dyn_cast<FixedVectorType>(mask->getType());
  if (!constant || !type)
    return std::nullopt;
  SmallVector<unsigned> lanes;
  for (unsigned lane : seq(type->getNumElements()))
    if (isa_and_present<ConstantInt>(constant->getAggregateElement(lane)) &&
        constant->getAggregateElement(lane)->isOneValue())
      lanes.push_back(lane);
  return lanes.size() == 1 ? std::optional(lanes.front()) : std::nullopt;
}

/// With AVX-512, LLVM 22 compiles a masked store of one lane of a truncated
/// vector to a store of the untruncated element, which overruns the buffer.
static void unmaskOneLane(Instruction &store) {
  std::optional<unsigned> lane = getOnlyLane(store.getOperand(2));
  if (!lane)
    return;
  IRBuilder<> builder(&store);
  Value *element = builder.CreateExtractElement(store.getOperand(0), *lane);
  Value *address = builder.CreateConstGEP1_32(element->getType(),
                                              store.getOperand(1), *lane);
  builder.CreateAlignedStore(element, address, Align(1));
  store.eraseFromParent();
}

void mlir::pool::rewriteX86BeforeOptimizing(llvm::Module &module,
                                            const MCSubtargetInfo &cpu) {
  for (Function &function : module)
    selectInstructions(function, cpu);
}

void mlir::pool::rewriteX86AfterOptimizing(llvm::Module &module,
                                           const MCSubtargetInfo &cpu) {
  if (cpu.getCPU() == "znver4")
    for (Function &function : module)
      for_each(function, useIdlePipes);
  for (Function &function : module)
    for (Instruction &instruction :
         make_early_inc_range(instructions(function)))
      if (auto *shuffle = dyn_cast<ShuffleVectorInst>(&instruction))
        rotateAsIntegers(*shuffle);
      else if (match(&instruction, m_Intrinsic<Intrinsic::masked_store>()))
        unmaskOneLane(instruction);
}
