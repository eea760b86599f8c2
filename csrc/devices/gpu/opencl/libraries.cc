#include "devices/gpu/opencl/libraries.h"

#include "base/status.h"

namespace headrace::gpu::opencl {

void Check(int status, const char* doing) {
  if (status == kSuccess) return;
  // A driver may find the memory for a buffer only when a command first uses it.
  if (status == kAllocationFailed || status == kOutOfHostMemory || status == kNoBlasScratch)
    throw ResourceExhausted("OOM in OpenCL, in ", doing);
  throw Internal("OpenCL failed in ", doing, ", with error ", status);
}

Api::Api() {
  const Library library({"libOpenCL.so.1"});
  if (!library.is_loaded()) throw FailedPrecondition("OpenCL, libOpenCL.so.1, is not installed");
  HEADRACE_OPENCL_FUNCTIONS(HEADRACE_FIND_FUNCTION)
}

const Api& Api::Get() {
  static const Api kApi;
  return kApi;
}

ClBlast::ClBlast(const Library& library) { HEADRACE_CLBLAST_FUNCTIONS(HEADRACE_FIND_FUNCTION) }

const ClBlast* ClBlast::Find() {
  static const ClBlast* const kApi = [] {
    const Library library({"libclblast.so.1"});
    return library.is_loaded() ? new ClBlast(library) : nullptr;
  }();
  return kApi;
}

}  // namespace headrace::gpu::opencl
