#include "devices/philox.h"

#include <algorithm>
#include <bit>
#include <random>

#include "devices/device.h"

namespace headrace {

Philox SeededGenerator(const NodeInfo& node) {
  const uint64_t seed = node.attr("seed").AsInt();
  const uint64_t seed2 = node.attr("seed2").AsInt();
  if (seed != 0 || seed2 != 0) return {seed, seed2};
  std::random_device entropy;
  std::uniform_int_distribution<uint64_t> any;
  return {any(entropy), any(entropy)};
}

std::shared_ptr<RandomStream> RandomStream::For(const BindContext& b) {
  return b.device().resources().FindOrCreate<RandomStream>(b.node(), [&]() -> Handle {
    return std::make_shared<RandomStream>(SeededGenerator(b.node()));
  });
}

BitSource::BitSource(const BindContext& b) {
  const std::vector<ArgDef>& args = b.node().op->inputs();
  seed_ = static_cast<int>(std::ranges::find(args, "seed", &ArgDef::name) - args.begin());
  if (seed_ < b.num_inputs()) {
    seed_type_ = b.input(seed_).dtype;
  } else {
    stream_ = RandomStream::For(b);
  }
}

Philox BitSource::Reserve(const KernelContext& k, uint64_t blocks) const {
  if (stream_) return stream_->Reserve(blocks);
  // One block scrambles the seeds, so that similar ones give unrelated streams.
  constexpr uint64_t kScramblingKey = 0x02461E293EC8F720;
  const Dims seed = Tensor::Borrow({seed_type_, {2}}, k.input(seed_)).ToInts();
  const auto mixed =
      std::bit_cast<std::array<uint64_t, 2>>(Philox(kScramblingKey, seed[1], seed[0]).Next());
  return {mixed[0], mixed[1]};
}

}  // namespace headrace
