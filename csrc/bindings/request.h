// What a run's fetches and feed keys mean in a graph, and a cache of that.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <memory_resource>
#include <span>
#include <unordered_map>
#include <vector>

#include "graph.h"
#include "run_arguments.h"
#include "tensors.h"

namespace headrace::bindings {

// A headrace._client.request.Request, in the terms of the C API. Python works one out once, and is
// called again only for composite tensors and to word errors.
class Request {
 public:
  Request(py::object source, const Graph& graph);

  const std::vector<TF_Output>& inputs() const { return inputs_; }
  const std::vector<TF_Output>& outputs() const { return outputs_; }
  const std::vector<TF_Operation*>& targets() const { return targets_; }
  py::handle source() const { return source_; }

  // One array for each input, of its type and checked against its static shape.
  std::pmr::vector<ArrayView> ConvertFeeds(const RunArguments& arguments, const Status& status,
                                           std::pmr::memory_resource* memory) const;
  // The value of each leaf of the fetches, from a tensor for each output, which it takes over.
  std::pmr::vector<py::object> ConvertResults(std::span<OwnedTensor> tensors,
                                              std::pmr::memory_resource* memory) const;

  // Null until the first whole run.
  Owned<HR_PreparedRun, HR_DeletePreparedRun> prepared;

 private:
  ArrayView ConvertFeed(size_t input, py::handle value, const Status& status) const;

  py::object source_;
  TF_Graph* graph_;
  std::vector<TF_Output> inputs_;
  std::vector<TF_DataType> input_types_;
  std::vector<TF_Output> outputs_;
  std::vector<TF_Operation*> targets_;
  std::vector<bool> output_is_fed_;
  std::vector<int> picks_;
  bool spreads_feeds_;
};

// The most recently used requests, by RunArguments::identity. A request keeps alive the objects
// that its identity points to, so no others can take their addresses. The GIL guards it.
class RequestCache {
 public:
  using Identity = std::span<const uintptr_t>;

  std::shared_ptr<Request> Find(Identity identity);
  void Add(Identity identity, std::shared_ptr<Request> request);
  void Clear();
  // For the garbage collector.
  int Traverse(visitproc visit, void* arg) const;

 private:
  struct Entry {
    std::vector<uintptr_t> identity;
    std::shared_ptr<Request> request;
    uint64_t last_use = 0;
  };

  std::unordered_map<size_t, Entry> entries_;  // by the hash of the identity
  uint64_t clock_ = 0;
};

}  // namespace headrace::bindings
