#include "devices/cpu/tiling.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "devices/cpu/simd/module.h"

namespace headrace {
namespace {

// Tiles of a multiple of this many elements need no partial packets, and start on a cache line.
constexpr int64_t kWholePackets = 16;

template <size_t kBytes>
void GatherElements(void* to, const void* from, const int32_t* sources, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    std::memcpy(static_cast<char*>(to) + i * kBytes,
                static_cast<const char*>(from) + sources[i] * kBytes, kBytes);
  }
}

// The size of `operand` along an axis of the result, which may have more of them.
int64_t SizeAlong(const Shape& operand, int axis, int rank) {
  const int own_axis = axis - (rank - operand.rank());
  return own_axis < 0 ? 1 : operand.dims()[own_axis];
}

// Returns the merged extents, of which there is at least one.
Dims MergeAxes(const Shape& shape, std::span<const Shape> operands, std::vector<Dims>& strides) {
  Dims extents;
  strides.resize(operands.size());
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const int64_t extent = shape.dims()[axis];
    if (extent == 1) continue;
    const auto varies = [&](size_t i) -> int64_t {
      return SizeAlong(operands[i], axis, shape.rank()) == 1 ? 0 : 1;
    };
    bool merges = !extents.empty();
    for (size_t i = 0; merges && i < operands.size(); ++i) merges = strides[i].back() == varies(i);
    if (merges) {
      extents.back() *= extent;
      continue;
    }
    extents.push_back(extent);
    for (size_t i = 0; i < operands.size(); ++i) strides[i].push_back(varies(i));
  }
  if (extents.empty()) extents.push_back(1);

  for (Dims& operand : strides) {
    operand.resize(extents.size(), 1);
    int64_t stride = 1;
    for (size_t axis = extents.size(); axis-- > 0;) {
      if (operand[axis] == 0) continue;
      operand[axis] = stride;
      stride *= extents[axis];
    }
  }
  return extents;
}

std::span<const int64_t> StridesWithinTile(const Tiling& tiling, int operand) {
  const Dims& all = tiling.strides[operand];
  return {all.begin() + tiling.outer.size() - (tiling.rows > 1 ? 1 : 0), all.end()};
}

}  // namespace

Expansion::Expansion(const Dims& extents, const Dims& strides, size_t element_bytes)
    : element_bytes_(element_bytes) {
  // The first extent is left out of the factors, as Run is told how much of it is there.
  rows_repeat_ = strides[0] == 0 && extents[0] > 1;
  size_t axis = 1;
  const size_t rank = extents.size();
  for (; !rows_repeat_ && axis < rank && strides[axis] != 0; ++axis) groups_ *= extents[axis];
  for (; axis < rank && strides[axis] == 0; ++axis) times_ *= extents[axis];
  for (; axis < rank && strides[axis] != 0; ++axis) run_ *= extents[axis];
  if (axis == rank && (element_bytes == 4 || element_bytes == 8)) {
    const simd::ElementwiseKernels& kernels = *simd::ActiveModule().elementwise;
    repeat_ = element_bytes == 4 ? kernels.repeat32 : kernels.repeat64;
    return;
  }

  sources_ = {0};
  for (axis = rank; axis-- > 0;) {
    row_size_ = static_cast<int64_t>(sources_.size());
    sources_.resize(row_size_ * extents[axis]);
    for (size_t i = row_size_; i < sources_.size(); ++i) {
      sources_[i] = sources_[i - row_size_] + static_cast<int32_t>(strides[axis]);
    }
  }
}

void Expansion::Gather(void* to, const void* from, int64_t rows) const {
  const int64_t count = rows * row_size_;
  switch (element_bytes_) {
    case 1: return GatherElements<1>(to, from, sources_.data(), count);
    case 2: return GatherElements<2>(to, from, sources_.data(), count);
    case 4: return GatherElements<4>(to, from, sources_.data(), count);
    case 8: return GatherElements<8>(to, from, sources_.data(), count);
    default: return GatherElements<16>(to, from, sources_.data(), count);
  }
}

Tiling::Tiling(const Shape& shape, std::span<const Shape> operands, int64_t limit) {
  outer = MergeAxes(shape, operands, strides);
  while (outer.size() > 1 && outer.back() <= limit / row_size) {
    row_size *= outer.back();
    inner.insert(0, outer.back());
    outer.pop_back();
  }
  rows = std::min(outer.back(), limit / row_size);
  const int64_t step = kWholePackets / std::gcd(kWholePackets, row_size);
  if (rows < outer.back() && rows > step) rows -= rows % step;
  num_tiles = shape.num_elements() / row_size / outer.back() * ((outer.back() - 1) / rows + 1);
}

bool Tiling::Repeats(int operand) const {
  const std::span<const int64_t> within = StridesWithinTile(*this, operand);
  return std::find(within.begin(), within.end(), 0) != within.end();
}

bool Tiling::IsUniform(int operand) const {
  const std::span<const int64_t> within = StridesWithinTile(*this, operand);
  return std::all_of(within.begin(), within.end(), [](int64_t stride) { return stride == 0; });
}

Expansion Tiling::Expand(int operand, size_t element_bytes) const {
  Dims extents = inner;
  extents.insert(0, rows);
  const Dims& all = strides[operand];
  return Expansion(extents, Dims(std::span(all.begin() + outer.size() - 1, all.end())),
                   element_bytes);
}

}  // namespace headrace
