#pragma once

#include <cstdint>

#include "devices/kernel.h"

namespace headrace {

// A kernel that is one loop over up to three inputs. The executor knows this type and inlines it,
// since on a few elements the call through a Kernel costs as much as the loop.
struct LoopKernel {
  void (*loop)(void* out, const void* a, const void* b, const void* c, int64_t count);
  int64_t count;
  int second;  // the inputs to pass as `b` and `c`
  int third;

  void operator()(const KernelContext& k) const {
    loop(k.output(0), k.input(0), k.input(second), k.input(third), count);
  }
};

}  // namespace headrace
