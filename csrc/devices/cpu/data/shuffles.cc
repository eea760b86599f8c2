// Random datasets. Seeded programs depend on each draw being the one that TensorFlow makes.
#include <deque>
#include <map>
#include <utility>

#include "base/fork.h"
#include "devices/cpu/data/arguments.h"
#include "devices/cpu/data/combinators.h"
#include "devices/philox.h"

namespace headrace::data {
namespace {

// A generator's bits, one word at a time.
class Words {
 public:
  explicit Words(const Philox& generator) : generator_(generator) {}

  uint32_t Next() {
    if (used_ == block_.size()) {
      block_ = generator_.Next();
      used_ = 0;
    }
    return block_[used_++];
  }

 private:
  Philox generator_;
  Philox::Block block_{};
  size_t used_ = block_.size();
};

Philox GeneratorOf(const Arguments& a) {
  return SeededGenerator({.attrs = {{"seed", a.Int("seed")}, {"seed2", a.Int("seed2")}}});
}

// The words that each use of a dataset goes on with from one epoch to the next.
class Streams {
 public:
  explicit Streams(const Philox& start) : start_(start) {}

  uint32_t Next(const std::string& path) {
    const ForkSafeLock lock(mutex_);
    return by_path_.try_emplace(path, start_).first->second.Next();
  }

 private:
  Philox start_;
  std::mutex mutex_;
  std::map<std::string, Words> by_path_;
};

// `make_draw` gives the source of random words for one epoch.
DatasetPtr Shuffled(const DatasetPtr& input, int64_t size,
                    const std::function<std::function<uint32_t()>(const Scope&)>& make_draw) {
  return MakeDataset(input->count, [=](const Scope& scope) {
    return Cursor::Of([cursor = input->open(scope), size, draw = make_draw(scope),
                       buffer = std::deque<Element>()](Caller& caller, Element& element) mutable {
      while (std::ssize(buffer) < size && cursor.Next(caller, element))
        buffer.push_back(std::move(element));
      if (buffer.empty()) return false;
      std::swap(buffer.front(), buffer[draw() % buffer.size()]);
      element = std::move(buffer.front());
      buffer.pop_front();
      return true;
    });
  });
}

// All the epochs draw from one stream.
DatasetPtr ShuffledForRepeat(const Arguments& a, const Philox& start) {
  return Shuffled(a.Input(), a.Positive("buffer_size"),
                  [streams = std::make_shared<Streams>(start)](const Scope& scope) {
                    return [streams, path = scope.path] { return streams->Next(path); };
                  });
}

DatasetPtr Shuffle(const Arguments& a) {
  const Philox start = GeneratorOf(a);
  const bool reshuffles = a.node().attr("reshuffle_each_iteration").AsBool();
  const auto make_draw = [=, seeds = std::make_shared<Streams>(start)](const Scope& scope) {
    Philox generator = start;
    if (reshuffles) {
      const uint32_t key = seeds->Next(scope.path);
      generator = {key, seeds->Next(scope.path)};
    }
    return [words = Words(generator)]() mutable { return words.Next(); };
  };
  DatasetPtr dataset = Shuffled(a.Input(), a.Positive("buffer_size"), make_draw);
  if (reshuffles) dataset->fused = ShuffledForRepeat(a, start);
  return dataset;
}

DatasetPtr ShuffleAndRepeat(const Arguments& a) {
  return Repeated(ShuffledForRepeat(a, GeneratorOf(a)), a.Int("count"));
}

DatasetPtr Random(const Arguments& a) {
  return MakeDataset(kInfinite, [start = GeneratorOf(a)](const Scope&) {
    return Cursor::Of([words = Words(start)](Caller&, Element& element) mutable {
      element.push_back(Tensor::Scalar<int64_t>(words.Next()));
      return true;
    });
  });
}

void AddKernels(KernelRegistry& kernels) {
  AddDataset<Shuffle>(kernels, "ShuffleDataset");
  AddDataset<ShuffleAndRepeat>(kernels, "ShuffleAndRepeatDataset");
  AddDataset<Random>(kernels, "RandomDataset");
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace::data
