// What it takes to load one graph of a SavedModel. The graph itself stays serialized.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace headrace {

// The views are into the bytes that it was read from. What the file lacks is empty.
struct ServedGraph {
  struct Asset {
    std::string_view tensor;  // which is fed the file's path
    std::string_view file;    // within the folder of assets
  };

  std::string_view meta_graph_def;
  std::string_view graph_def;
  std::string_view prefix_tensor;  // which is fed the checkpoint's prefix
  std::string_view restore_op;
  std::string_view main_op;
  std::vector<Asset> assets;
};

// The graph of a serialized SavedModel that has exactly these tags. Throws NotFound if there is
// none, and InvalidArgument for damage or for an asset that lies outside its folder.
ServedGraph FindServedGraph(std::string_view saved_model, const std::set<std::string_view>& tags);

}  // namespace headrace
