#pragma once

#include <vector>

#include "devices/cpu/strided_copy.h"

namespace headrace {

// Copies a row-major array into a larger one, with zeros around it.
class PaddedCopy {
 public:
  // The margins are by axis. Throws if the larger array's size overflows.
  PaddedCopy(DType dtype, const Dims& sizes, const Dims& before, const Dims& after);

  const Window& padded() const { return padded_; }
  // Of the larger array, rounded up to kAlignment. Zero if there are no margins.
  size_t bytes() const { return bytes_; }
  // Returns the larger array: `memory`, or `from` itself if there are no margins.
  const void* operator()(const void* from, void* memory, ThreadPool& pool) const;

 private:
  Window padded_;
  size_t bytes_ = 0;
  Tensor zero_;
  std::vector<StridedCopy> copies_;  // the margins, and last the array
};

}  // namespace headrace
