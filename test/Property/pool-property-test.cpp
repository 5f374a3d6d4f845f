//===- pool-property-test.cpp - Engines against the interpreter -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Draws random functions and data, and checks both compiled engines against the
// interpreter. A case depends only on the seed and its number, and runs in a
// process of its own, so that a crash or a hang is reported like a mismatch.

#include "Cases.h"
#include "GuardedBuffer.h"
#include "PoolDialect/Execution/JIT.h"
#include "PoolDialect/Reference/Compare.h"
#include "PoolDialect/Support/Npy.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/TargetParser/Host.h"

#include <cstring>
#include <sys/wait.h>
#include <unistd.h>

using namespace mlir;
using namespace mlir::pool;
using namespace mlir::pool::test;
namespace cl = llvm::cl;

static cl::OptionCategory category("Property test options");
static cl::opt<unsigned> seed("seed", cl::init(1), cl::cat(category));
static cl::opt<unsigned> firstCase("first", cl::desc("The first case's number"),
                                   cl::cat(category));
static cl::opt<unsigned> numCases("cases", cl::init(300), cl::cat(category));
static cl::opt<std::string>
    onlyOp("op", cl::desc("Draw only this op, as in avg"), cl::cat(category));
static cl::opt<std::string>
    onlyElement("type", cl::desc("Draw only this type, as in f32 or qi8"),
                cl::cat(category));
static cl::opt<int64_t> work("work", cl::init(60000),
                             cl::desc("The most taps in an ordinary case"),
                             cl::cat(category));
static cl::list<Engine>
    onlyEngines("engine",
                cl::values(clEnumValN(Engine::Tuned, "tuned", ""),
                           clEnumValN(Engine::Linalg, "linalg", "")),
                cl::desc("Test only this engine"), cl::cat(category));
static cl::opt<std::string>
    onlySchedule("schedule", cl::desc("Force this schedule in every case"),
                 cl::cat(category));
static cl::opt<std::string> savePrefix(
    "save",
    cl::desc("Write a failing case to PREFIX.mlir and PREFIX.RUN.N.npy"),
    cl::value_desc("PREFIX"), cl::cat(category));
static cl::opt<bool> verbose("verbose", cl::desc("Print every case"),
                             cl::cat(category));

static constexpr unsigned kSecondsPerCase = 300;

static LoweringOptions drawTunedOptions(Dice &dice, unsigned number) {
  static const char *const kSchedules[] = {"",     "tile", "slide", "",
                                           "line", "scan", "reduce"};
  LoweringOptions options;
  options.schedule = onlySchedule.getNumOccurrences()
                         ? onlySchedule.getValue()
                         : kSchedules[number % std::size(kSchedules)];
  // Older CPUs have narrower vectors.
  const char *cpu = dice.pick({"", "", "x86-64", "haswell"});
  if (llvm::sys::getHostCPUFeatures().lookup("avx2"))
    options.cpu = cpu;
  if (dice.percent(25))
    options.maxStack = dice.pick({512, 2048, 16384});
  options.threads = dice.pick({1, 1, 1, 2, 3});
  return options;
}

static std::string describe(const LoweringOptions &options) {
  if (options.engine == Engine::Linalg)
    return "linalg";
  return llvm::formatv("tuned (schedule={0} cpu={1} max-stack={2} threads={3})",
                       options.schedule, options.cpu,
                       options.maxStack ? std::to_string(*options.maxStack)
                                        : "",
                       options.threads);
}

static LogicalResult fail(const Twine &message) {
  llvm::errs() << "// " << message << "\n";
  return failure();
}

/// Runs `kernel` on buffers with the given placement.
static FailureOr<SmallVector<HostTensor>>
runGuarded(const JitKernel &kernel, ArrayRef<HostTensor> tensors,
           TypeRange resultTypes, GuardedBuffer::Placement placement) {
  std::vector<GuardedBuffer> buffers;
  auto allocate = [&](const HostTensor &tensor) -> GuardedBuffer & {
    return buffers.emplace_back(tensor.getBytes().size(),
                                tensor.getElementSize(), placement);
  };
  SmallVector<Shape> inputShapes, outputShapes;
  SmallVector<const void *> inputs;
  for (const HostTensor &input : tensors) {
    GuardedBuffer &buffer = allocate(input);
    llvm::copy(input.getBytes(), buffer.getBytes().begin());
    buffer.makeReadOnly();
    inputs.push_back(buffer.getBytes().data());
    inputShapes.emplace_back(input.getShape());
  }
  KernelStatus status = kernel.getOutputShapes(inputShapes, outputShapes);
  if (status != KernelStatus::Success)
    return fail(describeStatus(status));

  SmallVector<HostTensor> results;
  SmallVector<void *> outputs;
  for (auto [shape, type] : llvm::zip_equal(outputShapes, resultTypes)) {
    results.emplace_back(cast<RankedTensorType>(type).clone(shape));
    outputs.push_back(allocate(results.back()).getBytes().data());
  }
  status = kernel.invoke(inputs, outputs, inputShapes);
  if (status != KernelStatus::Success)
    return fail(describeStatus(status));
  for (auto [result, buffer] :
       llvm::zip_equal(results, llvm::drop_begin(buffers, inputs.size()))) {
    if (!buffer.areSurroundingsIntact())
      return fail("bytes next to an output were overwritten");
    llvm::copy(buffer.getBytes(), result.getBytes().begin());
  }
  return results;
}

/// LLVM would unroll whole nests of the linalg engine's small static loops, and
/// then take seconds to schedule them.
static void stopFullUnrolling() {
  StringRef name = "unroll-full-max-count";
  cl::getRegisteredOptions().lookup(name)->addOccurrence(0, name, "0");
}

static LogicalResult checkEngine(Case &testCase, const LoweringOptions &options,
                                 ArrayRef<ReferenceResults> references) {
  if (options.engine == Engine::Linalg)
    stopFullUnrolling();
  FailureOr<JitKernel> kernel = JitKernel::compile(testCase.function, options);
  if (failed(kernel))
    return failure();
  for (auto [run, reference] : llvm::enumerate(references)) {
    for (auto placement : {GuardedBuffer::AtEnd, GuardedBuffer::AtStart,
                           GuardedBuffer::Unaligned}) {
      auto results = runGuarded(*kernel, testCase.runs[run],
                                testCase.function.getResultTypes(), placement);
      if (failed(results))
        return failure();
      Comparison comparison = reference.compare(*results);
      if (!comparison.matches())
        return fail(Twine(comparison.numMismatches) + " mismatches in run " +
                    Twine(run) + ": " + comparison.firstMismatch);
    }
  }
  return success();
}

static LogicalResult runInChild(function_ref<LogicalResult()> check) {
  pid_t child = fork();
  if (child == 0) {
    alarm(kSecondsPerCase);
    _exit(failed(check()));
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) != child)
    return fail(strerror(errno));
  if (WIFSIGNALED(status))
    return fail(strsignal(WTERMSIG(status)));
  return success(WEXITSTATUS(status) == 0);
}

static void printCase(Case &testCase, raw_ostream &os) {
  for (auto [run, inputs] : llvm::enumerate(testCase.runs))
    os << "// run " << run << ": " << inputs.front().getType() << "\n";
  testCase.function.print(os, OpPrintingFlags().useLocalScope());
  os << "\n\n";
}

static void saveCase(Case &testCase) {
  auto save = [](const Twine &suffix, function_ref<void(raw_ostream &)> write) {
    llvm::ExitOnError()(
        llvm::writeToOutput((savePrefix + suffix).str(), [&](raw_ostream &os) {
          write(os);
          return llvm::Error::success();
        }));
  };
  save(".mlir", [&](raw_ostream &os) { printCase(testCase, os); });
  for (size_t run : llvm::seq(testCase.runs.size()))
    for (size_t index : llvm::seq(testCase.runs[run].size()))
      save("." + Twine(run) + "." + Twine(index) + ".npy",
           [&](raw_ostream &os) { writeNpy(testCase.runs[run][index], os); });
}

static LogicalResult runCase(unsigned number, MLIRContext *context) {
  Dice dice(seed, number);
  FailureOr<Case> testCase =
      drawCase(dice, {onlyOp, onlyElement, work}, context);
  if (failed(testCase))
    return fail("cannot draw case " + Twine(number));
  if (verbose)
    printCase(*testCase, llvm::errs());

  LoweringOptions linalg;
  linalg.engine = Engine::Linalg;
  SmallVector<ReferenceResults> references;
  for (ArrayRef<HostTensor> inputs : testCase->runs)
    if (auto results = ReferenceResults::compute(testCase->function, inputs);
        succeeded(results))
      references.push_back(*results);
  SmallVector<std::string> culprits;
  if (references.size() != testCase->runs.size())
    culprits.push_back("the interpreter");
  for (const LoweringOptions &options :
       {linalg, drawTunedOptions(dice, number)})
    if (references.size() == testCase->runs.size() &&
        (onlyEngines.empty() ||
         llvm::is_contained(onlyEngines, options.engine)) &&
        failed(runInChild(
            [&] { return checkEngine(*testCase, options, references); })))
      culprits.push_back(describe(options));
  if (culprits.empty())
    return success();

  llvm::errs() << "// FAILED: --seed " << seed << " --first " << number
               << " --cases 1 on " << llvm::join(culprits, " and ") << "\n";
  printCase(*testCase, llvm::errs());
  if (!savePrefix.empty())
    saveCase(*testCase);
  return failure();
}

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  cl::HideUnrelatedOptions(category);
  cl::ParseCommandLineOptions(argc, argv, "Tests random pools\n");
  std::unique_ptr<MLIRContext> context = createContext();
  // Otherwise each child would load them again.
  context->loadAllAvailableDialects();
  unsigned numFailures = 0;
  for (unsigned number : llvm::seq<unsigned>(firstCase, firstCase + numCases))
    numFailures += failed(runCase(number, context.get()));
  llvm::outs() << numCases << " cases, " << numFailures << " failed\n";
  return numFailures != 0;
}
