// The parts of OpenCL 1.2 and CLBlast that are used, so that building needs neither.
// tests/gpu/check_declarations.cc compares each line with their headers.
#pragma once

#include <cstddef>
#include <cstdint>

namespace headrace::gpu::opencl {

using Object = void*;  // a platform, device, context, queue, buffer, program, kernel or event

// F(result, name, parameters...)
#define HEADRACE_OPENCL_FUNCTIONS(F)                                                            \
  F(int, clGetPlatformIDs, unsigned, Object*, unsigned*)                                        \
  F(int, clGetPlatformInfo, Object, unsigned, size_t, void*, size_t*)                           \
  F(int, clGetDeviceIDs, Object, uint64_t, unsigned, Object*, unsigned*)                        \
  F(int, clGetDeviceInfo, Object, unsigned, size_t, void*, size_t*)                             \
  F(Object, clCreateContext, const intptr_t*, unsigned, const Object*, void*, void*, int*)      \
  F(Object, clCreateCommandQueue, Object, Object, uint64_t, int*)                               \
  F(Object, clCreateBuffer, Object, uint64_t, size_t, void*, int*)                              \
  F(int, clReleaseMemObject, Object)                                                            \
  F(int, clEnqueueWriteBuffer, Object, Object, unsigned, size_t, size_t, const void*, unsigned, \
    const Object*, Object*)                                                                     \
  F(int, clEnqueueReadBuffer, Object, Object, unsigned, size_t, size_t, void*, unsigned,        \
    const Object*, Object*)                                                                     \
  F(int, clEnqueueCopyBuffer, Object, Object, Object, size_t, size_t, size_t, unsigned,         \
    const Object*, Object*)                                                                     \
  F(int, clEnqueueFillBuffer, Object, Object, const void*, size_t, size_t, size_t, unsigned,    \
    const Object*, Object*)                                                                     \
  F(int, clEnqueueNDRangeKernel, Object, Object, unsigned, const size_t*, const size_t*,        \
    const size_t*, unsigned, const Object*, Object*)                                            \
  F(int, clFlush, Object)                                                                       \
  F(int, clFinish, Object)                                                                      \
  F(Object, clCreateProgramWithSource, Object, unsigned, const char**, const size_t*, int*)     \
  F(Object, clCreateProgramWithBinary, Object, unsigned, const Object*, const size_t*,          \
    const unsigned char**, int*, int*)                                                          \
  F(int, clBuildProgram, Object, unsigned, const Object*, const char*, void*, void*)            \
  F(int, clGetProgramInfo, Object, unsigned, size_t, void*, size_t*)                            \
  F(int, clGetProgramBuildInfo, Object, Object, unsigned, size_t, void*, size_t*)               \
  F(int, clReleaseProgram, Object)                                                              \
  F(Object, clCreateKernel, Object, const char*, int*)                                          \
  F(int, clSetKernelArg, Object, unsigned, size_t, const void*)

#define HEADRACE_CLBLAST_FUNCTIONS_FOR(F, T, letter)                                              \
  F(int, CLBlast##letter##gemm, int, int, int, size_t, size_t, size_t, T, Object, size_t, size_t, \
    Object, size_t, size_t, T, Object, size_t, size_t, Object*, Object*)
#define HEADRACE_CLBLAST_FUNCTIONS(F) \
  HEADRACE_CLBLAST_FUNCTIONS_FOR(F, float, S) HEADRACE_CLBLAST_FUNCTIONS_FOR(F, double, D)

// F(our name, its value, the standard's name)
#define HEADRACE_OPENCL_CONSTANTS(F)                           \
  F(kSuccess, 0, CL_SUCCESS)                                   \
  F(kDeviceNotFound, -1, CL_DEVICE_NOT_FOUND)                  \
  F(kAllocationFailed, -4, CL_MEM_OBJECT_ALLOCATION_FAILURE)   \
  F(kOutOfResources, -5, CL_OUT_OF_RESOURCES)                  \
  F(kOutOfHostMemory, -6, CL_OUT_OF_HOST_MEMORY)               \
  F(kInvalidBufferSize, -61, CL_INVALID_BUFFER_SIZE)           \
  F(kNoPlatform, -1001, CL_PLATFORM_NOT_FOUND_KHR)             \
  F(kAnyDeviceType, 0xFFFFFFFF, CL_DEVICE_TYPE_ALL)            \
  F(kCpuDeviceType, 2, CL_DEVICE_TYPE_CPU)                     \
  F(kGpuDeviceType, 4, CL_DEVICE_TYPE_GPU)                     \
  F(kPlatformName, 0x0902, CL_PLATFORM_NAME)                   \
  F(kDeviceType, 0x1000, CL_DEVICE_TYPE)                       \
  F(kFloat32Features, 0x101B, CL_DEVICE_SINGLE_FP_CONFIG)      \
  F(kGlobalMemorySize, 0x101F, CL_DEVICE_GLOBAL_MEM_SIZE)      \
  F(kDeviceName, 0x102B, CL_DEVICE_NAME)                       \
  F(kDriverVersion, 0x102D, CL_DRIVER_VERSION)                 \
  F(kExtensions, 0x1030, CL_DEVICE_EXTENSIONS)                 \
  F(kRoundsDivision, 128, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) \
  F(kContextPlatform, 0x1084, CL_CONTEXT_PLATFORM)             \
  F(kReadWrite, 1, CL_MEM_READ_WRITE)                          \
  F(kInHostMemory, 16, CL_MEM_ALLOC_HOST_PTR)                  \
  F(kBinarySizes, 0x1165, CL_PROGRAM_BINARY_SIZES)             \
  F(kBinaries, 0x1166, CL_PROGRAM_BINARIES)                    \
  F(kBuildLog, 0x1183, CL_PROGRAM_BUILD_LOG)                   \
  F(kRowMajor, 101, CLBlastLayoutRowMajor)                     \
  F(kAsItIs, 111, CLBlastTransposeNo)                          \
  F(kTransposed, 112, CLBlastTransposeYes)                     \
  F(kNoBlasScratch, -2050, CLBlastInsufficientMemoryTemp)

#define HEADRACE_DEFINE_CONSTANT(name, value, theirs) inline constexpr int64_t name = (value);
HEADRACE_OPENCL_CONSTANTS(HEADRACE_DEFINE_CONSTANT)
#undef HEADRACE_DEFINE_CONSTANT

}  // namespace headrace::gpu::opencl
