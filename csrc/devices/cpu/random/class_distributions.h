// The distributions that candidate samplers draw classes from. Seeded programs depend on each
// turning random bits into classes exactly as TensorFlow does.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "devices/philox.h"

namespace headrace {

// The bits of a generator, one word at a time.
class RandomWords {
 public:
  explicit RandomWords(const Philox& generator) : generator_(generator) {}

  uint32_t Next() {
    if (used_ % block_.size() == 0) block_ = generator_.Next();
    return block_[used_++ % block_.size()];
  }

 private:
  Philox generator_;
  Philox::Block block_ = {};
  uint64_t used_ = 0;
};

// Over the classes [0, range_max).
class ClassDistribution {
 public:
  // The one that a sampler's op and attributes describe.
  static std::unique_ptr<ClassDistribution> For(const NodeInfo& node);
  virtual ~ClassDistribution() = default;

  // How many classes can be drawn.
  virtual int64_t support() const = 0;
  virtual int64_t Draw(RandomWords& words) const = 0;
  // Takes any number.
  virtual float Probability(int64_t id) const = 0;
  // Lets it learn from the true classes of a run.
  virtual void Observe(std::span<const int64_t> /*ids*/) {}
};

}  // namespace headrace
