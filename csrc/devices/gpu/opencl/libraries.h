// OpenCL's loader and CLBlast, each loaded on first use.
#pragma once

#include <string>

#include "devices/gpu/library.h"
#include "devices/gpu/opencl/api.h"

namespace headrace::gpu::opencl {

// Throws unless `status` is success.
void Check(int status, const char* doing);

struct Api {
  // Throws FailedPrecondition if OpenCL is not installed.
  static const Api& Get();

  HEADRACE_OPENCL_FUNCTIONS(HEADRACE_DECLARE_FUNCTION)

 private:
  Api();
};

struct ClBlast {
  // Null if it is not installed.
  static const ClBlast* Find();

  HEADRACE_CLBLAST_FUNCTIONS(HEADRACE_DECLARE_FUNCTION)

 private:
  explicit ClBlast(const Library& library);
};

// The answer of a clGet...Info function, of which `leading` are the arguments that ask.
std::string AskForText(auto function, auto... leading) {
  size_t size = 0;
  Check(function(leading..., 0, nullptr, &size), "a query");
  std::string text(size, '\0');
  Check(function(leading..., size, text.data(), nullptr), "a query");
  return text.substr(0, text.find('\0'));
}

uint64_t AskForNumber(auto function, auto... leading) {
  uint64_t number = 0;
  Check(function(leading..., sizeof number, &number, nullptr), "a query");
  return number;
}

}  // namespace headrace::gpu::opencl
