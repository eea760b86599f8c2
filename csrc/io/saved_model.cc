#include "io/saved_model.h"

#include <initializer_list>

#include "base/status.h"
#include "base/wire.h"
#include "graph/attr_proto.h"

namespace headrace {
namespace {

// clang-format off
namespace saved_model { enum Field { kMetaGraph = 2 }; }
namespace meta_graph {
enum Field { kInfo = 1, kGraph = 2, kSaver = 3, kCollection = 4, kSignature = 5, kAsset = 6 };
}
namespace meta_info { enum Field { kTag = 4 }; }
namespace saver { enum Field { kPrefixTensor = 1, kRestoreOp = 3 }; }
namespace collection { enum Field { kNodes = 1, kAnys = 5, kValue = 1 }; }
namespace any { enum Field { kValue = 2 }; }
namespace signature { enum Field { kOutput = 2 }; }
namespace tensor_info { enum Field { kName = 1 }; }
namespace asset { enum Field { kTensor = 1, kFile = 2 }; }
// clang-format on

using Views = std::vector<std::string_view>;

// Every value that a path of fields leads to.
Views All(std::string_view message, std::initializer_list<int> path) {
  Views found = {message};
  for (const int field : path) {
    Views inner;
    for (const std::string_view each : found) {
      for (WireReader reader(each); reader.Next();) {
        if (reader.field() == field) inner.push_back(reader.Bytes());
      }
    }
    found.swap(inner);
  }
  return found;
}

std::string_view One(std::string_view message, std::initializer_list<int> path) {
  const Views found = All(message, path);
  return found.empty() ? std::string_view() : found.back();
}

std::string_view MapValue(std::string_view message, int field, std::string_view key) {
  for (const std::string_view entry : All(message, {field})) {
    if (const auto [name, value] = ReadMapEntry(entry); name == key) return value;
  }
  return {};
}

std::string_view MainOp(std::string_view meta) {
  // Newer writers keep it as the one output of a signature.
  constexpr std::string_view kInit = "__saved_model_init_op";
  const std::string_view init = MapValue(meta, meta_graph::kSignature, kInit);
  if (!init.empty()) return One(MapValue(init, signature::kOutput, kInit), {tensor_info::kName});
  for (const std::string_view key : {"saved_model_main_op", "legacy_init_op"}) {
    const Views ops =
        All(MapValue(meta, meta_graph::kCollection, key), {collection::kNodes, collection::kValue});
    if (ops.size() > 1) throw InvalidArgument("Expected exactly one op in ", key);
    if (!ops.empty()) return ops[0];
  }
  return {};
}

std::vector<ServedGraph::Asset> Assets(std::string_view meta) {
  Views listed = All(meta, {meta_graph::kAsset});
  if (listed.empty()) {
    listed = All(MapValue(meta, meta_graph::kCollection, "saved_model_assets"),
                 {collection::kAnys, collection::kValue, any::kValue});
  }
  std::vector<ServedGraph::Asset> assets;
  for (const std::string_view each : listed) {
    const std::string_view file = One(each, {asset::kFile});
    if (file.starts_with('/') || StrCat('/', file, '/').find("/../") != std::string::npos)
      throw InvalidArgument("The asset '", file, "' lies outside the SavedModel");
    assets.push_back({One(each, {asset::kTensor, tensor_info::kName}), file});
  }
  return assets;
}

}  // namespace

ServedGraph FindServedGraph(std::string_view saved_model, const std::set<std::string_view>& tags) {
  std::string offered;
  for (const std::string_view meta : All(saved_model, {saved_model::kMetaGraph})) {
    const Views own = All(meta, {meta_graph::kInfo, meta_info::kTag});
    if (std::set(own.begin(), own.end()) != tags) {
      offered += StrCat(" { ", StrJoin(own, " "), " }");
      continue;
    }
    return {.meta_graph_def = meta,
            .graph_def = One(meta, {meta_graph::kGraph}),
            .prefix_tensor = One(meta, {meta_graph::kSaver, saver::kPrefixTensor}),
            .restore_op = One(meta, {meta_graph::kSaver, saver::kRestoreOp}),
            .main_op = MainOp(meta),
            .assets = Assets(meta)};
  }
  throw NotFound("Could not find meta graph def matching supplied tags: { ", StrJoin(tags, " "),
                 " }. The SavedModel has:", offered.empty() ? " none" : offered);
}

}  // namespace headrace
