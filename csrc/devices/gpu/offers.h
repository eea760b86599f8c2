#pragma once

#include <memory>
#include <string>
#include <vector>

#include "devices/accelerator.h"
#include "devices/gpu/options.h"

namespace headrace::gpu {

struct Offer {
  std::shared_ptr<Accelerator> share;
  int64_t memory_bytes = 0;
  std::string hardware;  // "device: 0, name: ..."
};

// The GPUs of a new session or server, at most `most` of them. Where there are none, the options
// have nothing to apply to and are not checked, as in TensorFlow.
std::vector<Offer> ShareOut(const Options& options, int most);

}  // namespace headrace::gpu
