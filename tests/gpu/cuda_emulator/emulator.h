// Stands in for NVIDIA's driver and cuBLAS, so that the engine's CUDA layer runs without a GPU. The
// real NVRTC compiles each kernel to a cubin. What then runs is the same source, compiled for the
// host. This shows that the calls and the dialect are used as documented, and nothing of a real
// GPU.
#pragma once

#include <functional>

#include "devices/gpu/cuda/api.h"

namespace emulator {

using headrace::gpu::cuda::Address;
using headrace::gpu::cuda::Object;

inline constexpr int kInvalidValue = 1;
inline constexpr int kInvalidContext = 201;

// Whether the thread has pushed the context.
bool HasContext();
// As on a device, a command runs only later: here, when the stream is waited for.
int Enqueue(Object stream, std::function<void()> command);

}  // namespace emulator

#define DECLARE_FUNCTION(result, name, ...) \
  extern "C" [[gnu::visibility("default")]] result name(__VA_ARGS__);  // NOLINT

namespace emulator {
HEADRACE_CUDA_FUNCTIONS(DECLARE_FUNCTION)
HEADRACE_NVRTC_FUNCTIONS(DECLARE_FUNCTION)
HEADRACE_CUBLAS_FUNCTIONS(DECLARE_FUNCTION)
}  // namespace emulator
