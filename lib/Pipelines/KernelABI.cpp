//===- KernelABI.cpp - The C calling convention of kernels ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "KernelABI.h"

#include "MemoryPlan.h"
#include "Steps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::pool;

bool pool::isBareMetal(const llvm::Triple &triple) {
  return triple.getOS() == llvm::Triple::UnknownOS;
}

namespace {

/// Builds the C functions around an entry. Their arguments are memrefs of
/// static shape, which lower to bare pointers.
class WrapperBuilder {
public:
  WrapperBuilder(func::FuncOp entry, MemoryPlan plan, StringRef symbol);

  bool needsWorkspace() const { return !plan.temporaryEntries.empty(); }

  void addOutputShapes();
  void addWorkspaceSize();
  /// Adds the function that computes, with a workspace if it needs one.
  func::FuncOp addRunner();
  /// Adds the function that allocates the workspace for `runner`.
  void addAllocatingRunner(func::FuncOp runner);

private:
  void placeTemporaries();
  func::FuncOp startFunction(StringRef suffix, TypeRange arguments,
                             Type result);
  void returnAfterPlanning(ValueRange shapes,
                           function_ref<Value(Value table)> ifPlanned,
                           function_ref<Value(Value status)> otherwise);
  Value createStatus(KernelStatus status) {
    return arith::ConstantIntOp::create(builder, llvm::to_underlying(status),
                                        32);
  }
  SmallVector<Type> getRunnerArguments();

  func::FuncOp entry;
  MemoryPlan plan;
  StringRef symbol;
  ImplicitLocOpBuilder builder;
  /// The entry's type before its results became arguments.
  FunctionType type;
  /// One for each dynamic input.
  SmallVector<Type> shapeTypes;
};

} // namespace

WrapperBuilder::WrapperBuilder(func::FuncOp entry, MemoryPlan plan,
                               StringRef symbol)
    : entry(entry), plan(std::move(plan)), symbol(symbol),
      builder(entry.getLoc(), entry.getContext()),
      type(entry.getFunctionType()),
      shapeTypes(
          llvm::map_range(getDynamicTypes(type.getInputs()), getShapeType)) {
  moveResultsToArguments(entry);
  if (needsWorkspace())
    placeTemporaries();
  (void)entry.insertResult(0, builder.getI32Type(), {});
  markReturnsStatus(entry);
  builder.setInsertionPoint(entry.front().getTerminator());
  entry.front().getTerminator()->setOperands(
      createStatus(KernelStatus::Success));
}

/// Gives the entry a workspace and the plan's table as its last arguments.
void WrapperBuilder::placeTemporaries() {
  auto append = [&](Type argument) -> Value {
    (void)entry.insertArgument(entry.getNumArguments(), argument, {},
                               entry.getLoc());
    return entry.getArguments().back();
  };
  Value workspace = append(getBytesType(entry.getContext()));
  Value table = append(plan.tableType);

  builder.setInsertionPointToStart(&entry.front());
  Value address =
      memref::ExtractAlignedPointerAsIndexOp::create(builder, workspace);
  Value zero = arith::ConstantIndexOp::create(builder, 0);
  Value gap = arith::AndIOp::create(
      builder, arith::SubIOp::create(builder, zero, address),
      arith::ConstantIndexOp::create(builder, kWorkspaceAlignment - 1));
  for (auto [allocation, offsetEntry] : plan.temporaryEntries) {
    builder.setInsertionPoint(allocation);
    Value offset = arith::AddIOp::create(
        builder, gap, loadIndex(builder, table, offsetEntry));
    Value view =
        memref::ViewOp::create(builder, allocation.getType(), workspace, offset,
                               allocation.getDynamicSizes());
    for (Operation *user : llvm::make_early_inc_range(allocation->getUsers()))
      if (isa<memref::DeallocOp>(user))
        user->erase();
    allocation.replaceAllUsesWith(view);
    allocation.erase();
  }
}

func::FuncOp WrapperBuilder::startFunction(StringRef suffix,
                                           TypeRange arguments, Type result) {
  builder.setInsertionPointToEnd(entry->getBlock());
  auto function =
      func::FuncOp::create(builder, (symbol + suffix).str(),
                           builder.getFunctionType(arguments, result));
  function->setAttr("llvm.bareptr", builder.getUnitAttr());
  builder.setInsertionPointToStart(function.addEntryBlock());
  return function;
}

/// Returns what `ifTrue` or `ifFalse` builds, as `condition` says.
static Value createChoice(ImplicitLocOpBuilder &builder, Value condition,
                          function_ref<Value()> ifTrue,
                          function_ref<Value()> ifFalse) {
  auto yielding = [&](function_ref<Value()> build) {
    return [&builder, build](OpBuilder &, Location) {
      scf::YieldOp::create(builder, build());
    };
  };
  return scf::IfOp::create(builder, condition, yielding(ifTrue),
                           yielding(ifFalse))
      .getResult(0);
}

void WrapperBuilder::returnAfterPlanning(ValueRange shapes,
                                         function_ref<Value(Value)> ifPlanned,
                                         function_ref<Value(Value)> otherwise) {
  Value table = memref::AllocaOp::create(builder, plan.tableType);
  SmallVector<Value> operands(shapes);
  operands.push_back(table);
  Value status =
      func::CallOp::create(builder, plan.function, operands).getResult(0);
  Value planned =
      arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, status,
                            createStatus(KernelStatus::Success));
  func::ReturnOp::create(builder,
                         createChoice(
                             builder, planned, [&] { return ifPlanned(table); },
                             [&] { return otherwise(status); }));
}

static Value passOn(Value status) { return status; }

void WrapperBuilder::addOutputShapes() {
  SmallVector<Type> types = shapeTypes;
  llvm::append_range(types, llvm::map_range(type.getResults(), getShapeType));
  ValueRange arguments =
      startFunction(kOutputShapesSuffix, types, builder.getI32Type())
          .getArguments();
  auto copySizes = [&](Value table) {
    for (auto [shape, first] : llvm::zip_equal(
             arguments.drop_front(shapeTypes.size()), plan.resultEntries))
      for (int64_t axis :
           llvm::seq(cast<MemRefType>(shape.getType()).getNumElements()))
        storeIndex(builder, loadIndex(builder, table, first + axis), shape,
                   axis);
    return createStatus(KernelStatus::Success);
  };
  returnAfterPlanning(arguments.take_front(shapeTypes.size()), copySizes,
                      passOn);
}

void WrapperBuilder::addWorkspaceSize() {
  returnAfterPlanning(
      startFunction(kWorkspaceSizeSuffix, shapeTypes, builder.getIndexType())
          .getArguments(),
      [&](Value table) {
        return loadIndex(builder, table, plan.workspaceEntry);
      },
      [&](Value) -> Value {
        return arith::ConstantIndexOp::create(builder, 0);
      });
}

SmallVector<Type> WrapperBuilder::getRunnerArguments() {
  SmallVector<Type> types(type.getNumInputs() + type.getNumResults(),
                          getBytesType(entry.getContext()));
  llvm::append_range(types, shapeTypes);
  return types;
}

func::FuncOp WrapperBuilder::addRunner() {
  SmallVector<Type> types = getRunnerArguments();
  if (needsWorkspace())
    types.push_back(getBytesType(entry.getContext()));
  func::FuncOp runner =
      startFunction(needsWorkspace() ? kWithWorkspaceSuffix : StringLiteral(""),
                    types, builder.getI32Type());
  unsigned inputs = type.getNumInputs();
  unsigned tensors = inputs + type.getNumResults();
  for (unsigned output : llvm::seq(inputs, tensors))
    runner.setArgAttr(output, LLVM::LLVMDialect::getNoAliasAttrName(),
                      builder.getUnitAttr());

  ValueRange shapes = runner.getArguments().slice(tensors, shapeTypes.size());
  auto callEntry = [&](Value table) {
    SmallVector<Value> operands;
    auto nextShape = shapes.begin();
    for (unsigned index : llvm::seq(tensors)) {
      auto buffer = cast<MemRefType>(entry.getArgumentTypes()[index]);
      Value bytes = runner.getArgument(index);
      operands.push_back(
          index < inputs && !buffer.hasStaticShape()
              ? viewWithSizes(builder, bytes, buffer, *nextShape++, 0)
              : viewWithSizes(
                    builder, bytes, buffer, table,
                    index < inputs ? 0 : plan.resultEntries[index - inputs]));
    }
    if (needsWorkspace())
      operands.append({runner.getArguments().back(), table});
    return func::CallOp::create(builder, entry, operands).getResult(0);
  };
  returnAfterPlanning(shapes, callEntry, passOn);
  return runner;
}

void WrapperBuilder::addAllocatingRunner(func::FuncOp runner) {
  SmallVector<Value> operands(
      startFunction("", getRunnerArguments(), builder.getI32Type())
          .getArguments());
  SmallVector<Value> shapes(ArrayRef(operands).take_back(shapeTypes.size()));
  auto allocateAndRun = [&](Value table) {
    auto memory = memref::AllocOp::create(
        builder, MemRefType::get({ShapedType::kDynamic}, builder.getI8Type()),
        loadIndex(builder, table, plan.workspaceEntry));
    auto runAndFree = [&] {
      operands.push_back(viewWithSizes(
          builder, memory, getBytesType(entry.getContext()), nullptr, 0));
      auto call = func::CallOp::create(builder, runner, operands);
      memref::DeallocOp::create(builder, memory);
      return call.getResult(0);
    };
    return createChoice(builder, isAllocated(builder, memory), runAndFree, [&] {
      return createStatus(KernelStatus::OutOfMemory);
    });
  };
  returnAfterPlanning(shapes, allocateAndRun, passOn);
}

LogicalResult pool::createKernelFunctions(ModuleOp module, StringRef symbol,
                                          const llvm::Triple &triple) {
  func::FuncOp entry = *llvm::find_if(module.getOps<func::FuncOp>(),
                                      [](auto f) { return f.isPublic(); });
  if (!entry.getBody().hasOneBlock())
    return entry.emitError("cannot compile a function with several blocks; "
                           "use structured control flow");
  // Names with a dot are never a C function's.
  entry.setPrivate();
  if (failed(SymbolTable(module).rename(entry, (symbol + ".body").str())))
    return failure();

  // This leaves room for sums of sizes and paddings in an index.
  int64_t maxBytes = int64_t(1) << (triple.isArch32Bit() ? 30 : 48);
  FailureOr<MemoryPlan> plan = planMemory(entry, symbol + ".plan", maxBytes);
  if (failed(plan))
    return failure();

  bool isDynamic = !getDynamicTypes(entry.getArgumentTypes()).empty() ||
                   !getDynamicTypes(entry.getResultTypes()).empty();
  WrapperBuilder wrappers(entry, std::move(*plan), symbol);
  if (isDynamic)
    wrappers.addOutputShapes();
  func::FuncOp runner = wrappers.addRunner();
  if (wrappers.needsWorkspace()) {
    wrappers.addWorkspaceSize();
    if (!isBareMetal(triple))
      wrappers.addAllocatingRunner(runner);
  }
  return success();
}
