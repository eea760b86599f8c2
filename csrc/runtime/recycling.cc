#include "runtime/recycling.h"

#include <algorithm>
#include <list>
#include <mutex>
#include <utility>

#include "base/fork.h"
#include "runtime/arena_pool.h"

namespace headrace {
namespace {

constexpr size_t kSmallestKept = size_t{128} << 10;
constexpr size_t kMostIdleBytes = size_t{256} << 20;

class Bin {
 public:
  Arena Take(size_t bytes) {
    {
      const ForkSafeLock lock(mutex_);
      const auto found = std::ranges::find(idle_, bytes, &Arena::bytes);
      if (found != idle_.end()) {
        Arena block = std::move(*found);
        idle_.erase(found);
        idle_bytes_ -= bytes;
        return block;
      }
    }
    return {AllocateBytes(bytes), bytes};
  }

  // It allocates nothing, since a destructor calls it.
  void Give(std::list<Arena>& block) {
    const ForkSafeLock lock(mutex_);
    idle_bytes_ += block.front().bytes;
    idle_.splice(idle_.begin(), block);
    while (idle_bytes_ > kMostIdleBytes) {
      idle_bytes_ -= idle_.back().bytes;
      block.splice(block.end(), idle_, std::prev(idle_.end()));
    }
  }

  void Empty() {
    const ForkSafeLock lock(mutex_);
    idle_.clear();
    idle_bytes_ = 0;
  }

 private:
  std::mutex mutex_;
  std::list<Arena> idle_;  // the latest is first
  size_t idle_bytes_ = 0;
};

Bin& TheBin() {
  static Bin& bin = *new Bin;  // never destroyed: other threads may outlast main
  return bin;
}

struct Loan {
  explicit Loan(size_t bytes) : block{TheBin().Take(bytes)} {}
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan() { TheBin().Give(block); }

  std::list<Arena> block;
};

}  // namespace

Tensor RecycledTensor(const TensorType& type) {
  if (!IsPlain(type.dtype) || type.bytes() < kSmallestKept) return Tensor(type);
  auto loan = std::make_shared<Loan>(type.bytes());
  const void* data = loan->block.front().memory.get();
  return Tensor::Borrow(type, data, std::move(loan));
}

Tensor RecycledCopy(const Tensor& tensor) {
  Tensor copy = RecycledTensor(tensor.type());
  CopyElements(tensor.dtype(), tensor.data(), copy.data(), tensor.num_elements());
  return copy;
}

void FreeRecycledMemory() { TheBin().Empty(); }

}  // namespace headrace
