#include "devices/gpu/stream.h"

#include <algorithm>
#include <cstring>
#include <limits>

#include "base/range_allocator.h"
#include "base/status.h"
#include "devices/gpu/kernel_cache.h"

namespace headrace::gpu {
namespace {

// Uploads go through this much memory of the host. More than that in one run costs a wait.
constexpr size_t kStagingBytes = size_t{64} << 20;
// The device starts on one piece while the host stages the next.
constexpr size_t kPieceBytes = size_t{1} << 20;
// A loop gives commands faster than they run. Without a bound its queue would fill the memory, and
// Ctrl-C would have to wait for all of it.
constexpr int kMostCommandsAhead = 4096;

}  // namespace

void Stream::RefuseAfterFork() const {
  if (ForkDepth() != fork_depth_) {
    throw FailedPrecondition("A GPU cannot be used after a fork by the process that opened it. ",
                             "Start children with multiprocessing's 'spawn' method.");
  }
}

std::unique_lock<std::mutex> Stream::Enter() {
  RefuseAfterFork();
  std::unique_lock lock(mutex_);
  if (commands_ahead_ >= kMostCommandsAhead) Wait();
  ++commands_ahead_;
  return lock;
}

void Stream::Wait() {
  driver_->Finish();
  NoteWait();
}

void Stream::NoteWait() {
  commands_ahead_ = 0;
  staged_bytes_ = 0;
}

void* Stream::Allocate(size_t bytes) {
  const auto lock = Enter();
  return driver_->Allocate(bytes);
}

void Stream::Free(void* address) noexcept {
  if (ForkDepth() != fork_depth_) return;
  const std::scoped_lock lock(mutex_);
  driver_->Free(address);
}

void Stream::Upload(void* to, const void* from, size_t bytes) {
  const auto lock = Enter();
  if (staging_ == nullptr) staging_ = static_cast<char*>(driver_->AllocateStaging(kStagingBytes));
  for (size_t done = 0; done < bytes; done += kPieceBytes) {
    const size_t size = std::min(kPieceBytes, bytes - done);
    if (staged_bytes_ + size > kStagingBytes) Wait();
    char* staged = staging_ + staged_bytes_;
    staged_bytes_ += RangeAllocator::RoundUp(size);
    std::memcpy(staged, static_cast<const char*>(from) + done, size);
    driver_->Upload(static_cast<char*>(to) + done, staged, size);
    ++commands_ahead_;
  }
}

void Stream::Download(void* to, const void* from, size_t bytes) {
  if (bytes == 0) return;
  const auto lock = Enter();
  driver_->Download(to, from, bytes);
  NoteWait();
}

void Stream::Copy(void* to, const void* from, size_t bytes) {
  if (bytes == 0 || to == from) return;
  const auto lock = Enter();
  driver_->Copy(to, from, bytes);
}

void Stream::Clear(void* to, size_t bytes) {
  if (bytes == 0) return;
  const auto lock = Enter();
  driver_->Clear(to, bytes);
}

void Stream::Launch(Driver::Function function, int64_t groups,
                    std::span<const Argument> arguments) {
  if (groups > std::numeric_limits<int32_t>::max())
    throw ResourceExhausted("A kernel needs more threads than a GPU can start");
  const auto lock = Enter();
  driver_->Launch(function, groups, arguments);
}

void Stream::Finish() {
  RefuseAfterFork();
  const std::scoped_lock lock(mutex_);
  if (commands_ahead_ > 0) Wait();
}

void Stream::Multiply(const Product& product, const void* a, const void* b, void* c) {
  const auto lock = Enter();
  driver_->Multiply(product, a, b, c);
}

Driver::Function Stream::Compile(const std::string& source) {
  RefuseAfterFork();
  const std::scoped_lock lock(compiler_mutex_);
  Driver::Function& function = functions_[source];
  if (function != nullptr) return function;
  const std::string whole = StrCat("#define GROUP_SIZE ", kGroupSize, driver_->Prelude(), source);
  const std::string key = StrCat("// ", driver_->Toolchain(), '\n', whole);
  std::string binary = FindCachedKernel(key);
  if (!binary.empty()) function = driver_->Load(binary);
  if (function == nullptr) {
    function = driver_->Build(whole, binary);
    CacheKernel(key, binary);
  }
  return function;
}

}  // namespace headrace::gpu
