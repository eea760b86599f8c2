#pragma once

#include "devices/gpu/stream.h"

namespace headrace::gpu {

// Throws unless the device copies, compiles and computes correctly, with all that kernels rely on:
// offsets into memory, 64-bit integers, groups of full size, and their shared memory.
void SelfTest(Stream& stream);

}  // namespace headrace::gpu
