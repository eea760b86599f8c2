// Random bits. Seeded programs depend on every detail here being as it is in TensorFlow.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>

#include "devices/kernel.h"

namespace headrace {

// The Philox-4x32-10 generator of Salmon et al. (2011). Each block of bits is a function of its
// position alone, so threads can share out a tensor without changing the result.
class Philox {
 public:
  using Block = std::array<uint32_t, 4>;

  Philox(uint64_t key, uint64_t stream, uint64_t position = 0)
      : key_(key), stream_(stream), position_(position) {}

  uint64_t key() const { return key_; }
  uint64_t stream() const { return stream_; }
  uint64_t position() const { return position_; }

  Philox Skipped(uint64_t blocks) const { return {key_, stream_, position_ + blocks}; }

  Block Next() {
    Block x = {Low(position_), High(position_), Low(stream_), High(stream_)};
    uint32_t key0 = Low(key_);
    uint32_t key1 = High(key_);
#pragma GCC unroll 10
    for (int round = 0; round < 10; ++round) {
      const uint64_t a = uint64_t{0xD2511F53} * x[0];
      const uint64_t b = uint64_t{0xCD9E8D57} * x[2];
      x = {High(b) ^ x[1] ^ key0, Low(b), High(a) ^ x[3] ^ key1, Low(a)};
      key0 += 0x9E3779B9;
      key1 += 0xBB67AE85;
    }
    ++position_;
    return x;
  }

 private:
  static uint32_t Low(uint64_t x) { return static_cast<uint32_t>(x); }
  static uint32_t High(uint64_t x) { return static_cast<uint32_t>(x >> 32); }

  uint64_t key_;
  uint64_t stream_;
  uint64_t position_;
};

// The start of the stream that a node's `seed` and `seed2` name, or of any if both are zero.
Philox SeededGenerator(const NodeInfo& node);

// How far a random node has got in its stream. Safe to share between threads.
class RandomStream : public Resource {
 public:
  // The stream that the node's `seed` and `seed2` name. It belongs to the session, so that the
  // node goes on from where it was whichever plan runs it.
  static std::shared_ptr<RandomStream> For(const BindContext& b);

  explicit RandomStream(const Philox& start) : start_(start) {}

  // A generator whose next `blocks` blocks nobody else will get.
  Philox Reserve(uint64_t blocks) {
    return start_.Skipped(reserved_.fetch_add(blocks, std::memory_order_relaxed));
  }

 private:
  Philox start_;
  std::atomic<uint64_t> reserved_ = 0;
};

// A run moves its stream on by this many blocks for each value, however few it uses.
inline constexpr uint64_t kBlocksPerValue = 256;

// The node's own stream or, for a stateless op, the one that its input `seed` names.
class BitSource {
 public:
  explicit BitSource(const BindContext& b);

  Philox Reserve(const KernelContext& k, uint64_t blocks) const;

 private:
  std::shared_ptr<RandomStream> stream_;
  int seed_;
  DType seed_type_ = DType::kInvalid;
};

}  // namespace headrace
