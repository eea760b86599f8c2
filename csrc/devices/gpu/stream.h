#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

#include "base/fork.h"
#include "devices/gpu/driver.h"

namespace headrace::gpu {

// A device, as all the sessions of the process share it. Since there is one order of commands,
// memory can be used again as soon as the last command that needs it has been given. Safe to share
// between threads. In the child of a fork it refuses everything, as drivers do not survive one.
class Stream {
 public:
  explicit Stream(std::unique_ptr<Driver> driver) : driver_(std::move(driver)) {}

  // Null if the device is full.
  void* Allocate(size_t bytes);
  void Free(void* address) noexcept;

  // It is done with `from` when it returns.
  void Upload(void* to, const void* from, size_t bytes);
  void Download(void* to, const void* from, size_t bytes);
  void Copy(void* to, const void* from, size_t bytes);
  void Clear(void* to, size_t bytes);
  void Launch(Driver::Function function, int64_t groups, std::span<const Argument> arguments);
  void Finish();

  std::string blas() const { return driver_->blas(); }
  bool CanMultiply(const Product& product) const { return driver_->CanMultiply(product); }
  void Multiply(const Product& product, const void* a, const void* b, void* c);

  // The kernel with that source, from memory, from the disk or else from the compiler.
  Driver::Function Compile(const std::string& source);

 private:
  void RefuseAfterFork() const;
  // The lock under which to call the driver.
  std::unique_lock<std::mutex> Enter();
  void Wait();
  void NoteWait();

  const std::unique_ptr<Driver> driver_;
  const uint64_t fork_depth_ = ForkDepth();

  std::mutex mutex_;
  int commands_ahead_ = 0;  // since the last wait
  char* staging_ = nullptr;
  size_t staged_bytes_ = 0;

  std::mutex compiler_mutex_;
  std::unordered_map<std::string, Driver::Function> functions_;
};

}  // namespace headrace::gpu
