// A kernel made of steps, each of which reads the whole result of the one before.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "devices/kernel.h"

namespace headrace {

using Stage = std::function<void(void* out, const void* in, ThreadPool&)>;

class Stages {
 public:
  // The first stage reads input 0, which has `count` elements of `dtype`.
  Stages(DType dtype, int64_t count) : dtype_(dtype), count_(count) {}

  // `stage` writes `count` elements of `dtype`.
  void Add(Stage stage, DType dtype, int64_t count);
  // Adds a cast, if one is needed, between wide dtypes or between a dtype and its WideType.
  void Convert(DType dtype);
  // The last stage, which must exist, writes output 0. The others write scratch memory.
  Kernel Bind(BindContext& b) &&;

 private:
  struct Step {
    Stage run;
    size_t offset;  // of its result in the scratch memory
  };

  std::vector<Step> steps_;
  DType dtype_;
  int64_t count_;
  size_t bytes_ = 0;
};

}  // namespace headrace
