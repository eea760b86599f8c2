// Updates of the rows that indices name, any of which may repeat. Atomic additions would land in a
// different order on each run, and serve for sums alone. So the updates are sorted by row, and one
// thread takes all those of an element in their order, as the CPU does.
#pragma once

#include <string>

#include "devices/gpu/kernel_text.h"

namespace headrace::gpu {

class RowUpdates {
 public:
  struct Indices {
    int input;
    int64_t count;                // of the updates
    int64_t depth = 1;            // indices for each
    bool skips_negative = false;  // or else they are faults, like those that are too large
  };

  // `update` is statements that change element `at` of the targets, by element `column` of the
  // `width` in update number `pick`. `text` has what they refer to.
  RowUpdates(BindContext& b, const Indices& indices, KernelText text, std::string_view update);

  // `shape` is that of the targets. `passed` has the addresses that `text` leaves open.
  void Run(KernelContext& k, const Shape& shape, std::span<const void* const> passed = {}) const;

 private:
  void Sort(KernelContext& k) const;

  int64_t count_;
  int64_t depth_;
  int64_t padded_;  // the number of keys, a power of two
  Launch make_keys_;
  Launch sort_blocks_;
  Launch sort_across_;
  Launch update_;
};

}  // namespace headrace::gpu
