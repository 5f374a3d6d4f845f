//===- VectorTarget.cpp - What schedules know of a CPU --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "VectorTarget.h"

#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/SubtargetFeature.h"

#include <mutex>

using namespace llvm;
using mlir::pool::VectorTarget;

static VectorTarget describe(const MCSubtargetInfo &cpu) {
  const Triple &triple = cpu.getTargetTriple();
  if (triple.isX86() && !cpu.checkFeatures("+soft-float")) {
    if (cpu.checkFeatures("+avx512bw,+avx512vl"))
      return {64, 32, /*hasMasks=*/true};
    int64_t registers = triple.isArch64Bit() ? 16 : 8;
    return {cpu.checkFeatures("+avx2") ? 32 : 16, registers};
  }
  if (triple.isAArch64() && cpu.checkFeatures("+neon"))
    return {16, 32, /*hasMasks=*/false, /*hasFloatMaximum=*/true};
  if (triple.isARM() || triple.isThumb()) {
    if (cpu.checkFeatures("+neon"))
      return {16, 16};
    if (cpu.checkFeatures("+mve"))
      return {16, 8, /*hasMasks=*/true};
  }
  if (triple.isRISCV() && cpu.checkFeatures("+zve32x,+zvl128b"))
    return {cpu.checkFeatures("+zvl256b") ? 32 : 16, 32, /*hasMasks=*/true};
  if (triple.isWasm() && cpu.checkFeatures("+simd128"))
    return {16, 16, /*hasMasks=*/false, /*hasFloatMaximum=*/true};
  return {0, 8};
}

Expected<VectorTarget> VectorTarget::lookUp(StringRef tripleName, StringRef cpu,
                                            StringRef features) {
  static std::once_flag initialized;
  std::call_once(initialized, [] {
    InitializeAllTargetInfos();
    InitializeAllTargetMCs();
  });

  SubtargetFeatures allFeatures;
  if (cpu == "native" || (tripleName.empty() && cpu.empty())) {
    cpu = sys::getHostCPUName();
    for (const auto &feature : sys::getHostCPUFeatures())
      allFeatures.AddFeature(feature.first(), feature.second);
  }
  allFeatures.addFeaturesVector(SubtargetFeatures(features).getFeatures());

  Triple triple(tripleName.empty() ? sys::getProcessTriple()
                                   : Triple::normalize(tripleName));
  std::string reason;
  const Target *target = TargetRegistry::lookupTarget(triple, reason);
  if (!target)
    return createStringError("unknown target '" + tripleName + "'");
  using Subtarget = std::unique_ptr<MCSubtargetInfo>;
  if (!cpu.empty() && !Subtarget(target->createMCSubtargetInfo(triple, "", ""))
                           ->isCPUStringValid(cpu))
    return createStringError("unknown CPU '" + cpu + "' for " + triple.str());
  Subtarget subtarget(
      target->createMCSubtargetInfo(triple, cpu, allFeatures.getString()));
  VectorTarget result = describe(*subtarget);
  result.hasMultiplyAdd =
      result.vectorBytes > 0 &&
      (triple.isX86() ? subtarget->checkFeatures("+fma") : triple.isAArch64());
  result.has32BitIndex = triple.isArch32Bit();
  return result;
}
