// The parts of CUDA's driver API, NVRTC and cuBLAS that are used, so that building needs none of
// them. tests/gpu/check_declarations.cc compares each line with NVIDIA's headers.
#pragma once

#include <cstddef>
#include <cstdint>

namespace headrace::gpu::cuda {

using Object = void*;  // a context, stream, module, function, program or handle
using Address = uint64_t;

// F(result, name, parameters...)
#define HEADRACE_CUDA_FUNCTIONS(F)                                                           \
  F(int, cuInit, unsigned)                                                                   \
  F(int, cuGetErrorString, int, const char**)                                                \
  F(int, cuDriverGetVersion, int*)                                                           \
  F(int, cuDeviceGetCount, int*)                                                             \
  F(int, cuDeviceGet, int*, int)                                                             \
  F(int, cuDeviceGetName, char*, int, int)                                                   \
  F(int, cuDeviceGetAttribute, int*, int, int)                                               \
  F(int, cuDeviceTotalMem_v2, size_t*, int)                                                  \
  F(int, cuDevicePrimaryCtxRetain, Object*, int)                                             \
  F(int, cuCtxPushCurrent_v2, Object)                                                        \
  F(int, cuCtxPopCurrent_v2, Object*)                                                        \
  F(int, cuStreamCreate, Object*, unsigned)                                                  \
  F(int, cuStreamSynchronize, Object)                                                        \
  F(int, cuMemAlloc_v2, Address*, size_t)                                                    \
  F(int, cuMemFree_v2, Address)                                                              \
  F(int, cuMemAllocHost_v2, void**, size_t)                                                  \
  F(int, cuMemcpyHtoDAsync_v2, Address, const void*, size_t, Object)                         \
  F(int, cuMemcpyDtoHAsync_v2, void*, Address, size_t, Object)                               \
  F(int, cuMemcpyDtoDAsync_v2, Address, Address, size_t, Object)                             \
  F(int, cuMemsetD8Async, Address, unsigned char, size_t, Object)                            \
  F(int, cuModuleLoadData, Object*, const void*)                                             \
  F(int, cuModuleGetFunction, Object*, Object, const char*)                                  \
  F(int, cuLaunchKernel, Object, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
    unsigned, Object, void**, void**)

#define HEADRACE_NVRTC_FUNCTIONS(F)                                                      \
  F(int, nvrtcVersion, int*, int*)                                                       \
  F(const char*, nvrtcGetErrorString, int)                                               \
  F(int, nvrtcCreateProgram, Object*, const char*, const char*, int, const char* const*, \
    const char* const*)                                                                  \
  F(int, nvrtcDestroyProgram, Object*)                                                   \
  F(int, nvrtcCompileProgram, Object, int, const char* const*)                           \
  F(int, nvrtcGetProgramLogSize, Object, size_t*)                                        \
  F(int, nvrtcGetProgramLog, Object, char*)                                              \
  F(int, nvrtcGetCUBINSize, Object, size_t*)                                             \
  F(int, nvrtcGetCUBIN, Object, char*)

#define HEADRACE_CUBLAS_FUNCTIONS(F)                                                               \
  F(int, cublasCreate_v2, Object*)                                                                 \
  F(int, cublasSetStream_v2, Object, Object)                                                       \
  F(int, cublasSgemmStridedBatched, Object, int, int, int, int, int, const float*, const float*,   \
    int, int64_t, const float*, int, int64_t, const float*, float*, int, int64_t, int)             \
  F(int, cublasDgemmStridedBatched, Object, int, int, int, int, int, const double*, const double*, \
    int, int64_t, const double*, int, int64_t, const double*, double*, int, int64_t, int)

// F(our name, its value, NVIDIA's name)
#define HEADRACE_CUDA_CONSTANTS(F)                                      \
  F(kSuccess, 0, CUDA_SUCCESS)                                          \
  F(kOutOfMemory, 2, CUDA_ERROR_OUT_OF_MEMORY)                          \
  F(kNoDevice, 100, CUDA_ERROR_NO_DEVICE)                               \
  F(kMajorCapability, 75, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) \
  F(kMinorCapability, 76, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR) \
  F(kNonBlocking, 1, CU_STREAM_NON_BLOCKING)                            \
  F(kNvrtcSuccess, 0, NVRTC_SUCCESS)                                    \
  F(kBlasSuccess, 0, CUBLAS_STATUS_SUCCESS)                             \
  F(kBlasOutOfMemory, 3, CUBLAS_STATUS_ALLOC_FAILED)                    \
  F(kAsItIs, 0, CUBLAS_OP_N)                                            \
  F(kTransposed, 1, CUBLAS_OP_T)

#define HEADRACE_DEFINE_CONSTANT(name, value, theirs) inline constexpr int name = (value);
HEADRACE_CUDA_CONSTANTS(HEADRACE_DEFINE_CONSTANT)
#undef HEADRACE_DEFINE_CONSTANT

}  // namespace headrace::gpu::cuda
