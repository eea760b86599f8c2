#include "devices/gpu/cuda/libraries.h"

#include <array>
#include <memory>
#include <vector>

#include "base/own_directory.h"
#include "base/status.h"

namespace headrace::gpu::cuda {
namespace {

// Where a library of the toolkit may be: in NVIDIA's wheels beside this package, or on the loader's
// path. A driver runs the code of its own major version, and of older ones.
std::vector<std::string> ToolkitPaths(const char* wheel, const char* library) {
  constexpr int kOldestMajor = 12;
  const DriverApi& driver = DriverApi::Get();
  int version = 0;
  driver.Check(driver.cuDriverGetVersion(&version), "asking for its version");
  if (version / 1000 < kOldestMajor)
    throw FailedPrecondition("NVIDIA's driver is for CUDA ", version / 1000, ", and 12 is needed");
  const std::string wheels = OwnDirectory() + "../../nvidia/";
  std::vector<std::string> paths;
  for (int major = version / 1000; major >= kOldestMajor; --major) {
    const std::string file = StrCat("lib", library, ".so.", major);
    paths.push_back(StrCat(wheels, major == 12 ? wheel : StrCat("cu", major), "/lib/", file));
    paths.push_back(file);
  }
  return paths;
}

}  // namespace

DriverApi::DriverApi() {
  const Library library({"libcuda.so.1"});
  if (!library.is_loaded())
    throw FailedPrecondition("NVIDIA's driver, libcuda.so.1, is not installed");
  HEADRACE_CUDA_FUNCTIONS(HEADRACE_FIND_FUNCTION)
}

const DriverApi& DriverApi::Get() {
  static const DriverApi kApi;
  return kApi;
}

void DriverApi::Check(int status, const char* doing) const {
  if (status == kSuccess) return;
  const char* text = nullptr;
  if (cuGetErrorString(status, &text) != kSuccess) text = "unknown error";
  throw Error(status == kOutOfMemory ? Code::kResourceExhausted : Code::kInternal,
              StrCat("CUDA failed in ", doing, ": ", text, " (", status, ')'));
}

Nvrtc::Nvrtc() {
  const Library library(ToolkitPaths("cuda_nvrtc", "nvrtc"));
  if (!library.is_loaded())
    throw FailedPrecondition("NVRTC is not installed: it comes with headrace's extra [cuda]");
  HEADRACE_NVRTC_FUNCTIONS(HEADRACE_FIND_FUNCTION)
}

const Nvrtc& Nvrtc::Get() {
  static const Nvrtc kApi;
  return kApi;
}

std::string Nvrtc::Version() const {
  int major = 0;
  int minor = 0;
  nvrtcVersion(&major, &minor);
  return StrCat(major, '.', minor);
}

std::string Nvrtc::MakeCubin(const std::string& source, const std::string& architecture) const {
  const auto check = [this](int status, const std::string& log = "") {
    if (status != kNvrtcSuccess) throw Internal("NVRTC failed: ", nvrtcGetErrorString(status), log);
  };
  Object made = nullptr;
  check(nvrtcCreateProgram(&made, source.c_str(), "kernel.cu", 0, nullptr, nullptr));
  const auto destroy = [this](Object each) { nvrtcDestroyProgram(&each); };
  const std::unique_ptr<void, decltype(destroy)> program(made, destroy);

  // As on the CPU, denormals are flushed, and a * b + c rounds twice whether or not it is fused.
  const std::string target = "--gpu-architecture=" + architecture;
  const std::array options = {target.c_str(), "--ftz=true", "--fmad=false"};
  const int status = nvrtcCompileProgram(made, options.size(), options.data());
  size_t size = 0;
  if (status != kNvrtcSuccess) {
    check(nvrtcGetProgramLogSize(made, &size));
    std::string log(size, '\0');
    check(nvrtcGetProgramLog(made, log.data()));
    check(status, "\n" + log.substr(0, log.find('\0')));
  }
  check(nvrtcGetCUBINSize(made, &size));
  std::string cubin(size, '\0');
  check(nvrtcGetCUBIN(made, cubin.data()));
  return cubin;
}

Cublas::Cublas(const Library& library) { HEADRACE_CUBLAS_FUNCTIONS(HEADRACE_FIND_FUNCTION) }

const Cublas* Cublas::Find() {
  static const Cublas* const kApi = [] {
    const Library library(ToolkitPaths("cublas", "cublas"));
    return library.is_loaded() ? new Cublas(library) : nullptr;
  }();
  return kApi;
}

}  // namespace headrace::gpu::cuda
