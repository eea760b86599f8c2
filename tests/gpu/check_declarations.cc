// Compiles only if what the engine declares of CUDA, NVRTC, cuBLAS, OpenCL and CLBlast is passed as
// their own headers say, and its constants have their values.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <clblast_c.h>
#include <cublas_v2.h>
#include <cuda.h>
#include <nvrtc.h>

#include <type_traits>

#include "devices/gpu/cuda/api.h"
#include "devices/gpu/opencl/api.h"

namespace {

// Ours has `void*` for a handle or a callback, and `int` for an enumeration.
template <typename Ours, typename Theirs>
constexpr bool IsPassedAlike() {
  using OurTarget = std::remove_pointer_t<Ours>;
  using TheirTarget = std::remove_pointer_t<Theirs>;
  if constexpr (std::is_same_v<Ours, Theirs>) {
    return true;
  } else if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>) {
    if constexpr (std::is_void_v<OurTarget>) {
      return std::is_class_v<TheirTarget> || std::is_function_v<TheirTarget>;
    } else {
      return std::is_const_v<OurTarget> == std::is_const_v<TheirTarget> &&
             IsPassedAlike<std::remove_const_t<OurTarget>, std::remove_const_t<TheirTarget>>();
    }
  } else if constexpr (std::is_enum_v<Theirs>) {
    return std::is_same_v<Ours, int> && sizeof(Theirs) == sizeof(int);
  } else {
    return std::is_integral_v<Ours> && std::is_integral_v<Theirs> &&
           sizeof(Ours) == sizeof(Theirs) && std::is_signed_v<Ours> == std::is_signed_v<Theirs>;
  }
}

template <typename Ours, typename Theirs>
constexpr bool kIsCalledAlike = false;
template <typename OurResult, typename... Ours, typename TheirResult, typename... Theirs>
  requires(sizeof...(Ours) == sizeof...(Theirs))
constexpr bool kIsCalledAlike<OurResult(Ours...), TheirResult(Theirs...)> =
    IsPassedAlike<OurResult, TheirResult>() && (IsPassedAlike<Ours, Theirs>() && ...);

static_assert(!kIsCalledAlike<int(void*), decltype(cuMemFree_v2)>);
static_assert(!kIsCalledAlike<int(unsigned*, int), decltype(cuDeviceTotalMem_v2)>);

#define CHECK_FUNCTION(result, name, ...) \
  static_assert(kIsCalledAlike<result(__VA_ARGS__), decltype(name)>, #name);
#define CHECK_CONSTANT(name, value, theirs) \
  static_assert((name) == static_cast<int64_t>(theirs), #theirs);

namespace check_cuda {
using namespace headrace::gpu::cuda;
HEADRACE_CUDA_FUNCTIONS(CHECK_FUNCTION)
HEADRACE_NVRTC_FUNCTIONS(CHECK_FUNCTION)
HEADRACE_CUBLAS_FUNCTIONS(CHECK_FUNCTION)
HEADRACE_CUDA_CONSTANTS(CHECK_CONSTANT)
}  // namespace check_cuda

namespace check_opencl {
using namespace headrace::gpu::opencl;
HEADRACE_OPENCL_FUNCTIONS(CHECK_FUNCTION)
HEADRACE_CLBLAST_FUNCTIONS(CHECK_FUNCTION)
HEADRACE_OPENCL_CONSTANTS(CHECK_CONSTANT)
}  // namespace check_opencl

}  // namespace
