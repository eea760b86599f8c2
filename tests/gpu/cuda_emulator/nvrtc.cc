// Passes each call on to the NVRTC that REAL_NVRTC names. Once that has made a cubin for sm_90, the
// kernel's source is handed out in its place.
#include <dlfcn.h>
#include <elf.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include "emulator.h"

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's API.
namespace emulator {
namespace {

constexpr int kInternalError = 11;

struct Program {
  Object real = nullptr;
  std::string source;
};

Program& ProgramOf(Object program) { return *static_cast<Program*>(program); }

void* Real(const char* name) {
  static void* const kLibrary = dlopen(std::getenv("REAL_NVRTC"), RTLD_NOW | RTLD_DEEPBIND);
  if (kLibrary == nullptr) std::abort();
  return dlsym(kLibrary, name);
}

#define REAL(name) reinterpret_cast<decltype(&(name))>(Real(#name))

bool HasCubin(Object real) {
  size_t size = 0;
  REAL(nvrtcGetCUBINSize)(real, &size);
  std::string cubin(size, '\0');
  REAL(nvrtcGetCUBIN)(real, cubin.data());
  Elf64_Ehdr header{};
  std::memcpy(&header, cubin.data(), std::min(size, sizeof header));
  return header.e_machine == EM_CUDA && (header.e_flags & 0xFF) == 90;
}

}  // namespace

int nvrtcVersion(int* major, int* minor) { return REAL(nvrtcVersion)(major, minor); }

const char* nvrtcGetErrorString(int status) { return REAL(nvrtcGetErrorString)(status); }

int nvrtcCreateProgram(Object* program, const char* source, const char* name, int num_headers,
                       const char* const* headers, const char* const* header_names) {
  auto* made = new Program{nullptr, source};
  *program = made;
  return REAL(nvrtcCreateProgram)(&made->real, source, name, num_headers, headers, header_names);
}

int nvrtcDestroyProgram(Object* program) {
  const int status = REAL(nvrtcDestroyProgram)(&ProgramOf(*program).real);
  delete &ProgramOf(*program);
  return status;
}

int nvrtcCompileProgram(Object program, int num_options, const char* const* options) {
  // NVRTC's own cache lives in the driver, behind calls that are not documented.
  std::vector<const char*> all(options, options + num_options);
  all.push_back("--no-cache");
  const int status =
      REAL(nvrtcCompileProgram)(ProgramOf(program).real, num_options + 1, all.data());
  return status != 0 || HasCubin(ProgramOf(program).real) ? status : kInternalError;
}

int nvrtcGetProgramLogSize(Object program, size_t* size) {
  return REAL(nvrtcGetProgramLogSize)(ProgramOf(program).real, size);
}

int nvrtcGetProgramLog(Object program, char* log) {
  return REAL(nvrtcGetProgramLog)(ProgramOf(program).real, log);
}

int nvrtcGetCUBINSize(Object program, size_t* size) {
  *size = ProgramOf(program).source.size() + 1;
  return 0;
}

int nvrtcGetCUBIN(Object program, char* cubin) {
  std::memcpy(cubin, ProgramOf(program).source.c_str(), ProgramOf(program).source.size() + 1);
  return 0;
}

}  // namespace emulator
// NOLINTEND(readability-identifier-naming)
