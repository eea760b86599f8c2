#include "devices/philox.h"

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

}  // namespace headrace
