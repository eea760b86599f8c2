// One device of compute capability 9.0, with its memory and its stream.
#include <bit>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <string_view>
#include <utility>
#include <vector>

#include "emulator.h"

// NOLINTBEGIN(readability-identifier-naming, bugprone-bitwise-pointer-cast): NVIDIA's API.
namespace emulator {
namespace {

using namespace headrace::gpu::cuda;

constexpr size_t kMemoryBytes = size_t{2} << 30;

struct Device {
  std::recursive_mutex mutex;
  std::vector<std::function<void()>> commands;
  std::map<Address, size_t> allocations;
  size_t allocated = 0;
};

Device& TheDevice() {
  static auto* const kDevice = new Device;
  return *kDevice;
}

thread_local int contexts = 0;

void* Pointer(Address address) { return std::bit_cast<void*>(address); }

bool IsAllocated(Address address, size_t bytes) {
  Device& device = TheDevice();
  const std::scoped_lock lock(device.mutex);
  auto found = device.allocations.upper_bound(address);
  if (found == device.allocations.begin()) return false;
  --found;
  return address + bytes <= found->first + found->second;
}

}  // namespace

bool HasContext() { return contexts > 0; }

int Enqueue(Object stream, std::function<void()> command) {
  if (!HasContext()) return kInvalidContext;
  if (stream != &TheDevice().commands) return kInvalidValue;
  const std::scoped_lock lock(TheDevice().mutex);
  TheDevice().commands.push_back(std::move(command));
  return kSuccess;
}

int cuInit(unsigned flags) {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  if (visible != nullptr && *visible != '0') return kNoDevice;
  return flags == 0 ? kSuccess : kInvalidValue;
}

int cuGetErrorString(int /*status*/, const char** text) {
  *text = "the emulator refuses the call";
  return kSuccess;
}

// Newer than the real NVRTC, so that the engine finds the emulator's first.
int cuDriverGetVersion(int* version) {
  *version = 13000;
  return kSuccess;
}

int cuDeviceGetCount(int* count) {
  *count = 1;
  return kSuccess;
}

int cuDeviceGet(int* device, int ordinal) {
  *device = ordinal;
  return kSuccess;
}

int cuDeviceGetName(char* name, int size, int /*device*/) {
  std::strncpy(name, "CUDA emulator", size);
  return kSuccess;
}

int cuDeviceGetAttribute(int* value, int attribute, int /*device*/) {
  *value = attribute == kMajorCapability ? 9 : 0;
  return kSuccess;
}

int cuDeviceTotalMem_v2(size_t* bytes, int /*device*/) {
  *bytes = kMemoryBytes;
  return kSuccess;
}

int cuDevicePrimaryCtxRetain(Object* context, int /*device*/) {
  *context = &TheDevice();
  return kSuccess;
}

int cuCtxPushCurrent_v2(Object context) {
  if (context != &TheDevice()) return kInvalidContext;
  ++contexts;
  return kSuccess;
}

int cuCtxPopCurrent_v2(Object* context) {
  *context = &TheDevice();
  return contexts-- > 0 ? kSuccess : kInvalidContext;
}

int cuStreamCreate(Object* stream, unsigned /*flags*/) {
  *stream = &TheDevice().commands;
  return HasContext() ? kSuccess : kInvalidContext;
}

int cuStreamSynchronize(Object stream) {
  const int status = Enqueue(stream, [] {});
  const std::scoped_lock lock(TheDevice().mutex);
  for (const auto& command : std::exchange(TheDevice().commands, {})) command();
  return status;
}

int cuMemAlloc_v2(Address* address, size_t bytes) {
  Device& device = TheDevice();
  const std::scoped_lock lock(device.mutex);
  if (!HasContext()) return kInvalidContext;
  if (bytes == 0) return kInvalidValue;
  if (bytes > kMemoryBytes - device.allocated) return kOutOfMemory;
  *address = std::bit_cast<Address>(std::malloc(bytes));
  device.allocated += device.allocations[*address] = bytes;
  return kSuccess;
}

int cuMemFree_v2(Address address) {
  Device& device = TheDevice();
  const std::scoped_lock lock(device.mutex);
  if (!HasContext() || !device.commands.empty()) std::abort();  // the engine could not report it
  device.allocated -= device.allocations.extract(address).mapped();
  std::free(Pointer(address));
  return kSuccess;
}

int cuMemAllocHost_v2(void** memory, size_t bytes) {
  if (!HasContext()) return kInvalidContext;
  *memory = std::malloc(bytes);
  return kSuccess;
}

int cuMemcpyHtoDAsync_v2(Address to, const void* from, size_t bytes, Object stream) {
  if (!IsAllocated(to, bytes)) return kInvalidValue;
  return Enqueue(stream, [=] { std::memcpy(Pointer(to), from, bytes); });
}

int cuMemcpyDtoHAsync_v2(void* to, Address from, size_t bytes, Object stream) {
  if (!IsAllocated(from, bytes)) return kInvalidValue;
  return Enqueue(stream, [=] { std::memcpy(to, Pointer(from), bytes); });
}

int cuMemcpyDtoDAsync_v2(Address to, Address from, size_t bytes, Object stream) {
  if (!IsAllocated(to, bytes) || !IsAllocated(from, bytes)) return kInvalidValue;
  return Enqueue(stream, [=] { std::memcpy(Pointer(to), Pointer(from), bytes); });
}

int cuMemsetD8Async(Address to, unsigned char value, size_t bytes, Object stream) {
  if (!IsAllocated(to, bytes)) return kInvalidValue;
  return Enqueue(stream, [=] { std::memset(Pointer(to), value, bytes); });
}

}  // namespace emulator
// NOLINTEND(readability-identifier-naming, bugprone-bitwise-pointer-cast)
