// The geometry of a window that slides over a batch of images, for shape functions and kernels.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "graph/node_info.h"

namespace headrace {

// Tap t of the window for output o lies at o * stride + t * dilation - before.
struct WindowAxis {
  int64_t input = 1;
  int64_t output = 1;
  int64_t taps = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t before = 0;

  // How far past the input the last window reaches. Negative if it stops short.
  int64_t after() const {
    return (output - 1) * stride + (taps - 1) * dilation + 1 - before - input;
  }
};

// Sizes are kUnknownDim where the shapes that they come from do not tell.
struct SlidingWindow {
  // Depth, height and width. A flat image has a depth of 1.
  std::array<WindowAxis, 3> axes;
  int64_t batch = 1;
  int64_t channels = 1;
  int rank = 4;  // of the images
  bool channels_first = false;
  // False if the node asks to step along the batch or the channels, which kernels refuse.
  bool is_spatial = true;

  Shape OutputShape(int64_t output_channels) const;
  // Depth, height and width of one field, such as &WindowAxis::input.
  Dims Each(int64_t WindowAxis::* field) const {
    return {axes[0].*field, axes[1].*field, axes[2].*field};
  }
};

bool HasChannelsFirst(const NodeInfo& node);
// The rank of the images that a windowed op takes.
int ImageRank(const NodeInfo& node);

// A filter of [taps..., channels, ...], moved as the node's strides, dilations and padding say.
SlidingWindow FilterWindow(const NodeInfo& node, const Shape& images, const Shape& filter);
// A window whose sizes and strides are listed for every axis of the images.
SlidingWindow ListedWindow(const NodeInfo& node, const Shape& images, const Dims& sizes,
                           const Dims& strides);

// Each group of input channels is convolved into its own group of output channels.
struct Convolution {
  SlidingWindow window;
  int64_t groups = 1;
  int64_t inputs = 1;   // channels of a group
  int64_t outputs = 1;  // likewise
  Shape output_shape;
};

// For a convolution, plain or depthwise, and for its gradients.
Convolution ResolveConvolution(const NodeInfo& node, const Shape& images, const Shape& filter);

// Those of `names` that the node has.
Attrs CopyAttrs(const NodeInfo& node, std::initializer_list<std::string_view> names);

}  // namespace headrace
