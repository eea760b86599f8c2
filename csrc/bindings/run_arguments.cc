#include "run_arguments.h"

#include <string>
#include <utility>

namespace headrace::bindings {
namespace {

constexpr size_t kUsualCount = 8;

// Makes a container that holds itself a RecursionError.
class Nesting {
 public:
  Nesting() {
    if (Py_EnterRecursiveCall(" in the arguments of a run") != 0) throw py::error_already_set();
  }
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting() { Py_LeaveRecursiveCall(); }
};

// Equal names become one object, so that a name built anew for each call is still recognized.
py::object Canonical(py::handle leaf) {
  PyObject* object = leaf.inc_ref().ptr();
  if (PyUnicode_CheckExact(object)) PyUnicode_InternInPlace(&object);
  return Steal(object);
}

uintptr_t Address(py::handle object) { return reinterpret_cast<uintptr_t>(object.ptr()); }

// Odd, which no address is.
uintptr_t Count(size_t count) { return count * 2 + 1; }

bool IsMapping(py::handle object) {
  return PyDict_Check(object.ptr()) || PyType_HasFeature(Py_TYPE(object.ptr()), Py_TPFLAGS_MAPPING);
}

// The fields of an instance of an `attrs` class, or else null.
py::object AttrsFields(py::handle object) {
  static PyObject* const marker = PyUnicode_InternFromString("__attrs_attrs__");
  if (!py::hasattr(object, marker)) return {};
  py::list fields;
  for (const py::handle field : object.attr(marker)) fields.append(object.attr(field.attr("name")));
  return fields;
}

}  // namespace

RunArguments::RunArguments(py::handle fetches, py::handle feed_dict,
                           std::pmr::memory_resource* memory)
    : parts_(memory), leaves_(memory), feed_keys_(memory), feed_values_(memory), identity_(memory) {
  parts_.reserve(kUsualCount);
  leaves_.reserve(kUsualCount);
  identity_.reserve(kUsualCount);
  AddFetch(fetches);
  identity_.push_back(Count(leaves_.size()));
  if (!feed_dict.is_none()) AddFeeds(feed_dict);
}

// NOLINTBEGIN(misc-no-recursion): Nesting bounds the depth.
void RunArguments::AddFetch(py::handle fetch) {
  PyObject* object = fetch.ptr();
  const py::handle type = py::type::handle_of(fetch);
  if (PyList_Check(object)) {
    AddSequence(Kind::kList, {}, fetch);
  } else if (PyTuple_Check(object)) {
    AddSequence(PyTuple_CheckExact(object) ? Kind::kTuple : Kind::kRecord, type, fetch);
  } else if (IsMapping(fetch)) {
    AddMapping(type, Steal(PyMapping_Items(object)));
  } else if (const py::object fields = AttrsFields(fetch)) {
    AddSequence(Kind::kRecord, type, fields);
  } else {
    parts_.emplace_back();
    identity_.push_back(Address(leaves_.emplace_back(Canonical(fetch))));
  }
}

void RunArguments::AddMapping(py::handle type, const py::tuple& items) {
  const Nesting nesting;
  parts_.push_back({Kind::kMapping, 0, py::reinterpret_borrow<py::object>(type), items});
  for (const py::handle item : items) AddFetch(Steal(PySequence_GetItem(item.ptr(), 1)));
}

void RunArguments::AddSequence(Kind kind, py::handle type, py::handle items) {
  const Nesting nesting;
  const size_t position = parts_.size();
  parts_.push_back({kind, 0, py::reinterpret_borrow<py::object>(type)});
  // Visiting an item may run Python code, and that may change the list.
  for (Py_ssize_t i = 0; i < PySequence_Fast_GET_SIZE(items.ptr()); ++i) {
    AddFetch(py::reinterpret_borrow<py::object>(PySequence_Fast_GET_ITEM(items.ptr(), i)));
    ++parts_[position].size;
  }
}

void RunArguments::IdentifyKey(py::handle key) {
  if (!PyTuple_Check(key.ptr())) {
    identity_.push_back(Address(key));
    return;
  }
  const Nesting nesting;
  identity_.push_back(Count(PyTuple_GET_SIZE(key.ptr())));
  for (const py::handle item : py::reinterpret_borrow<py::tuple>(key)) IdentifyKey(item);
}

py::object RunArguments::Build(const Part*& next, py::object*& results) {
  const Part& part = *next++;
  if (part.kind == Kind::kLeaf) return std::move(*results++);
  if (part.kind == Kind::kMapping) {
    py::object mapping = part.type();
    for (const py::handle item : part.items) {
      mapping[Steal(PySequence_GetItem(item.ptr(), 0))] = Build(next, results);
    }
    return mapping;
  }
  py::object items =
      Steal(part.kind == Kind::kList ? PyList_New(part.size) : PyTuple_New(part.size));
  for (Py_ssize_t i = 0; i < part.size; ++i) {
    PySequence_Fast_ITEMS(items.ptr())[i] = Build(next, results).release().ptr();
  }
  return part.kind == Kind::kRecord ? Steal(PyObject_Call(part.type.ptr(), items.ptr(), nullptr))
                                    : items;
}
// NOLINTEND(misc-no-recursion)

void RunArguments::AddFeeds(py::handle feed_dict) {
  if (!IsMapping(feed_dict) && py::bool_(py::reinterpret_borrow<py::object>(feed_dict))) {
    throw py::type_error(std::string("feed_dict must be a dictionary, not ") +
                         Py_TYPE(feed_dict.ptr())->tp_name);
  }
  const py::dict feeds = py::reinterpret_borrow<py::object>(feed_dict);
  feed_keys_.reserve(feeds.size());
  feed_values_.reserve(feeds.size());
  for (const auto [key, value] : feeds) {
    IdentifyKey(feed_keys_.emplace_back(Canonical(key)));
    feed_values_.push_back(py::reinterpret_borrow<py::object>(value));
  }
}

py::object RunArguments::Nest(std::span<py::object> results) const {
  const Part* next = parts_.data();
  py::object* result = results.data();
  return Build(next, result);
}

}  // namespace headrace::bindings
