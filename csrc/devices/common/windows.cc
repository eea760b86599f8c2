#include "devices/common/windows.h"

namespace headrace {
namespace {

Dims WindowList(const BindContext& b, const char* name, int from_end) {
  const AttrValue* attr = b.node().attrs.Find(name);
  return attr != nullptr ? Dims(attr->AsInts()) : b.input_value(b.num_inputs() - from_end).ToInts();
}

}  // namespace

Convolution ResolvePass(const NodeInfo& node, const Shape& images, const Shape& filter,
                        const Shape& result) {
  Convolution conv = ResolveConvolution(node, images, filter);
  if (!conv.window.is_spatial)
    throw InvalidArgument("Strides and dilations along the batch and the channels must be 1");
  if (result != conv.output_shape) {
    throw InvalidArgument("out_backprop has shape ", result,
                          ", but the convolution's output has shape ", conv.output_shape);
  }
  return conv;
}

SlidingWindow PoolingWindow(const BindContext& b, const Shape& images) {
  const Dims sizes = WindowList(b, "ksize", 2);
  const Dims strides = WindowList(b, "strides", 1);
  const SlidingWindow window = ListedWindow(b.node(), images, sizes, strides);
  if (window.is_spatial) return window;
  const int64_t group = sizes.back();
  if (window.channels_first || sizes != Dims{1, 1, 1, group} || strides != sizes ||
      window.channels % group != 0) {
    throw Unimplemented(
        "Pooling is either over space, or over equal groups of channels that come "
        "last. The window is ",
        sizes, " and the strides are ", strides);
  }
  SlidingWindow row = {.batch = images.num_elements() / window.channels};
  row.axes.back() = {window.channels, window.channels / group, group, group};
  return row;
}

}  // namespace headrace
