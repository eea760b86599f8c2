// The geometry of convolutions and poolings, as every device's kernels take it.
#pragma once

#include "devices/kernel.h"
#include "ops/sliding_window.h"

namespace headrace {

// For any of a convolution's three passes. Throws for what no kernel takes.
Convolution ResolvePass(const NodeInfo& node, const Shape& images, const Shape& filter,
                        const Shape& result);

// The window of a pooling node whose input has the shape `images`. Pooling over channels becomes
// pooling over space, with each pixel as an image of one row.
SlidingWindow PoolingWindow(const BindContext& b, const Shape& images);

}  // namespace headrace
