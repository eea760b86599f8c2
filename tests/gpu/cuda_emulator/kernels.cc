// Compiles a kernel's source for the host, and runs each thread of a block as a coroutine.
#include <dlfcn.h>
#include <ucontext.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "emulator.h"

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's API.
namespace emulator {
namespace {

using namespace headrace::gpu::cuda;

constexpr int kInvalidImage = 200;
constexpr int kNotFound = 500;
constexpr unsigned kMostThreads = 1024;

constexpr const char* kBefore = R"(
#include <math.h>
#define __global__
#define __device__
#define __shared__ static
#define __launch_bounds__(threads)
struct { unsigned x; } threadIdx, blockIdx;
void (*__syncthreads)();
template <typename T> T min(T a, T b) { return b < a ? b : a; }
template <typename T> T max(T a, T b) { return a < b ? b : a; }
int atomicCAS(int* at, int old, int value) { return __sync_val_compare_and_swap(at, old, value); }
unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long)a * b >> 32; }
float __int_as_float(int bits) { return __builtin_bit_cast(float, bits); }
float __double2float_rz(double x) {
  return fabs((float)x) > fabs(x) ? nextafterf((float)x, 0) : (float)x;
}
)";

constexpr const char* kAfter = R"(
template <typename... A> int Sizes(void (*)(A...), int* sizes) {
  int count = 0;
  ((sizes[count++] = sizeof(A)), ...);
  return count;
}
template <typename... A> void Call(void (*function)(A...), unsigned long* words) {
  struct Ordered { Ordered(void (*f)(A...), A... values) { f(values...); } };
  Ordered{function, *(A*)words++...};
}
extern "C" int sizes(int* sizes) { return Sizes(entry, sizes); }
extern "C" void call(unsigned long* words) { Call(entry, words); }
extern "C" void become(unsigned block, unsigned thread, void (*barrier)()) {
  blockIdx.x = block, threadIdx.x = thread, __syncthreads = barrier;
}
)";

struct Module {
  int (*sizes)(int*);
  void (*call)(uint64_t*);
  void (*become)(unsigned, unsigned, void (*)());
  void* library;
  bool has_barriers;
};

// The stream runs one kernel at a time.
struct Running {
  const Module* module;
  uint64_t* arguments;
  ucontext_t scheduler;
  std::array<ucontext_t, kMostThreads> threads;
  std::array<bool, kMostThreads> is_done;
  unsigned thread;
} running;

void Barrier() { swapcontext(&running.threads[running.thread], &running.scheduler); }

void RunThread() {
  running.module->call(running.arguments);
  running.is_done[running.thread] = true;
}

void RunBlock(const Module& module, unsigned block, unsigned threads) {
  static std::array<std::array<char, 32 << 10>, kMostThreads> stacks;
  for (unsigned i = 0; i < threads; ++i) {
    getcontext(&running.threads[i]);
    running.threads[i].uc_stack = {.ss_sp = stacks[i].data(), .ss_size = stacks[i].size()};
    running.threads[i].uc_link = &running.scheduler;
    makecontext(&running.threads[i], RunThread, 0);
    running.is_done[i] = false;
  }
  while (!running.is_done[0]) {
    for (unsigned i = 0; i < threads; ++i) {
      module.become(block, running.thread = i, Barrier);
      swapcontext(&running.scheduler, &running.threads[i]);
      if (running.is_done[i] != running.is_done[0]) std::abort();  // not all reach a barrier
    }
  }
}

void Run(const Module& module, unsigned blocks, unsigned threads, uint64_t* arguments) {
  running.module = &module;
  running.arguments = arguments;
  for (unsigned block = 0; block < blocks; ++block) {
    if (module.has_barriers) RunBlock(module, block, threads);
    for (unsigned i = 0; !module.has_barriers && i < threads; ++i) {
      module.become(block, i, nullptr);
      module.call(arguments);
    }
  }
}

template <typename Function>
void Find(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(library, name));
}

}  // namespace

int cuModuleLoadData(Object* module, const void* image) {
  if (!HasContext()) return kInvalidContext;
  const std::string source = static_cast<const char*>(image);
  std::string folder = std::filesystem::temp_directory_path() / "kernel.XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) return kInvalidImage;
  std::ofstream(folder + "/kernel.cc") << kBefore << source << kAfter;
  const std::string command =
      "cd '" + folder +
      "' && c++ -std=c++14 -O1 -w -ffp-contract=off -shared -fPIC kernel.cc -o kernel.so";
  // NOLINTNEXTLINE(bugprone-command-processor): a fixed command, in a test.
  void* library = std::system(command.c_str()) == 0
                      ? dlopen((folder + "/kernel.so").c_str(), RTLD_NOW)
                      : nullptr;
  std::filesystem::remove_all(folder);
  if (library == nullptr) return kInvalidImage;
  auto* loaded =
      new Module{.library = library, .has_barriers = source.find("BARRIER;") != std::string::npos};
  Find(library, "sizes", loaded->sizes);
  Find(library, "call", loaded->call);
  Find(library, "become", loaded->become);
  *module = loaded;
  return kSuccess;
}

int cuModuleGetFunction(Object* function, Object module, const char* name) {
  *function = module;
  return dlsym(static_cast<Module*>(module)->library, name) != nullptr ? kSuccess : kNotFound;
}

int cuLaunchKernel(Object function, unsigned blocks, unsigned blocks_y, unsigned blocks_z,
                   unsigned threads, unsigned threads_y, unsigned threads_z,
                   unsigned /*shared_bytes*/, Object stream, void** parameters, void** extra) {
  if (blocks == 0 || threads > kMostThreads || blocks_y * blocks_z * threads_y * threads_z != 1 ||
      extra != nullptr)
    return kInvalidValue;
  const auto& module = *static_cast<const Module*>(function);
  std::array<int, 512> sizes{};
  std::vector<uint64_t> arguments(module.sizes(sizes.data()));
  for (size_t i = 0; i < arguments.size(); ++i) std::memcpy(&arguments[i], parameters[i], sizes[i]);
  return Enqueue(stream,
                 [=, &module]() mutable { Run(module, blocks, threads, arguments.data()); });
}

}  // namespace emulator
// NOLINTEND(readability-identifier-naming)
