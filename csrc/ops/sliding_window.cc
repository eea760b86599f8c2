#include "ops/sliding_window.h"

#include <algorithm>
#include <cstdint>
#include <string>

namespace headrace {
namespace {

// The entries of a list by image axis that belong to the spatial ones. Clears `is_spatial` unless
// the others are 1.
Dims SpatialEntries(SlidingWindow& window, const Dims& list, std::string_view what) {
  if (std::ssize(list) != window.rank) {
    throw InvalidArgument("The ", what, " must have ", window.rank, " entries, but are ", list);
  }
  if (std::ranges::any_of(list, [](int64_t entry) { return entry < 1 || entry > INT32_MAX; })) {
    throw InvalidArgument("The ", what, " must be positive 32-bit numbers, but are ", list);
  }
  const int channel_axis = window.channels_first ? 1 : window.rank - 1;
  window.is_spatial &= list[0] == 1 && list[channel_axis] == 1;
  Dims spatial = list;
  spatial.erase(channel_axis);
  spatial.erase(0);
  return spatial;
}

// Before and after each axis of the images. Zeros unless the padding is explicit.
Dims ExplicitPaddings(const NodeInfo& node, const SlidingWindow& window) {
  const AttrValue* attr = node.attrs.Find("explicit_paddings");
  Dims paddings = attr != nullptr ? Dims(attr->AsInts()) : Dims();
  if (node.attr("padding").AsString() != "EXPLICIT") {
    if (!paddings.empty()) throw InvalidArgument("explicit_paddings needs the padding EXPLICIT");
    return Dims(2 * window.rank);
  }
  const int channels = window.channels_first ? 2 : 2 * window.rank - 2;
  if (std::ssize(paddings) != 2 * window.rank ||
      std::ranges::any_of(paddings, [](int64_t entry) { return entry < 0 || entry > INT32_MAX; }) ||
      paddings[0] + paddings[1] + paddings[channels] + paddings[channels + 1] != 0) {
    throw InvalidArgument("explicit_paddings must have two sizes for each axis, which are zero for",
                          " the batch and the channels, but is ", paddings);
  }
  return paddings;
}

// Sets `output` and, for SAME padding, `before`.
void FitAxis(WindowAxis& axis, bool same, int64_t after) {
  if (axis.taps == 0) throw InvalidArgument("The window must not be empty");
  axis.output = kUnknownDim;
  if (axis.input == kUnknownDim) return;
  if (same) axis.output = axis.input / axis.stride + (axis.input % axis.stride != 0 ? 1 : 0);
  if (axis.taps == kUnknownDim) return;
  const int64_t extent = AddDims(MultiplyDims(axis.taps - 1, axis.dilation), 1);
  const int64_t padded = AddDims(axis.input, same ? extent : axis.before + after);
  if (same) {
    axis.before = std::max<int64_t>(axis.after(), 0) / 2;
  } else if (padded < extent) {
    throw InvalidArgument("A window of size ", extent, " does not fit in an axis of size ", padded);
  } else {
    axis.output = (padded - extent) / axis.stride + 1;
  }
}

SlidingWindow WindowOver(const NodeInfo& node) {
  return {.rank = ImageRank(node), .channels_first = HasChannelsFirst(node)};
}

SlidingWindow Slide(SlidingWindow window, const NodeInfo& node, const Shape& given_images,
                    const Dims& taps, const Dims& all_strides) {
  const Shape images = given_images.WithRank(window.rank);
  window.batch = images.dim(0);
  window.channels = images.dim(window.channels_first ? 1 : -1);
  const Dims strides = SpatialEntries(window, all_strides, "strides");
  Dims dilations(strides.size(), 1);
  for (const char* name : {"dilations", "rates"}) {
    const AttrValue* attr = node.attrs.Find(name);
    if (attr != nullptr) dilations = SpatialEntries(window, Dims(attr->AsInts()), name);
  }
  const Dims paddings = ExplicitPaddings(node, window);
  const int count = window.rank - 2;
  for (int i = 0; i < count; ++i) {
    const int position = i + (window.channels_first ? 2 : 1);
    WindowAxis& axis = window.axes[3 - count + i];
    axis = {images.dim(position), 1, taps[i], strides[i], dilations[i], paddings[2 * position]};
    FitAxis(axis, node.attr("padding").AsString() == "SAME", paddings[2 * position + 1]);
  }
  return window;
}

int64_t DivideChannels(int64_t channels, int64_t parts, const Shape& images, const Shape& filter) {
  if (channels == kUnknownDim || parts == kUnknownDim) return kUnknownDim;
  if (parts == 0 || channels % parts != 0) {
    throw InvalidArgument("The channels of the filter ", filter, " do not fit the input ", images);
  }
  return channels / parts;
}

}  // namespace

Shape SlidingWindow::OutputShape(int64_t output_channels) const {
  Dims dims = {batch};
  for (int i = 5 - rank; i < 3; ++i) dims.push_back(axes[i].output);
  dims.insert(channels_first ? 1 : dims.size(), output_channels);
  return Shape(dims);
}

bool HasChannelsFirst(const NodeInfo& node) {
  const AttrValue* format = node.attrs.Find("data_format");
  return format != nullptr && format->AsString().starts_with("NC");
}

int ImageRank(const NodeInfo& node) {
  const std::string& op = node.op->name();
  return op.find("3D") != std::string::npos || op.find("Volume") != std::string::npos ? 5 : 4;
}

SlidingWindow FilterWindow(const NodeInfo& node, const Shape& images, const Shape& filter) {
  return Slide(WindowOver(node), node, images, filter.dims(), Dims(node.attr("strides").AsInts()));
}

SlidingWindow ListedWindow(const NodeInfo& node, const Shape& images, const Dims& sizes,
                           const Dims& strides) {
  SlidingWindow window = WindowOver(node);
  const Dims taps = SpatialEntries(window, sizes, "window's sizes");
  return Slide(window, node, images, taps, strides);
}

Convolution ResolveConvolution(const NodeInfo& node, const Shape& images, const Shape& filter) {
  const SlidingWindow window = FilterWindow(node, images, filter.WithRank(ImageRank(node)));
  const int64_t inputs = filter.dim(-2);
  const int64_t outputs = filter.dim(-1);
  if (node.op->name().starts_with("Depthwise")) {
    const int64_t groups = MergeDims(window.channels, inputs);
    return {window, groups, 1, outputs, window.OutputShape(MultiplyDims(groups, outputs))};
  }
  const int64_t groups = window.channels == 0 && inputs == 0
                             ? 1
                             : DivideChannels(window.channels, inputs, images, filter);
  return {window, groups, inputs, DivideChannels(outputs, groups, images, filter),
          window.OutputShape(outputs)};
}

Attrs CopyAttrs(const NodeInfo& node, std::initializer_list<std::string_view> names) {
  Attrs attrs;
  for (const std::string_view name : names) {
    if (const AttrValue* value = node.attrs.Find(name)) attrs.Set(name, *value);
  }
  return attrs;
}

}  // namespace headrace
