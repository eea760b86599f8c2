// Finding the GPUs that the environment asks for. No driver is loaded unless it does.
#pragma once

#include <string>
#include <vector>

#include "devices/gpu/driver.h"
#include "devices/gpu/stream.h"

namespace headrace::gpu {

// A device that has passed its self-test. It lasts as long as the process.
struct Gpu {
  std::string driver;  // "cuda" or "opencl"
  const Hardware* hardware;
  Stream* stream;
};

// Those that HEADRACE_GPU and CUDA_VISIBLE_DEVICES choose. Each that fails is warned of once.
// Throws InvalidArgument if HEADRACE_GPU has no meaning.
std::vector<Gpu> FindGpus();

// For people: every device of either driver, and whether it is used or why not.
std::string SurveyGpus();

}  // namespace headrace::gpu
