//===- Target.cpp - The machine that code is made for ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Target.h"

#include "../Pipelines/KernelABI.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/ARMTargetParser.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/RISCVTargetParser.h"
#include "llvm/TargetParser/SubtargetFeature.h"
#include "llvm/TargetParser/X86TargetParser.h"

#include <mutex>

using namespace mlir;
using namespace mlir::pool;
using llvm::createStringError;
using llvm::Triple;

namespace {
struct TargetChoice {
  Triple triple;
  std::string cpu;
  llvm::SubtargetFeatures features;
  llvm::TargetOptions options;
};
} // namespace

static bool is32BitArm(const Triple &triple) {
  return triple.isARM() || triple.isThumb();
}

static void chooseHostCPU(TargetChoice &choice) {
  choice.cpu = llvm::sys::getHostCPUName();
  for (const auto &feature : llvm::sys::getHostCPUFeatures())
    choice.features.AddFeature(feature.first(), feature.second);
}

static std::string getBaselineCPU(const Triple &triple) {
  if (triple.isX86())
    return triple.isArch64Bit() ? "x86-64" : "i686";
  if (triple.isRISCV())
    return triple.isArch64Bit() ? "generic-rv64" : "generic-rv32";
  if (triple.isAArch64() && triple.isMacOSX())
    return "apple-m1";
  if (is32BitArm(triple) && triple.getSubArch() != Triple::NoSubArch)
    return llvm::ARM::getARMCPUForArch(triple).str();
  return "generic";
}

/// Chooses the architecture version, the floating-point unit and the float ABI.
static void completeArm(TargetChoice &choice) {
  namespace ARM = llvm::ARM;
  Triple &triple = choice.triple;
  bool isGeneric = choice.cpu == "generic";
  ARM::ArchKind arch = isGeneric ? ARM::parseArch(triple.getArchName())
                                 : ARM::parseCPUArch(choice.cpu);
  if (arch == ARM::ArchKind::INVALID)
    arch = ARM::ArchKind::ARMV7A;
  bool isThumb =
      triple.isThumb() ||
      ARM::parseArchProfile(ARM::getArchName(arch)) == ARM::ProfileKind::M;
  triple.setArchName(
      (Twine(isThumb ? "thumb" : "arm") + ARM::getSubArch(arch)).str());

  bool isHard = triple.isHardFloatABI();
  bool usesFPU = isHard || triple.isAndroid();
  ARM::FPUKind unit = ARM::getDefaultFPU(choice.cpu, arch);
  if (isGeneric && arch == ARM::ArchKind::ARMV7A && isHard)
    unit = ARM::FK_VFPV3_D16;
  std::vector<StringRef> features;
  ARM::getFPUFeatures(usesFPU ? unit : ARM::FK_NONE, features);
  if (!usesFPU)
    features.insert(features.end(), {"+soft-float", "-mve"});
  if (arch == ARM::ArchKind::ARMV6M || arch == ARM::ArchKind::ARMV8MBaseline)
    features.emplace_back("+strict-align");
  for (StringRef feature : features)
    choice.features.AddFeature(feature);
  choice.options.FloatABIType =
      isHard ? llvm::FloatABI::Hard : llvm::FloatABI::Soft;
}

static void addBaselineFeatures(TargetChoice &choice) {
  const Triple &triple = choice.triple;
  if (is32BitArm(triple))
    completeArm(choice);
  if (triple.isAArch64())
    choice.features.AddFeature("+neon");
  if (triple.isRISCV() && StringRef(choice.cpu).starts_with("generic"))
    choice.features = llvm::SubtargetFeatures(
        isBareMetal(triple) ? "+m,+a,+c" : "+m,+a,+f,+d,+c");
}

/// Returns whether `cpu`, a name that the backend knows, has the word size.
static bool fitsWordSize(const Triple &triple, StringRef cpu) {
  if (triple.isRISCV())
    return llvm::RISCV::parseCPU(cpu, triple.isArch64Bit());
  if (triple.isX86() && triple.isArch64Bit())
    return llvm::X86::parseArchX86(cpu, /*Only64Bit=*/true) !=
           llvm::X86::CK_None;
  return true;
}

/// Checks the names that a user gave; LLVM would only warn, or abort.
static llvm::Error checkNames(const llvm::Target &backend, const Triple &triple,
                              StringRef cpu, StringRef features) {
  std::unique_ptr<llvm::MCSubtargetInfo> known(
      backend.createMCSubtargetInfo(triple, "", ""));
  if (!cpu.empty() &&
      !(known->isCPUStringValid(cpu) && fitsWordSize(triple, cpu)))
    return createStringError("unknown CPU '" + cpu + "' for " + triple.str() +
                             "; `llc -mtriple=" + triple.str() +
                             " -mcpu=help` lists them");
  llvm::SubtargetFeatures list(features);
  for (StringRef feature : list.getFeatures()) {
    auto isNamed = [&](const llvm::SubtargetFeatureKV &entry) {
      return feature.drop_front() == entry.Key;
    };
    if (!llvm::SubtargetFeatures::hasFlag(feature) ||
        llvm::none_of(known->getAllProcessorFeatures(), isNamed))
      return createStringError("unknown feature '" + feature + "' for " +
                               triple.str() + "; write +name or -name");
  }
  return llvm::Error::success();
}

static llvm::Expected<const llvm::Target *> findBackend(const Triple &triple,
                                                        StringRef spelling) {
  static std::once_flag initialized;
  std::call_once(initialized, [] {
    llvm::InitializeAllTargets();
    llvm::InitializeAllTargetMCs();
    llvm::InitializeAllAsmPrinters();
  });
  bool isSupported =
      triple.isLittleEndian() &&
      (triple.isX86() || triple.isAArch64() || is32BitArm(triple) ||
       triple.isRISCV() || triple.isWasm());
  std::string ignored;
  const llvm::Target *backend =
      llvm::TargetRegistry::lookupTarget(triple, ignored);
  if (!isSupported || !backend)
    return createStringError(
        "unknown target '" + spelling +
        "'; expected a little-endian x86, AArch64, Arm, RISC-V or WebAssembly "
        "triple, such as aarch64-linux-gnu");
  return backend;
}

/// RISC-V passes floats in the widest float registers that the CPU has.
static std::string getRISCVABI(const llvm::Target &backend,
                               const TargetChoice &choice) {
  std::unique_ptr<llvm::MCSubtargetInfo> cpu(backend.createMCSubtargetInfo(
      choice.triple, choice.cpu, choice.features.getString()));
  std::string abi = choice.triple.isArch64Bit() ? "lp64" : "ilp32";
  if (cpu->checkFeatures("+d"))
    return abi + "d";
  return cpu->checkFeatures("+f") ? abi + "f" : abi;
}

llvm::Expected<std::unique_ptr<llvm::TargetMachine>>
pool::createTargetMachine(const LoweringOptions &options) {
  TargetChoice choice;
  choice.triple = getTriple(options);
  llvm::Expected<const llvm::Target *> backend =
      findBackend(choice.triple, options.target);
  if (!backend)
    return backend.takeError();
  bool isHost = options.target.empty() &&
                (options.cpu.empty() || options.cpu == "native");
  if (llvm::Error error =
          checkNames(**backend, choice.triple, isHost ? "" : options.cpu,
                     options.features))
    return error;

  if (isHost) {
    chooseHostCPU(choice);
  } else {
    choice.cpu =
        options.cpu.empty() ? getBaselineCPU(choice.triple) : options.cpu;
    addBaselineFeatures(choice);
  }
  choice.features.addFeaturesVector(
      llvm::SubtargetFeatures(options.features).getFeatures());
  if (choice.triple.isRISCV())
    choice.options.MCOptions.ABIName = getRISCVABI(**backend, choice);

  bool isStatic = isBareMetal(choice.triple) || choice.triple.isWasm();
  // Lets a firmware's linker drop the functions that it does not call.
  choice.options.FunctionSections = isStatic;
  return std::unique_ptr<llvm::TargetMachine>((*backend)->createTargetMachine(
      choice.triple, choice.cpu, choice.features.getString(), choice.options,
      isStatic ? llvm::Reloc::Static : llvm::Reloc::PIC_, std::nullopt,
      llvm::CodeGenOptLevel::Aggressive));
}

bool pool::hasF16Conversions(const llvm::TargetMachine &machine) {
  const Triple &triple = machine.getTargetTriple();
  const llvm::MCSubtargetInfo *cpu = machine.getMCSubtargetInfo();
  if (triple.isX86())
    return cpu->checkFeatures("+f16c");
  if (is32BitArm(triple))
    return cpu->checkFeatures("+fp16");
  if (triple.isRISCV())
    return cpu->checkFeatures("+zfhmin");
  return triple.isAArch64();
}
