#include "devices/philox.h"

#include <random>

#include "devices/device.h"

namespace headrace {

std::shared_ptr<RandomStream> RandomStream::For(const BindContext& b) {
  return b.device().resources().FindOrCreate<RandomStream>(b.node(), [&]() -> Handle {
    uint64_t seed = b.attr("seed").AsInt();
    uint64_t seed2 = b.attr("seed2").AsInt();
    if (seed == 0 && seed2 == 0) {
      std::random_device entropy;
      std::uniform_int_distribution<uint64_t> any;
      seed = any(entropy);
      seed2 = any(entropy);
    }
    return std::make_shared<RandomStream>(Philox(seed, seed2));
  });
}

}  // namespace headrace
