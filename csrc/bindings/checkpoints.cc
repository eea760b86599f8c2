#include "checkpoints.h"

#include <cerrno>
#include <string>
#include <string_view>

#include "gil.h"
#include "headrace/frontend_checkpoints.h"
#include "tensors.h"

namespace headrace::bindings {
namespace {

// Calls `function` without the GIL and with a status for its last argument, which it then checks.
template <typename Function, typename... Arguments>
auto CallOnFiles(Function function, Arguments... arguments) {
  const Status status;
  const auto call = [&] {
    const WithoutGil released;
    return function(arguments..., status.get());
  };
  if constexpr (std::is_void_v<decltype(call())>) {
    call();
    status.Check();
  } else {
    auto* result = call();
    status.Check();
    return result;
  }
}

const char* CheckedPath(const std::string& path) {
  if (path.find('\0') != std::string::npos) throw py::value_error("A path holds a zero byte");
  return path.c_str();
}

class CheckpointHandle {
 public:
  explicit CheckpointHandle(const std::string& prefix)
      : checkpoint_(CallOnFiles(HR_OpenCheckpoint, CheckedPath(prefix))) {}

  py::list Entries() const {
    py::list entries;
    HR_CheckpointEntry entry;
    while (HR_GetCheckpointEntry(checkpoint_.get(), entries.size(), &entry)) {
      entries.append(py::make_tuple(py::bytes(entry.name, entry.name_length),
                                    static_cast<int>(entry.dtype),
                                    ToTuple(std::span(entry.dims, entry.num_dims))));
    }
    return entries;
  }

  py::object Read(const std::string& name) const {
    return UnwrapScalar(ArrayFromTensor(OwnedTensor(
        CallOnFiles(HR_ReadCheckpointTensor, checkpoint_.get(), name.data(), name.size()))));
  }

 private:
  Owned<HR_Checkpoint, HR_CloseCheckpoint> checkpoint_;
};

PyObject* file_watcher = nullptr;  // guarded by the GIL

int CallFileWatcher(const char* operation, const char* path) noexcept {
  const WithGil gil;
  if (file_watcher == nullptr) return 0;
  try {
    const auto watcher = py::reinterpret_borrow<py::object>(file_watcher);
    const py::object number = watcher(operation, py::bytes(path));
    return number.is_none() ? 0 : number.cast<int>();
  } catch (const std::exception&) {
    return ECANCELED;
  }
}

}  // namespace

void BindCheckpoints(py::module_& module) {
  py::class_<CheckpointHandle>(module, "Checkpoint")
      .def(py::init<const std::string&>())
      .def("entries", &CheckpointHandle::Entries)
      .def("read", &CheckpointHandle::Read);
  module.def("find_checkpoint", [](const std::string& prefix) {
    return py::list(
        ArrayFromTensor(OwnedTensor(CallOnFiles(HR_FindCheckpoint, CheckedPath(prefix)))));
  });
  module.def("remove_bundle",
             [](const std::string& prefix) { CallOnFiles(HR_RemoveBundle, CheckedPath(prefix)); });
  module.def("write_file_atomically", [](const std::string& path, const py::bytes& contents) {
    const std::string_view bytes = contents;
    CallOnFiles(HR_WriteFileAtomically, CheckedPath(path), bytes.data(), bytes.size());
  });
  module.def("watch_files", [](py::object watcher) {
    HR_WatchFiles(watcher.is_none() ? nullptr : CallFileWatcher);
    Py_XSETREF(file_watcher, watcher.is_none() ? nullptr : watcher.release().ptr());
  });
}

}  // namespace headrace::bindings
