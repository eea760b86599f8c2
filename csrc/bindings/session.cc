// The base class of the Python Session. A run that is like a recent one calls no Python code.
#include "session.h"

#include <cxxabi.h>

#include <algorithm>
#include <array>
#include <string>

#include "cluster.h"
#include "gil.h"
#include "graph.h"
#include "headrace/frontend_debugging.h"
#include "request.h"

namespace headrace::bindings {
namespace {

struct PartialRun {
  Owned<const char, TF_DeletePRunHandle> handle;
};

// Where one call keeps its lists, so that a small one allocates nothing.
class CallMemory : public std::pmr::monotonic_buffer_resource {
 public:
  CallMemory() : monotonic_buffer_resource(bytes_, sizeof bytes_) {}

 private:
  alignas(std::max_align_t) std::byte bytes_[2048];
};

int Size(const auto& items) { return static_cast<int>(items.size()); }

// Looks for Ctrl-C while a run is in the engine, and tells the session of one that has taken long.
class RunWatch {
 public:
  RunWatch(py::handle session, const Request& request, HR_RunControl& control)
      : session_(session), request_(request.source()) {
    control.interrupted = Poll;
    control.interrupted_arg = this;
  }

 private:
  static bool Poll(void* arg) noexcept {
    constexpr int kPollsInThreeSeconds = 30;
    RunWatch& watch = *static_cast<RunWatch*>(arg);
    if (Interruption::CheckSignals(nullptr)) return true;
    if (++watch.polls_ != kPollsInThreeSeconds) return false;
    const WithGil gil;
    const auto note = [&] {
      return PyObject_CallMethod(watch.session_.ptr(), "_note_long_run", "O", watch.request_.ptr());
    };
    if (py::reinterpret_steal<py::object>(SleepIfExiting(note))) return false;
    Interruption::Keep(py::error_already_set());
    return true;
  }

  py::handle session_;
  py::handle request_;
  int64_t polls_ = 0;
};

// Its methods take the Python object as `self`, for that object's `graph` and private methods.
class Session {
 public:
  Session(const py::object& graph, const std::string& target, const std::string& config,
          const py::object& master)
      : graph_owner_(graph), graph_(graph.cast<const Graph&>()) {
    if (!master.is_none()) {
      session_ = NewClusterSession(graph_.get(), target.c_str(), config, master);
      return;
    }
    const Owned<TF_SessionOptions, TF_DeleteSessionOptions> options(
        Allocated(TF_NewSessionOptions()));
    const Status status;
    TF_SetConfig(options.get(), config.data(), config.size(), status.get());
    status.Check();
    session_ = TF_NewSession(graph_.get(), options.get(), status.get());
    status.Check();
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() {
    requests_.Clear();
    const Status status;
    const WithoutGil released;
    TF_DeleteSession(session_, status.get());
  }

  bool closed() const { return closed_; }
  RequestCache& requests() { return requests_; }

  void Close() {
    closed_ = true;
    requests_.Clear();
    CallEngine({}, Status(), [&](TF_Status* status) { TF_CloseSession(session_, status); });
  }

  py::list Devices() const {
    const Status status;
    Owned<TF_DeviceList, TF_DeleteDeviceList> list;
    CallEngine({}, status,
               [&](TF_Status* outcome) { list.reset(TF_SessionListDevices(session_, outcome)); });
    py::list devices;
    for (int i = 0; i < TF_DeviceListCount(list.get()); ++i) {
      devices.append(py::make_tuple(TF_DeviceListName(list.get(), i, status.get()),
                                    TF_DeviceListType(list.get(), i, status.get()),
                                    TF_DeviceListMemoryBytes(list.get(), i, status.get()),
                                    HR_DeviceListHardware(list.get(), i, status.get())));
    }
    return devices;
  }

  py::object Run(py::handle self, py::handle fetches, py::handle feed_dict, py::handle options,
                 py::handle run_metadata) {
    HR_RunControl control = kInterruptible;
    py::object serialized;
    TF_Buffer options_buffer{};
    if (!options.is_none()) {
      serialized = options.attr("SerializeToString")();
      const auto bytes = serialized.cast<std::string_view>();
      options_buffer = {bytes.data(), bytes.size()};
      control.run_options = &options_buffer;
    }
    std::optional<Buffer> metadata;
    if (!run_metadata.is_none()) control.run_metadata = metadata.emplace().get();

    py::object results = Evaluate(
        self, fetches, feed_dict, &control,
        [&](const Request& r, const HR_TensorView* feeds, TF_Tensor** outputs, TF_Status* status) {
          RunWatch watch(self, r, control);
          HR_SessionRunPrepared(session_, r.prepared.get(), &control, feeds, outputs, status);
        });
    if (metadata) run_metadata.attr("ParseFromString")(metadata->bytes());
    return results;
  }

  void Check(py::handle self, py::handle fetches, py::handle feed_dict) {
    CallMemory memory;
    Resolve(self, RunArguments(fetches, feed_dict, &memory));
  }

  py::bytes Explain(py::handle self, py::handle fetches, py::handle feed_dict) {
    CallMemory memory;
    const Status status;
    const RunArguments arguments(fetches, feed_dict, &memory);
    const std::shared_ptr<Request> r = Resolve(self, arguments);
    const std::pmr::vector<ArrayView> arrays = r->ConvertFeeds(arguments, status, &memory);
    std::vector<HR_TensorView> feeds(arrays.size());
    std::ranges::transform(arrays, feeds.begin(), &ArrayView::view);
    const Buffer text;
    CallEngine(self, status, [&](TF_Status* outcome) {
      HR_SessionExplain(session_, r->inputs().data(), feeds.data(), Size(feeds),
                        r->outputs().data(), Size(r->outputs()), r->targets().data(),
                        Size(r->targets()), text.get(), outcome);
    });
    return text.bytes();
  }

  PartialRun StartPartialRun(py::handle self, py::handle fetches, py::handle feed_dict) {
    CallMemory memory;
    const std::shared_ptr<Request> r = Resolve(self, RunArguments(fetches, feed_dict, &memory));
    const char* handle = nullptr;
    CallEngine(self, Status(), [&](TF_Status* status) {
      TF_SessionPRunSetup(session_, r->inputs().data(), Size(r->inputs()), r->outputs().data(),
                          Size(r->outputs()), r->targets().data(), Size(r->targets()), &handle,
                          status);
    });
    return {decltype(PartialRun::handle)(handle)};
  }

  py::object ContinuePartialRun(py::handle self, const PartialRun& run, py::handle fetches,
                                py::handle feed_dict) {
    return Evaluate(
        self, fetches, feed_dict, nullptr,
        [&](const Request& r, const HR_TensorView* feeds, TF_Tensor** outputs, TF_Status* status) {
          HR_SessionPRun(session_, run.handle.get(), &kInterruptible, r.inputs().data(), feeds,
                         Size(r.inputs()), r.outputs().data(), outputs, Size(r.outputs()),
                         r.targets().data(), Size(r.targets()), status);
        });
  }

 private:
  static constexpr HR_RunControl kInterruptible = {.interrupted = Interruption::CheckSignals};

  // Calls the C API without the GIL, and raises what went wrong.
  static void CallEngine(py::handle self, const Status& status, const auto& call) {
    Interruption interruption;
    {
      const WithoutGil released;
      call(status.get());
    }
    interruption.Rethrow();
    if (!status.ok()) status.Check(self ? py::getattr(self, "graph") : py::object());
  }

  std::shared_ptr<Request> Resolve(py::handle self, const RunArguments& arguments) {
    if (closed_) throw std::runtime_error("Attempted to use a closed Session.");
    std::shared_ptr<Request> request = requests_.Find(arguments.identity());
    if (request == nullptr) {
      request = std::make_shared<Request>(
          self.attr("_resolve")(ToTuple(arguments.leaves()), ToTuple(arguments.feed_keys())),
          graph_);
      requests_.Add(arguments.identity(), request);
    }
    return request;
  }

  void Prepare(py::handle self, Request& r, const HR_RunControl& control) {
    decltype(r.prepared) prepared;
    CallEngine(self, Status(), [&](TF_Status* status) {
      prepared.reset(HR_SessionPrepareUnder(session_, &control, r.inputs().data(), Size(r.inputs()),
                                            r.outputs().data(), Size(r.outputs()),
                                            r.targets().data(), Size(r.targets()), status));
    });
    // Another thread may have got there first, and be running its own.
    if (r.prepared == nullptr) r.prepared = std::move(prepared);
  }

  // With `preparation`, the request is first prepared under that control.
  py::object Evaluate(py::handle self, py::handle fetches, py::handle feed_dict,
                      const HR_RunControl* preparation, const auto& run) {
    const int size = HR_GraphNumOperations(graph_.get());
    if (std::exchange(graph_size_, size) != size) self.attr("_note_growth")();
    CallMemory memory;
    const Status status;
    const RunArguments arguments(fetches, feed_dict, &memory);
    const std::shared_ptr<Request> request = Resolve(self, arguments);
    const std::pmr::vector<ArrayView> arrays = request->ConvertFeeds(arguments, status, &memory);
    if (preparation != nullptr && request->prepared == nullptr)
      Prepare(self, *request, *preparation);

    std::pmr::vector<HR_TensorView> feeds(arrays.size(), &memory);
    std::ranges::transform(arrays, feeds.begin(), &ArrayView::view);
    const size_t count = request->outputs().size();
    std::pmr::vector<TF_Tensor*> outputs(count, &memory);
    std::pmr::vector<OwnedTensor> tensors(count, &memory);
    CallEngine(self, status, [&](TF_Status* outcome) {
      run(*request, feeds.data(), outputs.data(), outcome);
      for (size_t i = 0; i < count; ++i) tensors[i].reset(outputs[i]);
    });

    std::pmr::vector<py::object> results = request->ConvertResults(tensors, &memory);
    return arguments.Nest(results);
  }

  py::object graph_owner_;
  const Graph& graph_;
  TF_Session* session_ = nullptr;
  bool closed_ = false;
  int graph_size_ = 0;  // at the latest run
  RequestCache requests_;
};

// Null while __init__ has not run.
Session* SessionOf(PyObject* self) {
  return py::detail::is_holder_constructed(self) ? &py::handle(self).cast<Session&>() : nullptr;
}

// pybind11's dispatch would cost more than a small run does, so `run` is a plain C method.
constexpr std::array kRunParameters = {"fetches", "feed_dict", "options", "run_metadata"};

std::array<py::handle, kRunParameters.size()> MatchRunParameters(PyObject* const* args,
                                                                 Py_ssize_t count,
                                                                 PyObject* names) {
  std::array<py::handle, kRunParameters.size()> values;
  if (count > std::ssize(values)) throw py::type_error("run() takes at most 4 arguments");
  std::copy_n(args, count, values.begin());
  for (Py_ssize_t i = 0; names != nullptr && i < PyTuple_GET_SIZE(names); ++i) {
    const py::handle name = PyTuple_GET_ITEM(names, i);
    const auto is_name = [&](const char* known) {
      return PyUnicode_CompareWithASCIIString(name.ptr(), known) == 0;
    };
    const auto slot = std::ranges::find_if(kRunParameters, is_name) - kRunParameters.begin();
    if (slot == std::ssize(values) || values[slot]) {
      throw py::type_error("run() got an unexpected or repeated argument " +
                           std::string(py::repr(name)));
    }
    values[slot] = args[count + i];
  }
  if (!values[0]) throw py::type_error("run() needs the argument 'fetches'");
  for (py::handle& value : values) {
    if (!value) value = Py_None;
  }
  return values;
}

PyObject* RunMethod(PyObject* self, PyObject* const* args, Py_ssize_t count, PyObject* names) {
  try {
    const auto [fetches, feed_dict, options, run_metadata] = MatchRunParameters(args, count, names);
    Session* session = SessionOf(self);
    if (session == nullptr) throw std::runtime_error("The Session has not been initialized");
    return session->Run(self, fetches, feed_dict, options, run_metadata).release().ptr();
  } catch (const abi::__forced_unwind&) {
    throw;
  } catch (...) {
    py::detail::try_translate_exceptions();
    return nullptr;
  }
}

PyMethodDef run_method = {
    "run", reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(RunMethod)),
    METH_FASTCALL | METH_KEYWORDS,
    "run($self, /, fetches, feed_dict=None, options=None, run_metadata=None)\n--\n\n"
    "Compute `fetches`, with the values in `feed_dict` standing in for its keys.\n\n"
    "`fetches` is a tensor, an operation or the name of one, or any nesting of those in lists,\n"
    "tuples and dictionaries. The result is nested alike: an array for each tensor, and None for\n"
    "each operation. `options` is a RunOptions, and `run_metadata` a RunMetadata to fill."};

// A session's requests lead to its graph, and a py_func in that graph may lead back to the session.
void SupportGarbageCollection(PyHeapTypeObject* heap_type) {
  PyTypeObject& type = heap_type->ht_type;
  type.tp_flags |= Py_TPFLAGS_HAVE_GC;
  type.tp_traverse = [](PyObject* self, visitproc visit, void* arg) {
    Py_VISIT(Py_TYPE(self));
    Session* session = SessionOf(self);
    return session != nullptr ? session->requests().Traverse(visit, arg) : 0;
  };
  type.tp_clear = [](PyObject* self) {
    if (Session* session = SessionOf(self)) session->requests().Clear();
    return 0;
  };
}

}  // namespace

void BindSessions(py::module_& module) {
  const py::class_<PartialRun> partial_run(module, "PartialRun");

  py::class_<Session> session(module, "Session", py::custom_type_setup(SupportGarbageCollection));
  session
      .def(py::init<const py::object&, const std::string&, const std::string&, const py::object&>())
      .def_property_readonly("_closed", &Session::closed)
      .def("_close", &Session::Close)
      .def("_devices", &Session::Devices)
      .def("_check",
           [](py::handle self, py::handle fetches, py::handle feed_dict) {
             self.cast<Session&>().Check(self, fetches, feed_dict);
           })
      .def("_explain",
           [](py::handle self, py::handle fetches, py::handle feed_dict) {
             return self.cast<Session&>().Explain(self, fetches, feed_dict);
           })
      .def("_start_partial_run",
           [](py::handle self, py::handle fetches, py::handle feed_dict) {
             return self.cast<Session&>().StartPartialRun(self, fetches, feed_dict);
           })
      .def("_continue_partial_run",
           [](py::handle self, const PartialRun& run, py::handle fetches, py::handle feed_dict) {
             return self.cast<Session&>().ContinuePartialRun(self, run, fetches, feed_dict);
           });
  session.attr("run") =
      Steal(PyDescr_NewMethod(reinterpret_cast<PyTypeObject*>(session.ptr()), &run_method));
}

}  // namespace headrace::bindings
