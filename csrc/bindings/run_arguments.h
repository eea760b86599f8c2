#pragma once

#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <span>
#include <vector>

#include "status.h"

namespace headrace::bindings {

// The `fetches` and `feed_dict` of one call, taken apart. It holds its own references, so what
// happens to the caller's containers while the graph runs does not matter.
class RunArguments {
 public:
  RunArguments(py::handle fetches, py::handle feed_dict, std::pmr::memory_resource* memory);

  // What the fetches' containers hold, depth first.
  std::span<const py::object> leaves() const { return leaves_; }
  std::span<const py::object> feed_keys() const { return feed_keys_; }
  std::span<const py::object> feed_values() const { return feed_values_; }

  // The addresses of the leaves and the feed keys. While those objects live, calls with the same
  // identity ask the same of the graph, however their fetches are nested.
  std::span<const uintptr_t> identity() const { return identity_; }

  // Containers like those of the fetches, which take one result for each leaf out of `results`.
  py::object Nest(std::span<py::object> results) const;

 private:
  enum class Kind : uint8_t { kLeaf, kList, kTuple, kRecord, kMapping };

  struct Part {
    Kind kind = Kind::kLeaf;
    Py_ssize_t size = 0;  // of a sequence
    py::object type;      // of a record, which is built from its fields, or of a mapping
    py::object items;     // of a mapping, as pairs
  };

  void AddFetch(py::handle fetch);
  void AddSequence(Kind kind, py::handle type, py::handle items);
  void AddMapping(py::handle type, const py::tuple& items);
  void AddFeeds(py::handle feed_dict);
  void IdentifyKey(py::handle key);
  static py::object Build(const Part*& next, py::object*& results);

  std::pmr::vector<Part> parts_;  // each container before its contents
  std::pmr::vector<py::object> leaves_;
  std::pmr::vector<py::object> feed_keys_;
  std::pmr::vector<py::object> feed_values_;
  std::pmr::vector<uintptr_t> identity_;
};

}  // namespace headrace::bindings
