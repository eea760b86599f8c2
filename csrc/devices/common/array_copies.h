// What the ops that only move elements share with the CPU's kernels that do more.
#pragma once

#include <vector>

#include "devices/kernel.h"
#include "devices/window.h"
#include "ops/strided_slice.h"

namespace headrace {

Kernel BindTranspose(BindContext& b);

Window SliceWindow(const Shape& whole, const array::ResolvedSlice& slice);

// The padding at one end of one axis. Its window is complete along the axes before that one, and
// covers only the unpadded part of those after it, so that no two margins overlap.
struct Margin {
  Window padding;
  Window mirror;  // the elements that it reflects, for a MirrorPad
};

struct PaddedLayout {
  Window interior;
  std::vector<Margin> margins;
};

PaddedLayout LayOutPadding(const BindContext& b, const Shape& inner, const Shape& padded);

}  // namespace headrace
