// NVIDIA's libraries, each loaded on first use.
#pragma once

#include <string>

#include "devices/gpu/cuda/api.h"
#include "devices/gpu/library.h"

namespace headrace::gpu::cuda {

struct DriverApi {
  // Throws FailedPrecondition if there is no driver.
  static const DriverApi& Get();
  // Throws unless `status` is success.
  void Check(int status, const char* doing) const;

  HEADRACE_CUDA_FUNCTIONS(HEADRACE_DECLARE_FUNCTION)

 private:
  DriverApi();
};

struct Nvrtc {
  // Throws FailedPrecondition if none is installed that suits the driver.
  static const Nvrtc& Get();
  std::string Version() const;
  // `architecture` is as in "sm_90".
  std::string MakeCubin(const std::string& source, const std::string& architecture) const;

  HEADRACE_NVRTC_FUNCTIONS(HEADRACE_DECLARE_FUNCTION)

 private:
  Nvrtc();
};

struct Cublas {
  // Null if it is not installed.
  static const Cublas* Find();

  HEADRACE_CUBLAS_FUNCTIONS(HEADRACE_DECLARE_FUNCTION)

 private:
  explicit Cublas(const Library& library);
};

}  // namespace headrace::gpu::cuda
