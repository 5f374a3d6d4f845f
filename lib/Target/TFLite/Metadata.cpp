//===- Metadata.cpp - Metadata that a rewrite can make stale --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Metadata.h"
#include "Operators.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StableHashing.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::pool::tflite;

constexpr StringLiteral kMinRuntimeName = "min_runtime_version";

bool pool::tflite::pinsTensorNumbers(const Model &model) {
  for (const Subgraph &graph : model.subgraphs)
    for (const Tensor &tensor : graph.tensors)
      if (tensor.quantization && tensor.quantization->details)
        return true;
  return llvm::any_of(model.metadata, [](const Metadata &entry) {
    return entry.name == "COMPRESSION_METADATA";
  });
}

namespace {
/// Hashes of the parts of a model that metadata can describe.
class Fingerprints {
public:
  explicit Fingerprints(const Model &model) {
    for (const Subgraph &graph : model.subgraphs) {
      add(graphs, graph.inputs);
      add(graphs, graph.outputs);
      for (const Tensor &tensor : graph.tensors) {
        add(graphs, tensor.shape);
        add(graphs, {tensor.type, tensor.data.empty()});
      }
      for (const Operator &op : graph.operators) {
        add(graphs, {op.code, op.version});
        add(graphs, op.inputs);
        add(graphs, op.outputs);
      }
    }
    const Subgraph &main = model.subgraphs.front();
    for (const std::vector<int32_t> *list : {&main.inputs, &main.outputs}) {
      add(ports, list->size());
      for (int32_t index : *list)
        add(ports, main.tensors[index].type);
    }
  }

  /// Returns 0 for metadata that no rewrite affects.
  int64_t get(StringRef name) const {
    if (name == "TFLITE_METADATA")
      return ports;
    bool describesGraphs = llvm::is_contained<StringRef>(
        {kMinRuntimeName, "OfflineMemoryAllocation",
         "model_control_dependencies", "ONE_op_table",
         "ONE_execution_plan_table"},
        name);
    return describesGraphs ? graphs : 0;
  }

private:
  static void add(llvm::stable_hash &hash, ArrayRef<int32_t> values) {
    hash = llvm::stable_hash_combine(hash, values.size());
    for (int32_t value : values)
      hash = llvm::stable_hash_combine(hash, value);
  }

  llvm::stable_hash graphs = 0, ports = 0;
};
} // namespace

void pool::tflite::takeFingerprints(Model &model) {
  Fingerprints fingerprints(model);
  for (Metadata &entry : model.metadata)
    entry.fingerprint = fingerprints.get(entry.name);
}

static llvm::VersionTuple getNeededRelease(const Model &model) {
  llvm::VersionTuple needed;
  for (const Subgraph &graph : model.subgraphs)
    for (const Operator &op : graph.operators)
      needed = std::max(needed, getFirstRelease(op));
  return needed;
}

/// Only raises the version, as that of most opaque operators is not known here.
static void raiseMinRuntime(Metadata &entry, llvm::VersionTuple needed,
                            llvm::StringSaver &saver) {
  llvm::VersionTuple stated;
  if (stated.tryParse(entry.data.split('\0').first) || stated >= needed)
    return;
  std::string text = needed.getAsString();
  text.resize(16);
  entry.data = saver.save(text);
}

void pool::tflite::refreshMetadata(Model &model, llvm::StringSaver &saver,
                                   function_ref<void(const Twine &)> warn) {
  Fingerprints fingerprints(model);
  llvm::VersionTuple needed = getNeededRelease(model);
  std::vector<Metadata> kept;
  for (Metadata &entry : model.metadata) {
    if (entry.fingerprint != fingerprints.get(entry.name)) {
      if (entry.name != kMinRuntimeName) {
        warn("dropped the metadata '" + entry.name +
             "', which describes the model as it was before a rewrite");
        llvm::erase(model.metadataBuffers, static_cast<int32_t>(entry.buffer));
        continue;
      }
      raiseMinRuntime(entry, needed, saver);
    }
    kept.push_back(entry);
  }
  model.metadata = std::move(kept);
}
