//===- Run.cpp - Runs, checks and times a file ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Driver.h"

#include "../Execution/CodeGen.h"
#include "../Execution/Entries.h"
#include "PoolDialect/Execution/JIT.h"
#include "PoolDialect/Reference/Interpreter.h"
#include "PoolDialect/Support/Npy.h"
#include "llvm/Support/Allocator.h"
#include "llvm/Support/MemoryBuffer.h"

#include <chrono>

using namespace mlir;
using namespace mlir::pool;
using Tensors = SmallVector<HostTensor>;

//===----------------------------------------------------------------------===//
// Timing
//===----------------------------------------------------------------------===//

/// Returns the median time of a call of `work`. Calls are timed in batches that
/// are long enough for the clock.
static double measureMicroseconds(function_ref<void()> work) {
  constexpr double kBatchMicroseconds = 1e3, kTotalMicroseconds = 2e5;
  constexpr size_t kFewestBatches = 3;
  auto timeBatch = [&](int64_t calls) {
    auto start = std::chrono::steady_clock::now();
    for (int64_t call = 0; call < calls; ++call)
      work();
    return std::chrono::duration<double, std::micro>(
               std::chrono::steady_clock::now() - start)
        .count();
  };
  work();
  int64_t calls = 1;
  while (timeBatch(calls) < kBatchMicroseconds)
    calls *= 2;
  SmallVector<double> times;
  for (double total = 0;
       total < kTotalMicroseconds || times.size() < kFewestBatches;)
    total += times.emplace_back(timeBatch(calls));
  llvm::sort(times);
  return times[times.size() / 2] / calls;
}

/// Times `kernel` on buffers that start at cache lines, as a runtime's do.
static double measureKernel(const JitKernel &kernel,
                            ArrayRef<HostTensor> inputs,
                            ArrayRef<HostTensor> outputs) {
  llvm::BumpPtrAllocator memory;
  auto copyAligned = [&](const HostTensor &tensor) -> void * {
    void *copy = memory.Allocate(tensor.getBytes().size(), llvm::Align(64));
    llvm::copy(tensor.getBytes(), static_cast<char *>(copy));
    return copy;
  };
  SmallVector<const void *> sources(llvm::map_range(inputs, copyAligned));
  SmallVector<void *> targets(llvm::map_range(outputs, copyAligned));
  SmallVector<Shape> shapes;
  for (const HostTensor &input : inputs)
    shapes.emplace_back(input.getShape());
  return measureMicroseconds(
      [&] { (void)kernel.invoke(sources, targets, shapes); });
}

//===----------------------------------------------------------------------===//
// One function
//===----------------------------------------------------------------------===//

static FailureOr<Tensors> readTensors(ArrayRef<std::string> paths,
                                      TypeRange types, MLIRContext *context) {
  Tensors tensors;
  Location loc = UnknownLoc::get(context);
  for (auto [path, type] : llvm::zip_equal(paths, types)) {
    auto file = llvm::MemoryBuffer::getFileOrSTDIN(path);
    if (!file)
      return emitError(loc)
             << "cannot read " << path << ": " << file.getError().message();
    llvm::Expected<HostTensor> tensor = readNpy(**file, cast<TensorType>(type));
    if (!tensor)
      return report(loc, tensor.takeError());
    tensors.push_back(std::move(*tensor));
  }
  return tensors;
}

static SmallVector<RankedTensorType> getTypes(ArrayRef<HostTensor> tensors) {
  return llvm::map_to_vector(tensors, std::mem_fn(&HostTensor::getType));
}

namespace {
/// Does with one function and its inputs what a job asks for.
class Runner {
public:
  Runner(const RunJob &job, func::FuncOp function, ArrayRef<HostTensor> inputs)
      : job(job), function(function), inputs(inputs) {}

  FailureOr<RunReport> run();
  ArrayRef<HostTensor> getOutputs() const { return outputs; }

private:
  LogicalResult compute(func::FuncOp optimized);
  LogicalResult compare();
  LogicalResult benchmark(func::FuncOp optimized);
  void announce(StringRef step) {
    job.onProgress(function.getName() + ": " + step);
  }

  const RunJob &job;
  /// As it was before any rewrite.
  func::FuncOp function;
  ArrayRef<HostTensor> inputs;
  std::optional<JitKernel> kernel;
  Tensors outputs;
  RunReport result;
};
} // namespace

LogicalResult Runner::compute(func::FuncOp optimized) {
  if (!job.interpret) {
    announce("compiling");
    kernel = JitKernel::compile(optimized, job.lowering);
    if (!kernel)
      return failure();
  }
  announce("running");
  FailureOr<Tensors> results =
      kernel ? kernel->run(inputs) : interpret(optimized, inputs);
  if (failed(results))
    return failure();
  outputs = std::move(*results);
  return success();
}

static bool canInterpret(func::FuncOp function) {
  return llvm::all_of(function.front().without_terminator(),
                      [](Operation &op) { return isInterpretable(&op); });
}

LogicalResult Runner::compare() {
  std::optional<ReferenceResults> reference;
  if (job.check || (!job.expected.empty() && canInterpret(function))) {
    announce("checking");
    reference = ReferenceResults::compute(function, inputs);
    if (!reference)
      return failure();
  }
  if (job.check)
    result.check = reference->compare(outputs);
  if (job.expected.empty())
    return success();
  FailureOr<Tensors> expected = readTensors(
      job.expected,
      SmallVector<Type>(result.outputs.begin(), result.outputs.end()),
      function.getContext());
  if (failed(expected))
    return failure();
  result.expect = reference ? reference->compare(outputs, *expected)
                            : compareTensors(outputs, *expected);
  return success();
}

LogicalResult Runner::benchmark(func::FuncOp optimized) {
  announce("timing");
  if (!kernel) {
    result.microseconds =
        measureMicroseconds([&] { (void)interpret(optimized, inputs); });
    return success();
  }
  result.microseconds = measureKernel(*kernel, inputs, outputs);
  if (job.lowering.engine == Engine::Linalg)
    return success();
  announce("timing the linalg engine");
  LoweringOptions stock = job.lowering;
  stock.engine = Engine::Linalg;
  FailureOr<JitKernel> baseline = JitKernel::compile(optimized, stock);
  if (failed(baseline))
    return failure();
  result.linalgMicroseconds = measureKernel(*baseline, inputs, outputs);
  return success();
}

static void reportMismatch(func::FuncOp function,
                           const std::optional<Comparison> &comparison,
                           StringRef source) {
  if (comparison && !comparison->matches())
    emitError(function.getLoc())
        << "'" << function.getName() << "' differs from " << source << " in "
        << comparison->numMismatches
        << " element(s); the first: " << comparison->firstMismatch;
}

FailureOr<RunReport> Runner::run() {
  FailureOr<Entry> optimized = extractFunction(function);
  if (failed(optimized) ||
      (job.optimize && failed(optimize(*optimized->module))) ||
      failed(compute(optimized->function)))
    return failure();
  result.name = function.getName();
  result.operators = describeOperators(function);
  result.optimizedOperators = describeOperators(optimized->function);
  result.inputs = getTypes(inputs);
  result.outputs = getTypes(outputs);
  if (failed(compare()) ||
      (job.benchmark && failed(benchmark(optimized->function))))
    return failure();
  reportMismatch(function, result.check, "the interpreter");
  reportMismatch(function, result.expect, "--expect");
  return result;
}

//===----------------------------------------------------------------------===//
// One file
//===----------------------------------------------------------------------===//

static LogicalResult checkFileCounts(const RunJob &job, func::FuncOp function) {
  auto check = [&](StringRef flag, size_t given, size_t needed,
                   StringRef role) -> LogicalResult {
    if (given == needed || (given == 0 && role == "result"))
      return success();
    return emitError(function.getLoc())
           << "'" << function.getName() << "' has " << needed << " " << role
           << (needed == 1 ? "" : "s") << ", but " << flag << " names " << given
           << (given == 1 ? " file" : " files");
  };
  unsigned results = function.getNumResults();
  return success(
      succeeded(check("--input", job.inputs.size(), function.getNumArguments(),
                      "input")) &&
      succeeded(check("--output", job.outputs.size(), results, "result")) &&
      succeeded(check("--expect", job.expected.size(), results, "result")));
}

/// Runs the whole entry on the job's .npy files.
static LogicalResult runOnFiles(const RunJob &job, ModuleOp module,
                                Report &found) {
  FailureOr<Entry> entry = extractEntry(module, job);
  if (failed(entry) || failed(checkComputable(entry->function)) ||
      failed(checkFileCounts(job, entry->function)))
    return failure();
  FailureOr<Tensors> inputs = readTensors(
      job.inputs, entry->function.getArgumentTypes(), module.getContext());
  if (failed(inputs))
    return failure();
  Runner runner(job, entry->function, *inputs);
  FailureOr<RunReport> run = runner.run();
  if (failed(run))
    return failure();
  found.runs.push_back(*run);
  if (!run->matches())
    return success();

  SmallVector<OutputFile> files;
  for (auto [path, output] : llvm::zip(job.outputs, runner.getOutputs()))
    files.push_back({path, [tensor = &output](raw_ostream &os) {
                       writeNpy(*tensor, os);
                       return success();
                     }});
  return writeFiles(files, job, module.getContext());
}

static FailureOr<RunReport> runOnRandomData(const RunJob &job,
                                            func::FuncOp region) {
  if (failed(checkComputable(region)))
    return failure();
  // The stored sizes go with the stored inputs, and not with other ones.
  FailureOr<InputTypes> chosen =
      chooseInputTypes(region, /*useStoredShapes=*/job.shapes.empty());
  if (failed(chosen))
    return failure();
  Tensors inputs;
  for (auto [seed, type] : llvm::enumerate(chosen->types)) {
    if (llvm::Error error = HostTensor::checkType(type))
      return report(region.getLoc(), std::move(error));
    inputs.push_back(HostTensor::getRandom(type, seed));
  }
  FailureOr<RunReport> run = Runner(job, region, inputs).run();
  if (succeeded(run))
    run->hasChosenSizes = chosen->areChosen;
  return run;
}

/// Runs the pooling regions of the job's entry, or else of every function.
static LogicalResult runRegions(const RunJob &job, ModuleOp module,
                                Report &found) {
  std::optional<Entry> entry;
  if (!job.entry.empty() || !job.shapes.empty()) {
    entry = extractEntry(module, job);
    if (!entry)
      return failure();
    module = *entry->module;
  }
  OwningOpRef<ModuleOp> outlined = outlineRegions(module);
  if (!outlined)
    return failure();
  for (func::FuncOp region : getRegions(*outlined)) {
    FailureOr<RunReport> run = runOnRandomData(job, region);
    if (failed(run))
      return failure();
    found.runs.push_back(*run);
  }
  found.opaque = describeOpaquePools(module);
  return success();
}

FailureOr<Report> pool::runFile(const RunJob &job, MLIRContext *context) {
  job.onProgress("reading " + job.file);
  OwningOpRef<ModuleOp> module = loadFile(job, context);
  if (!module)
    return failure();
  if (module->getBody()->empty())
    return emitError(UnknownLoc::get(context), "the file is empty");
  Report found{job.file, {}, {}};
  bool hasFiles =
      !job.inputs.empty() || !job.outputs.empty() || !job.expected.empty();
  if (failed((hasFiles ? runOnFiles : runRegions)(job, *module, found)))
    return failure();
  return found;
}
