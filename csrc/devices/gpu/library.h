#pragma once

#include <string>
#include <vector>

namespace headrace::gpu {

// A shared library that is loaded at run time, and never unloaded.
class Library {
 public:
  // The first of `paths` that loads, if any does.
  explicit Library(const std::vector<std::string>& paths);

  bool is_loaded() const { return handle_ != nullptr; }
  // Throws FailedPrecondition if the library lacks the function.
  template <typename Function>
  void Find(Function*& function, const char* name) const {
    function = reinterpret_cast<Function*>(Symbol(name));
  }

 private:
  void* Symbol(const char* name) const;

  void* handle_ = nullptr;
  std::string path_;
};

// For a list of F(result, name, parameters...): members that hold the functions of `library`.
#define HEADRACE_DECLARE_FUNCTION(result, name, ...) \
  result (*name)(__VA_ARGS__) = nullptr;  // NOLINT
#define HEADRACE_FIND_FUNCTION(result, name, ...) library.Find(name, #name);

}  // namespace headrace::gpu
