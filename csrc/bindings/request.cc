#include "request.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

namespace headrace::bindings {
namespace {

constexpr size_t kCachedRequests = 128;
// The picks that are not the position of an output.
constexpr int kOperation = -1;
constexpr int kComposite = -2;

// The static shape is asked for each time, since set_shape may add to it between runs.
bool Fits(const HR_TensorView& value, TF_Graph* graph, TF_Output input, const Status& status) {
  const int rank = TF_GraphGetTensorNumDims(graph, input, status.get());
  if (rank != value.num_dims) return rank < 0;
  std::array<int64_t, kMaxArrayRank> dims;
  TF_GraphGetTensorShape(graph, input, dims.data(), rank, status.get());
  return std::equal(
      value.dims, value.dims + rank, dims.begin(),
      [](int64_t size, int64_t expected) { return expected < 0 || size == expected; });
}

size_t Hash(RequestCache::Identity identity) {
  return std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(identity.data()), identity.size_bytes()});
}

}  // namespace

Request::Request(py::object source, const Graph& graph)
    : source_(std::move(source)),
      graph_(graph.get()),
      inputs_(graph.Outputs(source_.attr("inputs"))),
      outputs_(graph.Outputs(source_.attr("outputs"))),
      targets_(graph.Operations(source_.attr("targets"))),
      spreads_feeds_(source_.attr("spreads_feeds").cast<bool>()) {
  for (const py::handle type : source_.attr("input_types")) {
    input_types_.push_back(static_cast<TF_DataType>(type.cast<int>()));
  }
  for (const py::handle fed : source_.attr("output_is_fed"))
    output_is_fed_.push_back(fed.cast<bool>());
  for (const py::handle pick : source_.attr("picks")) picks_.push_back(pick.cast<int>());
}

ArrayView Request::ConvertFeed(size_t input, py::handle value, const Status& status) const {
  ArrayView array;
  try {
    array = ArrayView(value, input_types_.at(input));
  } catch (const py::error_already_set& error) {
    const py::object mended = source_.attr("mend_value")(input, value, error.value());
    if (mended.is_none()) throw;
    array = ArrayView(mended, input_types_.at(input));
  }
  if (!Fits(array.view(), graph_, inputs_[input], status)) {
    source_.attr("refuse_shape")(input,
                                 ToTuple(std::span(array.view().dims, array.view().num_dims)));
  }
  return array;
}

std::pmr::vector<ArrayView> Request::ConvertFeeds(const RunArguments& arguments,
                                                  const Status& status,
                                                  std::pmr::memory_resource* memory) const {
  std::pmr::vector<ArrayView> arrays(memory);
  arrays.reserve(inputs_.size());
  const auto convert = [&](const auto& values) {
    for (const py::handle value : values)
      arrays.push_back(ConvertFeed(arrays.size(), value, status));
  };
  if (spreads_feeds_) {
    convert(source_.attr("spread")(ToTuple(arguments.feed_values())));
  } else {
    convert(arguments.feed_values());
  }
  return arrays;
}

std::pmr::vector<py::object> Request::ConvertResults(std::span<OwnedTensor> tensors,
                                                     std::pmr::memory_resource* memory) const {
  std::pmr::vector<py::object> values(tensors.size(), memory);
  for (size_t i = 0; i < tensors.size(); ++i) {
    values[i] = ArrayFromTensor(std::move(tensors[i]));
    // As in TensorFlow, a scalar that was fed comes back as an array.
    if (!output_is_fed_[i]) values[i] = UnwrapScalar(std::move(values[i]));
  }

  std::pmr::vector<py::object> results(memory);
  results.reserve(picks_.size());
  py::object all_values;
  for (const int pick : picks_) {
    if (pick == kComposite) {
      if (!all_values) all_values = ToTuple<py::object>(values);
      results.push_back(source_.attr("combine")(results.size(), all_values));
    } else {
      results.push_back(pick == kOperation ? py::none() : values[pick]);
    }
  }
  return results;
}

std::shared_ptr<Request> RequestCache::Find(Identity identity) {
  const auto found = entries_.find(Hash(identity));
  if (found == entries_.end() || !std::ranges::equal(found->second.identity, identity))
    return nullptr;
  found->second.last_use = ++clock_;
  return found->second.request;
}

// Dropping a request may run any Python code, so that waits until the table is in order again.
void RequestCache::Add(Identity identity, std::shared_ptr<Request> request) {
  const Entry replaced = std::exchange(
      entries_[Hash(identity)], {{identity.begin(), identity.end()}, std::move(request), ++clock_});
  if (entries_.size() <= kCachedRequests) return;
  const auto last_use = [](const auto& item) { return item.second.last_use; };
  const auto evicted = entries_.extract(std::ranges::min_element(entries_, {}, last_use));
}

void RequestCache::Clear() { const auto dropped = std::exchange(entries_, {}); }

int RequestCache::Traverse(visitproc visit, void* arg) const {
  for (const auto& [hash, entry] : entries_) Py_VISIT(entry.request->source().ptr());
  return 0;
}

}  // namespace headrace::bindings
