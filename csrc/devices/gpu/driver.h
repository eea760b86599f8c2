// All that differs between CUDA and OpenCL.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/dtype.h"

namespace headrace::gpu {

// Every kernel runs in a row of groups, each of this many threads.
inline constexpr int kGroupSize = 256;
inline constexpr const char* kEntryPoint = "entry";

// An address on the device, or a number, whose first `size` bytes are passed.
struct Argument {
  uint64_t bits = 0;
  uint8_t size = 0;
  bool is_address = false;
};

// c = a b, or c += a b, for `count` pairs of dense, row-major matrices that follow one another.
struct Product {
  DType dtype = DType::kFloat32;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t depth = 0;
  bool transposes_a = false;
  bool transposes_b = false;
  bool adds_to_c = false;
  int64_t count = 1;
};

// One device, and one queue of commands for it. Stream calls it from one thread at a time, but for
// Build, Load and the const functions, which may overlap the rest. A failure throws.
class Driver {
 public:
  using Function = void*;

  virtual ~Driver() = default;

  // Null if the device is full.
  virtual void* Allocate(size_t bytes) = 0;
  virtual void Free(void* address) noexcept = 0;
  // Memory of the host from which an upload need not wait. It is never freed.
  virtual void* AllocateStaging(size_t bytes) = 0;

  // `from` must stay as it is until the next wait. No range is empty.
  virtual void Upload(void* to, const void* from, size_t bytes) = 0;
  virtual void Copy(void* to, const void* from, size_t bytes) = 0;
  virtual void Clear(void* to, size_t bytes) = 0;
  virtual void Launch(Function function, int64_t groups, std::span<const Argument> arguments) = 0;
  // These two wait.
  virtual void Download(void* to, const void* from, size_t bytes) = 0;
  virtual void Finish() = 0;

  // The name of the library for Multiply, or empty if it is not installed.
  virtual std::string blas() const = 0;
  virtual bool CanMultiply(const Product& product) const = 0;
  virtual void Multiply(const Product& product, const void* a, const void* b, void* c) = 0;

  // Defines the dialect that kernels are written in: see kernel_text.h.
  virtual std::string Prelude() const = 0;
  // Covers all but the source that a binary depends on.
  virtual std::string Toolchain() const = 0;
  // A Function lives as long as the process. Load gives null for a binary that it cannot use.
  virtual Function Build(const std::string& source, std::string& binary) = 0;
  virtual Function Load(const std::string& binary) = 0;
};

// A device as its driver lists it.
struct Hardware {
  std::string name;
  std::string details;  // as in "compute capability: 9.0"
  int64_t memory_bytes = 0;
  bool is_gpu = true;
  bool has_float64 = true;
  std::function<std::unique_ptr<Driver>()> open;
};

// These throw if the driver is missing, or does not start.
std::vector<Hardware> ListCudaHardware();
std::vector<Hardware> ListOpenClHardware();

}  // namespace headrace::gpu
