#include "devices/gpu/driver.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#include "base/status.h"
#include "devices/gpu/cuda/libraries.h"

namespace headrace::gpu {
namespace cuda {
namespace {

constexpr const char* kPrelude = R"(
typedef long long i64;
typedef unsigned long long u64;
#define KERNEL extern "C" __global__ __launch_bounds__(GROUP_SIZE)
#define FUNCTION static __device__ inline
#define GLOBAL
#define SHARED __shared__
#define BUFFER(type, name) type* name
#define OPEN(type, name)
#define THREAD ((int)threadIdx.x)
#define GROUP ((Index)blockIdx.x)
#define BARRIER __syncthreads()
#define UNROLL _Pragma("unroll")
#define COMPARE_AND_SWAP atomicCAS
#define HIGH_PRODUCT __umulhi
#define INF __int_as_float(0x7f800000)
#define TO_FLOAT_TOWARD_ZERO __double2float_rz
)";

Address AddressOf(const void* pointer) { return std::bit_cast<Address>(pointer); }

class CudaDriver final : public Driver {
 public:
  CudaDriver(int device, std::string architecture) : architecture_(std::move(architecture)) {
    // The primary context is the one that other libraries in the process use too.
    api_.Check(api_.cuDevicePrimaryCtxRetain(&context_, device), "opening the device");
    const Current current(*this);
    api_.Check(api_.cuStreamCreate(&stream_, kNonBlocking), "making a stream");
  }

  void* Allocate(size_t bytes) override {
    const Current current(*this);
    Address address = 0;
    const int status = api_.cuMemAlloc_v2(&address, bytes);
    if (status == kOutOfMemory) return nullptr;
    api_.Check(status, "allocating");
    return std::bit_cast<void*>(address);  // NOLINT(bugprone-bitwise-pointer-cast)
  }

  void Free(void* address) noexcept override {
    if (api_.cuCtxPushCurrent_v2(context_) != kSuccess) return;
    api_.cuStreamSynchronize(stream_);  // which freeing is not promised to do
    api_.cuMemFree_v2(AddressOf(address));
    Leave();
  }

  void* AllocateStaging(size_t bytes) override {
    const Current current(*this);
    void* memory = nullptr;
    api_.Check(api_.cuMemAllocHost_v2(&memory, bytes), "allocating on the host");
    return memory;
  }

  void Upload(void* to, const void* from, size_t bytes) override {
    const Current current(*this);
    api_.Check(api_.cuMemcpyHtoDAsync_v2(AddressOf(to), from, bytes, stream_), "an upload");
  }

  void Copy(void* to, const void* from, size_t bytes) override {
    const Current current(*this);
    api_.Check(api_.cuMemcpyDtoDAsync_v2(AddressOf(to), AddressOf(from), bytes, stream_), "a copy");
  }

  void Clear(void* to, size_t bytes) override {
    const Current current(*this);
    api_.Check(api_.cuMemsetD8Async(AddressOf(to), 0, bytes, stream_), "clearing memory");
  }

  void Launch(Function function, int64_t groups, std::span<const Argument> arguments) override {
    parameters_.clear();
    for (const Argument& argument : arguments)
      parameters_.push_back(const_cast<uint64_t*>(&argument.bits));
    const Current current(*this);
    api_.Check(api_.cuLaunchKernel(function, groups, 1, 1, kGroupSize, 1, 1, 0, stream_,
                                   parameters_.data(), nullptr),
               "launching a kernel");
  }

  void Download(void* to, const void* from, size_t bytes) override {
    const Current current(*this);
    api_.Check(api_.cuMemcpyDtoHAsync_v2(to, AddressOf(from), bytes, stream_), "a download");
    Finish();
  }

  void Finish() override {
    const Current current(*this);
    api_.Check(api_.cuStreamSynchronize(stream_), "running its stream");
  }

  std::string blas() const override { return cublas_ != nullptr ? "cuBLAS" : ""; }

  bool CanMultiply(const Product& p) const override {
    return cublas_ != nullptr &&
           std::max({p.count, p.rows, p.columns, p.depth}) <= std::numeric_limits<int>::max();
  }

  void Multiply(const Product& product, const void* a, const void* b, void* c) override {
    const Current current(*this);
    if (blas_handle_ == nullptr) {
      Object handle = nullptr;
      CheckBlas(cublas_->cublasCreate_v2(&handle));
      CheckBlas(cublas_->cublasSetStream_v2(handle, stream_));
      blas_handle_ = handle;
    }
    CheckBlas(product.dtype == DType::kFloat32
                  ? Gemm<float>(cublas_->cublasSgemmStridedBatched, product, a, b, c)
                  : Gemm<double>(cublas_->cublasDgemmStridedBatched, product, a, b, c));
  }

  std::string Prelude() const override { return kPrelude; }
  std::string Toolchain() const override {
    return StrCat("NVRTC ", nvrtc_.Version(), " for ", architecture_);
  }

  Function Build(const std::string& source, std::string& binary) override {
    binary = nvrtc_.MakeCubin(source, architecture_);
    Function function = nullptr;
    api_.Check(LoadInto(function, binary), "loading a kernel");
    return function;
  }

  Function Load(const std::string& binary) override {
    Function function = nullptr;
    return LoadInto(function, binary) == kSuccess ? function : nullptr;
  }

 private:
  // Any thread may call, and is left with the context that it had.
  class Current {
   public:
    explicit Current(const CudaDriver& driver) : driver_(driver) {
      driver.api_.Check(driver.api_.cuCtxPushCurrent_v2(driver.context_), "entering its context");
    }
    Current(const Current&) = delete;
    Current& operator=(const Current&) = delete;
    ~Current() { driver_.Leave(); }

   private:
    const CudaDriver& driver_;
  };

  void Leave() const {
    Object left = nullptr;
    api_.cuCtxPopCurrent_v2(&left);
  }

  int LoadInto(Function& function, const std::string& binary) const {
    const Current current(*this);
    Object module = nullptr;
    const int status = api_.cuModuleLoadData(&module, binary.data());
    return status != kSuccess ? status : api_.cuModuleGetFunction(&function, module, kEntryPoint);
  }

  // cuBLAS is column-major, and so sees each matrix transposed: it is asked for c' = b' a'. Its
  // manual forbids a stride of zero, and makes no exception for a batch of one.
  template <typename T>
  int Gemm(auto gemm, const Product& p, const void* a, const void* b, void* c) const {
    const T alpha = 1;
    const T beta = p.adds_to_c ? 1 : 0;
    return gemm(blas_handle_, p.transposes_b ? kTransposed : kAsItIs,
                p.transposes_a ? kTransposed : kAsItIs, p.columns, p.rows, p.depth, &alpha,
                static_cast<const T*>(b), p.transposes_b ? p.depth : p.columns, p.depth * p.columns,
                static_cast<const T*>(a), p.transposes_a ? p.rows : p.depth, p.rows * p.depth,
                &beta, static_cast<T*>(c), p.columns, p.rows * p.columns, p.count);
  }

  static void CheckBlas(int status) {
    if (status == kBlasOutOfMemory) throw ResourceExhausted("OOM in cuBLAS");
    if (status != kBlasSuccess) throw Internal("cuBLAS failed with status ", status);
  }

  const DriverApi& api_ = DriverApi::Get();
  const Nvrtc& nvrtc_ = Nvrtc::Get();
  const Cublas* cublas_ = Cublas::Find();
  std::string architecture_;
  Object context_ = nullptr;
  Object stream_ = nullptr;
  Object blas_handle_ = nullptr;
  std::vector<void*> parameters_;
};

Hardware Describe(const DriverApi& api, int ordinal) {
  const auto check = [&](int status) { api.Check(status, "describing a device"); };
  int device = 0;
  std::array<char, 256> name{};
  size_t bytes = 0;
  int major = 0;
  int minor = 0;
  check(api.cuDeviceGet(&device, ordinal));
  check(api.cuDeviceGetName(name.data(), name.size() - 1, device));
  check(api.cuDeviceTotalMem_v2(&bytes, device));
  check(api.cuDeviceGetAttribute(&major, kMajorCapability, device));
  check(api.cuDeviceGetAttribute(&minor, kMinorCapability, device));
  return {
      .name = name.data(),
      .details = StrCat("compute capability: ", major, '.', minor),
      .memory_bytes = static_cast<int64_t>(bytes),
      .open = [=] { return std::make_unique<CudaDriver>(device, StrCat("sm_", major, minor)); }};
}

}  // namespace
}  // namespace cuda

std::vector<Hardware> ListCudaHardware() {
  const cuda::DriverApi& api = cuda::DriverApi::Get();
  const int status = api.cuInit(0);
  if (status == cuda::kNoDevice) return {};
  api.Check(status, "starting");
  int count = 0;
  api.Check(api.cuDeviceGetCount(&count), "counting devices");
  std::vector<Hardware> found;
  found.reserve(count);
  for (int i = 0; i < count; ++i) found.push_back(cuda::Describe(api, i));
  return found;
}

}  // namespace headrace::gpu
