// Letting go of the GIL around the engine, and taking it when the engine calls back.
#pragma once

#include <unistd.h>

#include <optional>
#include <utility>

#include "status.h"

namespace headrace::bindings {

// Before 3.14, a Python that is exiting ends any other thread that wants the GIL by unwinding its
// stack, which would abort in C++ frames. Such a thread sleeps here instead, as it does from 3.14.
// `call` is a call into the Python C API, which throws nothing else.
template <typename Call>
auto SleepIfExiting(const Call& call) noexcept {
  try {
    return call();
  } catch (...) {
    while (true) pause();
  }
}

class WithoutGil {
 public:
  WithoutGil() : state_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() {
    SleepIfExiting([this] { PyEval_RestoreThread(state_); });
  }

 private:
  PyThreadState* state_;
};

// Makes a call that may wait, and takes a status last.
template <typename Function, typename... Arguments>
void CallWithoutGil(Function function, Arguments... arguments) {
  const Status status;
  {
    const WithoutGil released;
    function(arguments..., status.get());
  }
  status.Check();
}

// On any thread, whether or not it has the GIL already.
class WithGil {
 public:
  WithGil() : state_(SleepIfExiting(Take)) {}
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;
  ~WithGil() { PyGILState_Release(state_); }

 private:
  // A thread of the engine's may outlive Python, which then has no state to give it.
  static PyGILState_STATE Take() {
    while (Py_IsInitialized() == 0 && PyGILState_GetThisThreadState() == nullptr) pause();
    return PyGILState_Ensure();
  }

  PyGILState_STATE state_;
};

// Carries an exception such as KeyboardInterrupt from a callback, past the engine, to the call
// that this thread made. Construct and destroy it with the GIL.
class Interruption {
 public:
  Interruption() : outer_(std::exchange(innermost, this)) {}
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption() { innermost = outer_; }

  // Does nothing on a thread of the engine's own.
  static void Keep(const py::error_already_set& error) {
    if (innermost != nullptr) innermost->error_ = error;
  }

  // For HR_RunControl::interrupted: runs Python's signal handlers, and keeps what they raise.
  static bool CheckSignals(void* /*arg*/) noexcept {
    if (innermost != nullptr && innermost->error_) return true;  // the engine went on regardless
    const WithGil gil;
    if (PyErr_CheckSignals() == 0) return false;
    Keep(py::error_already_set());
    return true;
  }

  void Rethrow() const {
    if (error_) throw py::error_already_set(*error_);
  }

 private:
  static inline thread_local Interruption* innermost = nullptr;

  Interruption* outer_;
  std::optional<py::error_already_set> error_;
};

}  // namespace headrace::bindings
