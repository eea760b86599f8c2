// What the C API's opaque types are inside, and the conversions between them and the engine's.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/status.h"
#include "graph/graph.h"
#include "headrace/c_api.h"

// A TF_Operation is never defined: a pointer to one is a pointer to a Node.

struct TF_Status {
  TF_Code code = TF_OK;
  std::string message;  // with `node`, meaningless while the code is TF_OK
  std::string node;
};

struct TF_Tensor {
  // String elements are TF_TStrings here, which the engine cannot read: go through ToTensor.
  headrace::Tensor storage;
};

struct TF_Graph {
  std::shared_ptr<headrace::Graph> graph = std::make_shared<headrace::Graph>();
};

struct TF_OperationDescription {
  std::shared_ptr<headrace::Graph> graph;
  headrace::NodeSpec spec;
  size_t num_arguments = 0;              // given so far; a list is one
  std::optional<headrace::Error> error;  // the first mistake, which TF_FinishOperation reports
};

namespace headrace {

// Stores the exception being handled in `status`, unless that is null.
void StoreCurrentError(TF_Status* status) noexcept;

// The body of a C function: sets `status`, which may be null, and lets no exception out. After a
// failure it returns `fallback`, or else zero.
template <typename T, typename Body>
T Guard(TF_Status* status, T fallback, const Body& body) noexcept {
  try {
    if (status != nullptr) status->code = TF_OK;
    return body();
  } catch (...) {
    StoreCurrentError(status);
    return fallback;
  }
}

template <typename Body>
std::invoke_result_t<Body> Guard(TF_Status* status, const Body& body) noexcept {
  try {
    if (status != nullptr) status->code = TF_OK;
    return body();
  } catch (...) {
    StoreCurrentError(status);
    return std::invoke_result_t<Body>();
  }
}

// For a status that a caller's callback has set.
void ThrowIfError(const TF_Status& status);

[[noreturn]] void ThrowNull(const char* expected);

// What a caller's pointer leads to. Throws if it is null, saying what was `expected`.
template <typename T>
T& Required(T* pointer, const char* expected) {
  if (pointer == nullptr) ThrowNull(expected);
  return *pointer;
}

template <typename T>
T& Result(T* pointer) {
  return Required(pointer, "a place for the result");
}

inline const char* ToText(const char* text) { return &Required(text, "a string"); }
inline Graph& ToGraph(const TF_Graph* graph) { return *Required(graph, "a graph").graph; }

// A caller's array. Throws if the count is negative, or the array is null and not empty.
template <typename T>
std::span<T> ToSpan(T* items, int64_t count) {
  if (count < 0) throw InvalidArgument("A count cannot be negative, but got ", count);
  if (count > 0 && items == nullptr) ThrowNull("an array");
  return {items, static_cast<size_t>(count)};
}

inline std::string_view ToBytes(const void* data, size_t length) {
  if (length > 0 && data == nullptr) ThrowNull("bytes");
  return {static_cast<const char*>(data), length};
}

inline std::string_view ToBytes(const TF_Buffer* buffer) {
  const TF_Buffer& given = Required(buffer, "a buffer");
  return ToBytes(given.data, given.length);
}

inline TF_Operation* ToHandle(Node* node) { return reinterpret_cast<TF_Operation*>(node); }
inline TF_Output ToHandle(Output output) { return {ToHandle(output.node), output.index}; }
inline TF_Input ToHandle(Use use) { return {ToHandle(use.node), use.index}; }
inline TF_DataType ToHandle(DType dtype) { return static_cast<TF_DataType>(dtype); }

// These throw for a null operation, an index out of range or a number that is not a type. A node's
// number of outputs never changes, so they need no lock.
Node* ToNode(const TF_Operation* oper);
Output ToOutput(TF_Output output);
std::vector<Output> ToOutputs(const TF_Output* outputs, int count);
inline DType ToDType(TF_DataType dtype) { return DTypeFromEnum(dtype); }
Shape ToShape(const int64_t* dims, int num_dims);
// These throw also for what belongs to another graph.
Node* ToNode(const Graph& graph, const TF_Operation* oper);
Output ToOutput(const Graph& graph, TF_Output output);
std::vector<Output> ToOutputs(const Graph& graph, const TF_Output* outputs, int count);

// Guard, for a body that reads the operation's node, which it is given under the graph's lock.
template <typename Body>
auto WithNode(const TF_Operation* oper, TF_Status* status, const Body& body) noexcept {
  return Guard(status, [&] {
    Node& node = *ToNode(oper);
    const auto lock = node.graph().Lock();
    return body(node);
  });
}

// The same, for a graph.
template <typename Body>
auto WithGraph(const TF_Graph* handle, TF_Status* status, const Body& body) noexcept {
  return Guard(status, [&] {
    Graph& graph = ToGraph(handle);
    const auto lock = graph.Lock();
    return body(graph);
  });
}

// Fills a caller's array with as many converted items as it has room for. Returns the full count.
template <typename Items, typename T, typename Convert>
int CopyOut(const Items& items, T* array, int room, const Convert& convert) {
  const auto count = static_cast<int>(items.size());
  const std::span<T> filled = ToSpan(array, std::clamp(room, 0, count));
  for (size_t i = 0; i < filled.size(); ++i) filled[i] = convert(items[i]);
  return count;
}

// The engine's view of a caller's tensor. It may borrow the elements: Clone it to keep it.
Tensor ToTensor(const TF_Tensor* tensor);
Tensor ToTensor(const HR_TensorView& view);

struct TensorDeleter {
  void operator()(TF_Tensor* tensor) const { TF_DeleteTensor(tensor); }
};
using TensorHandle = std::unique_ptr<TF_Tensor, TensorDeleter>;

// A tensor that the caller may write, so the elements are copied unless `tensor` alone owns them.
TensorHandle ToHandle(Tensor tensor);

// Hands over all of the tensors or, if it throws, none.
void ToHandles(std::span<Tensor> tensors, TF_Tensor** handles);

// Gives an empty buffer a copy of `bytes`.
void FillBuffer(TF_Buffer* buffer, std::string_view bytes);
TF_Buffer* NewBuffer(std::string_view bytes);

}  // namespace headrace
