// Kernels that are a fixed list of strided copies.
#include "devices/common/array_copies.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "devices/common/copies.h"
#include "devices/kernel_registry.h"

namespace headrace {
namespace {

Window InputWindow(const BindContext& b, int input = 0) { return Window::Of(b.input_shape(input)); }
Window OutputWindow(const BindContext& b) { return Window::Of(b.output_shape(0)); }
Dims HostInts(const BindContext& b, int input) { return b.input_value(input).ToInts(); }

Kernel BindFill(BindContext& b) { return Copies(b).Add(1, {}, OutputWindow(b)).Bind(); }

Kernel BindZerosLike(BindContext& b) {
  return Copies(b).Add(Copies::kConstant, {}, OutputWindow(b)).Bind();
}

Kernel BindOnesLike(BindContext& b) {
  return Copies(b, Tensor::Filled(b.output(0).dtype, {}, 1))
      .Add(Copies::kConstant, {}, OutputWindow(b))
      .Bind();
}

Kernel BindBroadcastTo(BindContext& b) {
  return Copies(b).Add(0, InputWindow(b), OutputWindow(b)).Bind();
}

Kernel BindTile(BindContext& b) {
  const Dims multiples = HostInts(b, 1);
  if (!b.output_shape(0).is_known()) {
    throw InvalidArgument("Multiples must not be negative, but are ", multiples);
  }
  const Window input = InputWindow(b);
  Window repeated;
  for (size_t i = 0; i < multiples.size(); ++i) {
    repeated.sizes.append(Dims{multiples[i], input.sizes[i]});
    repeated.strides.append(Dims{0, input.strides[i]});
  }
  return Copies(b).Read(0, repeated).Bind();
}

Kernel BindReverse(BindContext& b) {
  Window window = InputWindow(b);
  for (const int64_t entry : HostInts(b, 1)) {
    const int axis = CanonicalAxis(entry, b.input_shape(0).rank());
    window = window.Sliced(axis, window.sizes[axis] - 1, window.sizes[axis], -1);
  }
  return Copies(b).Read(0, window).Bind();
}

// Each axis that is shifted cuts every block in two, and the halves change places.
Kernel BindRoll(BindContext& b) {
  const Shape& shape = b.input_shape(0);
  const Dims amounts = HostInts(b, 1);
  const Dims axes = HostInts(b, 2);
  Dims shifts(shape.dims().size());
  for (size_t i = 0; i < axes.size(); ++i) {
    const int axis = CanonicalAxis(axes[i], shape.rank());
    const int64_t size = shape.dim(axis);
    shifts[axis] = (shifts[axis] + amounts[i] % size + size) % size;
  }
  std::vector<std::pair<Window, Window>> blocks = {{InputWindow(b), OutputWindow(b)}};
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const int64_t shift = shifts[axis];
    const int64_t rest = shape.dim(axis) - shift;
    if (shift == 0) continue;
    for (const auto& [from, to] : std::exchange(blocks, {})) {
      blocks.emplace_back(from.Sliced(axis, 0, rest), to.Sliced(axis, shift, rest));
      blocks.emplace_back(from.Sliced(axis, rest, shift), to.Sliced(axis, 0, shift));
    }
  }
  Copies copies(b);
  for (const auto& [from, to] : blocks) copies.Add(0, from, to);
  return copies.Bind();
}

// Lays inputs [first, first + count) side by side along an axis of the output.
Kernel Join(BindContext& b, int first, int count, int64_t given_axis) {
  const Window whole = OutputWindow(b);
  const int axis = CanonicalAxis(given_axis, b.output_shape(0).rank());
  const bool is_new_axis = b.input_shape(first).rank() < b.output_shape(0).rank();
  Copies copies(b);
  int64_t start = 0;
  for (int i = first; i < first + count; ++i) {
    const Window part = whole.Sliced(axis, start, is_new_axis ? 1 : b.input_shape(i).dim(axis));
    copies.Add(i, Window::Of(part.sizes), part);
    start += part.sizes[axis];
  }
  return copies.Bind();
}

Kernel BindPack(BindContext& b) { return Join(b, 0, b.num_inputs(), b.attr("axis").AsInt()); }
Kernel BindConcat(BindContext& b) { return Join(b, 1, b.num_inputs() - 1, HostInts(b, 0)[0]); }
Kernel BindConcatV2(BindContext& b) {
  const int count = b.num_inputs() - 1;
  return Join(b, 0, count, HostInts(b, count)[0]);
}

// Cuts an input along an axis into the outputs.
Kernel Divide(BindContext& b, int input, int64_t given_axis) {
  const Window whole = InputWindow(b, input);
  const int axis = CanonicalAxis(given_axis, b.input_shape(input).rank());
  const bool drops_axis = b.output_shape(0).rank() < b.input_shape(input).rank();
  Copies copies(b);
  int64_t start = 0;
  for (int i = 0; i < b.num_outputs(); ++i) {
    const int64_t count = drops_axis ? 1 : b.output_shape(i).dim(axis);
    copies.Read(input, whole.Sliced(axis, start, count), i);
    start += count;
  }
  return copies.Bind();
}

Kernel BindUnpack(BindContext& b) { return Divide(b, 0, b.attr("axis").AsInt()); }
Kernel BindSplit(BindContext& b) { return Divide(b, 1, HostInts(b, 0)[0]); }
Kernel BindSplitV(BindContext& b) { return Divide(b, 0, HostInts(b, 2)[0]); }

Kernel BindSlice(BindContext& b) {
  const Dims begin = HostInts(b, 1);
  const Shape& size = b.output_shape(0);
  if (!size.is_known()) {
    throw InvalidArgument("A slice of size ", HostInts(b, 2), " at ", begin, " does not fit shape ",
                          b.input_shape(0));
  }
  Window window = InputWindow(b);
  for (int i = 0; i < size.rank(); ++i) window = window.Sliced(i, begin[i], size.dim(i));
  return Copies(b).Read(0, window).Bind();
}

Window SliceWindow(const BindContext& b, const Shape& whole) {
  return SliceWindow(
      whole, array::ResolveSlice(b.node(), whole, HostInts(b, 1), HostInts(b, 2), HostInts(b, 3)));
}

Kernel BindStridedSlice(BindContext& b) {
  return Copies(b).Read(0, SliceWindow(b, b.input_shape(0))).Bind();
}

Kernel BindStridedSliceGrad(BindContext& b) {
  const Window slice = SliceWindow(b, b.output_shape(0));
  return Copies(b)
      .Add(Copies::kConstant, {}, OutputWindow(b))
      .Add(4, Window::Of(slice.sizes), slice)
      .Bind();
}

Kernel BindPad(BindContext& b) {
  const PaddedLayout layout = LayOutPadding(b, b.input_shape(0), b.output_shape(0));
  const int filler = b.num_inputs() == 3 ? 2 : Copies::kConstant;
  Copies copies(b);
  copies.Add(0, InputWindow(b), layout.interior);
  for (const Margin& margin : layout.margins) copies.Add(filler, {}, margin.padding);
  return copies.Bind();
}

Kernel BindMirrorPad(BindContext& b) {
  const PaddedLayout layout = LayOutPadding(b, b.input_shape(0), b.output_shape(0));
  Copies copies(b);
  copies.Add(0, InputWindow(b), layout.interior);
  for (const Margin& margin : layout.margins) {
    copies.Add(Copies::kOutput, margin.mirror, margin.padding);
  }
  return copies.Bind();
}

constexpr std::pair<const char*, Binder> kForEveryType[] = {
    {"Fill", BindFill},
    {"BroadcastTo", BindBroadcastTo},
    {"Tile", BindTile},
    {"Transpose", BindTranspose},
    {"ReverseV2", BindReverse},
    {"Roll", BindRoll},
    {"Pack", BindPack},
    {"Concat", BindConcat},
    {"ConcatV2", BindConcatV2},
    {"Unpack", BindUnpack},
    {"Split", BindSplit},
    {"SplitV", BindSplitV},
    {"Slice", BindSlice},
    {"StridedSlice", BindStridedSlice},
    {"StridedSliceGrad", BindStridedSliceGrad},
    {"Pad", BindPad},
    {"PadV2", BindPad},
    {"MirrorPad", BindMirrorPad},
};

void AddCpuKernels(KernelRegistry& kernels) {
  for (const auto& [op, bind] : kForEveryType) kernels.Add(op, kAllTypes, bind);
  kernels.Add("ZerosLike", kAllTypes, BindZerosLike);
  kernels.Add("OnesLike", kPlainTypes, BindOnesLike);
  kernels.Add("ConjugateTranspose", kRealTypes, BindTranspose);
}

void AddGpuKernels(KernelRegistry& kernels) {
  for (const auto& [op, bind] : kForEveryType) kernels.Add(op, kGpuTypes, bind);
  kernels.Add("ZerosLike", {.dtypes = kGpuTypes, .bind = BindZerosLike, .unread = {"x"}});
  kernels.Add("OnesLike", {.dtypes = kGpuTypes, .bind = BindOnesLike, .unread = {"x"}});
  kernels.Add("ConjugateTranspose", kGpuNumberTypes, BindTranspose);
}

const KernelFamily kCpuFamily(kCpu, AddCpuKernels);
const KernelFamily kGpuFamily(kGpu, AddGpuKernels);

}  // namespace

Kernel BindTranspose(BindContext& b) {
  const Window input = InputWindow(b);
  const Dims order = HostInts(b, 1);
  Dims uses(order.size());
  Window permuted;
  for (const int64_t entry : order) {
    const int axis = CanonicalAxis(entry, b.input_shape(0).rank());
    if (++uses[axis] > 1) throw InvalidArgument(order, " is not a permutation");
    permuted.sizes.push_back(input.sizes[axis]);
    permuted.strides.push_back(input.strides[axis]);
  }
  return Copies(b).Read(0, permuted).Bind();
}

Window SliceWindow(const Shape& whole, const array::ResolvedSlice& slice) {
  Window window = Window::Of(whole);
  for (int i = 0; i < whole.rank(); ++i) {
    const auto [start, count, step] = slice.ranges[i];
    window = window.Sliced(i, start, count, step);
  }
  return window;
}

PaddedLayout LayOutPadding(const BindContext& b, const Shape& inner, const Shape& padded) {
  const Dims paddings = HostInts(b, 1);
  const AttrValue* mode = b.node().attrs.Find("mode");
  const int64_t skipped = mode != nullptr && mode->AsString() == "REFLECT" ? 1 : 0;
  PaddedLayout layout = {Window::Of(padded)};
  for (int axis = inner.rank() - 1; axis >= 0; --axis) {
    const Window whole = layout.interior;
    const int64_t size = inner.dim(axis);
    const int64_t before = paddings[2 * axis];
    const int64_t after = paddings[2 * axis + 1];
    if (mode != nullptr && std::max(before, after) > std::max<int64_t>(size - skipped, 0)) {
      throw InvalidArgument("An axis of size ", size, " is too short to mirror ", before, " and ",
                            after, " elements in mode ", mode->AsString());
    }
    const int64_t end = before + size;
    layout.interior = whole.Sliced(axis, before, size);
    layout.margins.push_back(
        {whole.Sliced(axis, 0, before), whole.Sliced(axis, 2 * before - 1 + skipped, before, -1)});
    layout.margins.push_back(
        {whole.Sliced(axis, end, after), whole.Sliced(axis, end - 1 - skipped, after, -1)});
  }
  std::ranges::reverse(layout.margins);
  return layout;
}

}  // namespace headrace
