#include "devices/gpu/driver.h"

#include <array>
#include <bit>
#include <limits>

#include "base/status.h"
#include "base/tensor.h"
#include "devices/gpu/opencl/libraries.h"

namespace headrace::gpu {
namespace opencl {
namespace {

// A kernel cannot be given a pointer into a buffer, so it gets the buffer and an offset.
constexpr const char* kPrelude = R"(
#pragma OPENCL FP_CONTRACT OFF
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
typedef long i64;
typedef ulong u64;
#define KERNEL __kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1)))
#define FUNCTION static inline
#define GLOBAL __global
#define SHARED __local
#define BUFFER(type, name) __global char* name##_buffer, ulong name##_offset
#define OPEN(type, name) __global type* name = (__global type*)(name##_buffer + name##_offset);
#define THREAD ((int)get_local_id(0))
#define GROUP ((Index)get_group_id(0))
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define UNROLL
#define COMPARE_AND_SWAP atomic_cmpxchg
#define HIGH_PRODUCT mul_hi
#define INF INFINITY
#define TO_FLOAT_TOWARD_ZERO convert_float_rtz
)";

// In bytes. The usual regions of a memory pool end before it.
constexpr size_t kFarOffset = size_t{1} << 30;

// Buffers have no addresses, so they are given some: a number in the high bits, and an offset in
// the low ones. No process has memory there, so a host that reads one by mistake faults at once.
class Buffers {
 public:
  struct Place {
    Object buffer;
    size_t offset;
  };
  static constexpr size_t kLargest = (size_t{1} << 40) - 1;

  void* Add(Object buffer) {
    if (unused_.empty()) {
      unused_.push_back(buffers_.size());
      buffers_.emplace_back();
    }
    const uint64_t number = unused_.back();
    unused_.pop_back();
    buffers_[number] = buffer;
    return std::bit_cast<void*>(kFirst +
                                number * (kLargest + 1));  // NOLINT(bugprone-bitwise-pointer-cast)
  }

  Object Remove(const void* address) {
    unused_.push_back(Number(std::bit_cast<uint64_t>(address)));
    return std::exchange(buffers_[unused_.back()], nullptr);
  }

  Place Find(uint64_t address) const {
    const uint64_t number = Number(address);
    if (number >= buffers_.size() || buffers_[number] == nullptr)
      throw Internal("An address is not one of this GPU's");
    return {buffers_[number], address & kLargest};
  }
  Place Find(const void* address) const { return Find(std::bit_cast<uint64_t>(address)); }

 private:
  static constexpr uint64_t kFirst = uint64_t{1} << 62 | uint64_t{1} << 54;
  static uint64_t Number(uint64_t address) { return (address - kFirst) / (kLargest + 1); }

  std::vector<Object> buffers_;
  std::vector<uint64_t> unused_;
};

class OpenClDriver final : public Driver {
 public:
  OpenClDriver(Object platform, Object device) : device_(device) {
    const std::array<intptr_t, 3> properties = {kContextPlatform,
                                                std::bit_cast<intptr_t>(platform)};
    int status = 0;
    context_ = api_.clCreateContext(properties.data(), 1, &device, nullptr, nullptr, &status);
    Check(status, "opening the device");
    queue_ = api_.clCreateCommandQueue(context_, device, 0, &status);
    Check(status, "making a queue");
    if ((AskForNumber(api_.clGetDeviceInfo, device, kFloat32Features) & kRoundsDivision) != 0)
      options_ += " -cl-fp32-correctly-rounded-divide-sqrt";
    // PoCL otherwise puts off allocating, and aborts if it then cannot.
    if (AskForNumber(api_.clGetDeviceInfo, device, kDeviceType) == kCpuDeviceType)
      buffer_flags_ |= kInHostMemory;
    toolchain_ = StrCat(AskForText(api_.clGetPlatformInfo, platform, kPlatformName), ' ',
                        AskForText(api_.clGetDeviceInfo, device, kDriverVersion), " for ",
                        AskForText(api_.clGetDeviceInfo, device, kDeviceName), ' ', options_);
  }

  void* Allocate(size_t bytes) override {
    if (bytes > Buffers::kLargest) return nullptr;
    int status = 0;
    Object buffer = api_.clCreateBuffer(context_, buffer_flags_, bytes, nullptr, &status);
    for (const int64_t full :
         {kAllocationFailed, kOutOfResources, kOutOfHostMemory, kInvalidBufferSize}) {
      if (status == full) return nullptr;
    }
    Check(status, "allocating");
    return buffers_.Add(buffer);
  }

  // The buffer lasts until the commands that use it are done.
  void Free(void* address) noexcept override { api_.clReleaseMemObject(buffers_.Remove(address)); }

  void* AllocateStaging(size_t bytes) override {
    return staging_.emplace_back(AllocateBytes(bytes)).get();
  }

  void Upload(void* to, const void* from, size_t bytes) override {
    auto [buffer, offset] = buffers_.Find(to);
    Check(api_.clEnqueueWriteBuffer(queue_, buffer, /*blocks=*/0, offset, bytes, from, 0, nullptr,
                                    nullptr),
          "an upload");
  }

  void Copy(void* to, const void* from, size_t bytes) override {
    CopyBetween(buffers_.Find(to), buffers_.Find(from), bytes);
  }

  void Clear(void* to, size_t bytes) override {
    auto [buffer, offset] = buffers_.Find(to);
    const uint32_t zero = 0;
    const size_t width = (offset | bytes) % sizeof zero == 0 ? sizeof zero : 1;
    Check(
        api_.clEnqueueFillBuffer(queue_, buffer, &zero, width, offset, bytes, 0, nullptr, nullptr),
        "clearing memory");
  }

  void Launch(Function function, int64_t groups, std::span<const Argument> arguments) override {
    unsigned position = 0;
    const auto pass = [&](size_t size, const void* value) {
      Check(api_.clSetKernelArg(function, position++, size, value), "passing an argument");
    };
    for (const Argument& argument : arguments) {
      if (argument.is_address) {
        const Buffers::Place place = buffers_.Find(argument.bits);
        pass(sizeof(Object), &place.buffer);
        pass(sizeof place.offset, &place.offset);
      } else {
        pass(argument.size, &argument.bits);
      }
    }
    const size_t in_group = kGroupSize;
    const size_t in_all = groups * in_group;
    Check(api_.clEnqueueNDRangeKernel(queue_, function, 1, nullptr, &in_all, &in_group, 0, nullptr,
                                      nullptr),
          "launching a kernel");
    // Until a flush, a driver need not start on anything.
    constexpr int kLaunchesBetweenFlushes = 16;
    if (launches_++ % kLaunchesBetweenFlushes == 0) Check(api_.clFlush(queue_), "a flush");
  }

  void Download(void* to, const void* from, size_t bytes) override {
    auto [buffer, offset] = buffers_.Find(from);
    Check(api_.clEnqueueReadBuffer(queue_, buffer, /*blocks=*/1, offset, bytes, to, 0, nullptr,
                                   nullptr),
          "a download");
  }

  void Finish() override { Check(api_.clFinish(queue_), "running its queue"); }

  std::string blas() const override { return clblast_ != nullptr ? "CLBlast" : ""; }

  // CLBlast's routine for batches ignores the offsets of large matrices that need no padding. The
  // one for a pair pads all three matrices into one buffer, and counts that in 32 bits.
  bool CanMultiply(const Product& p) const override {
    constexpr double kMostPadding = 128;
    constexpr size_t kMostElements = std::numeric_limits<int>::max() - kFarOffset / sizeof(float);
    const auto padded = [](int64_t size) { return static_cast<double>(size) + kMostPadding; };
    const double elements =
        (padded(p.rows) + padded(p.columns)) * padded(p.depth) + padded(p.rows) * padded(p.columns);
    return clblast_ != nullptr && p.count == 1 && elements <= kMostElements;
  }

  void Multiply(const Product& p, const void* a, const void* b, void* c) override {
    const size_t size = SizeOf(p.dtype);
    const size_t result_bytes = p.rows * p.columns * size;
    std::vector<Owned> parts;
    const std::array places = {Near(a, p.rows * p.depth * size, parts),
                               Near(b, p.depth * p.columns * size, parts),
                               Near(c, result_bytes, parts)};
    Check(p.dtype == DType::kFloat32 ? Gemm<float>(clblast_->CLBlastSgemm, p, places)
                                     : Gemm<double>(clblast_->CLBlastDgemm, p, places),
          "CLBlast");
    if (const Buffers::Place result = buffers_.Find(c); result.buffer != places[2].buffer)
      CopyBetween(result, places[2], result_bytes);
  }

  std::string Prelude() const override { return kPrelude; }
  std::string Toolchain() const override { return toolchain_; }

  Function Build(const std::string& source, std::string& binary) override {
    const char* text = source.c_str();
    int status = 0;
    const Owned program = Own(api_.clCreateProgramWithSource(context_, 1, &text, nullptr, &status));
    Check(status, "taking a kernel's source");
    Function function = Finalize(program);
    if (function == nullptr) {
      throw Internal("OpenCL could not compile a kernel: ",
                     AskForText(api_.clGetProgramBuildInfo, program.get(), device_, kBuildLog));
    }
    binary.resize(AskForNumber(api_.clGetProgramInfo, program.get(), kBinarySizes));
    char* to = binary.data();
    if (binary.empty() ||
        api_.clGetProgramInfo(program.get(), kBinaries, sizeof to, &to, nullptr) != kSuccess)
      binary.clear();
    return function;
  }

  Function Load(const std::string& binary) override {
    const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
    const size_t size = binary.size();
    int status = 0;
    const Owned program =
        Own(api_.clCreateProgramWithBinary(context_, 1, &device_, &size, &bytes, nullptr, &status));
    return status == kSuccess ? Finalize(program) : nullptr;
  }

 private:
  using Owned = std::unique_ptr<void, int (*)(Object)>;

  // CLBlast's offsets have 32 bits. So an operand far into its buffer is copied to one of its own,
  // which is added to `parts`. Writing through sub-buffers that overlap would be undefined.
  Buffers::Place Near(const void* address, size_t bytes, std::vector<Owned>& parts) const {
    const Buffers::Place place = buffers_.Find(address);
    if (place.offset < kFarOffset) return place;
    int status = 0;
    parts.emplace_back(api_.clCreateBuffer(context_, buffer_flags_, bytes, nullptr, &status),
                       api_.clReleaseMemObject);
    Check(status, "allocating for a product");
    CopyBetween({parts.back().get(), 0}, place, bytes);
    return {parts.back().get(), 0};
  }

  void CopyBetween(Buffers::Place to, Buffers::Place from, size_t bytes) const {
    Check(api_.clEnqueueCopyBuffer(queue_, from.buffer, to.buffer, from.offset, to.offset, bytes, 0,
                                   nullptr, nullptr),
          "a copy");
  }

  Owned Own(Object program) const { return {program, api_.clReleaseProgram}; }

  // Null if the program does not build. The kernel keeps it alive.
  Function Finalize(const Owned& program) const {
    int status =
        api_.clBuildProgram(program.get(), 1, &device_, options_.c_str(), nullptr, nullptr);
    return status == kSuccess ? api_.clCreateKernel(program.get(), kEntryPoint, &status) : nullptr;
  }

  template <typename T>
  int Gemm(auto gemm, const Product& p, const std::array<Buffers::Place, 3>& places) {
    const auto& [a, b, c] = places;
    const int a_form = p.transposes_a ? kTransposed : kAsItIs;
    const int b_form = p.transposes_b ? kTransposed : kAsItIs;
    const size_t a_width = p.transposes_a ? p.rows : p.depth;
    const size_t b_width = p.transposes_b ? p.depth : p.columns;
    const T beta = p.adds_to_c ? 1 : 0;
    return gemm(kRowMajor, a_form, b_form, p.rows, p.columns, p.depth, 1, a.buffer,
                a.offset / sizeof(T), a_width, b.buffer, b.offset / sizeof(T), b_width, beta,
                c.buffer, c.offset / sizeof(T), p.columns, &queue_, nullptr);
  }

  const Api& api_ = Api::Get();
  const ClBlast* clblast_ = ClBlast::Find();
  Object device_;
  Object context_ = nullptr;
  Object queue_ = nullptr;
  std::string options_ = "-w -cl-denorms-are-zero";  // as on the CPU
  uint64_t buffer_flags_ = kReadWrite;
  std::string toolchain_;
  Buffers buffers_;
  std::vector<std::shared_ptr<void>> staging_;
  uint64_t launches_ = 0;
};

Hardware Describe(const Api& api, Object platform, Object device) {
  const auto ask = api.clGetDeviceInfo;
  // A simulator claims to be of every type.
  const uint64_t type = AskForNumber(ask, device, kDeviceType) & (kGpuDeviceType | kCpuDeviceType);
  return {
      .name = std::string(Trim(AskForText(ask, device, kDeviceName))),
      .details = "platform: " + AskForText(api.clGetPlatformInfo, platform, kPlatformName),
      .memory_bytes = static_cast<int64_t>(AskForNumber(ask, device, kGlobalMemorySize)),
      .is_gpu = type == kGpuDeviceType,
      .has_float64 = AskForText(ask, device, kExtensions).find("cl_khr_fp64") != std::string::npos,
      .open = [=] { return std::make_unique<OpenClDriver>(platform, device); }};
}

// What a clGet...IDs function lists. It says `none` in place of giving an empty list.
std::vector<Object> List(int64_t none, auto function, auto... leading) {
  unsigned count = 0;
  const int status = function(leading..., 0, nullptr, &count);
  if (status == none || (status == kSuccess && count == 0)) return {};
  Check(status, "listing devices");
  std::vector<Object> found(count);
  Check(function(leading..., count, found.data(), nullptr), "listing devices");
  return found;
}

}  // namespace
}  // namespace opencl

std::vector<Hardware> ListOpenClHardware() {
  using namespace opencl;
  const Api& api = Api::Get();
  std::vector<Hardware> found;
  for (Object platform : List(kNoPlatform, api.clGetPlatformIDs)) {
    for (Object device : List(kDeviceNotFound, api.clGetDeviceIDs, platform, kAnyDeviceType))
      found.push_back(Describe(api, platform, device));
  }
  return found;
}

}  // namespace headrace::gpu
