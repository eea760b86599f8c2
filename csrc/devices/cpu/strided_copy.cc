#include "devices/cpu/strided_copy.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <string>

#include "devices/cpu/simd/dense.h"
#include "devices/cpu/simd/module.h"

namespace headrace {
namespace {

using Axis = StridedCopy::Axis;

// Small enough to share out among threads, and large enough to hide the cost of finding a tile.
constexpr int64_t kTileBytes = 32 << 10;
// A transposed tile touches a cache line for each of its rows and columns.
constexpr int64_t kTransposedTileSide = 32;
constexpr int64_t kNarrowestShuffle = 8;
constexpr int64_t kLargestElement = 16;

template <size_t kSize>
void CopyEach(const std::byte* from, std::byte* to, Axis rows, Axis columns) {
  for (int64_t i = 0; i < rows.count; ++i) {
    const std::byte* source = from + i * rows.from_step;
    std::byte* target = to + i * rows.to_step;
#pragma GCC unroll 4
    for (int64_t j = 0; j < columns.count; ++j) {
      std::memcpy(target + j * columns.to_step, source + j * columns.from_step, kSize);
    }
  }
}

// For rows that are contiguous in the target, and one element of the source.
template <size_t kSize>
void FillRows(const std::byte* from, std::byte* to, Axis rows, Axis columns) {
  const size_t bytes = columns.count * kSize;
  for (int64_t i = 0; i < rows.count; ++i) {
    std::array<std::byte, kLargestElement> pattern;
#pragma GCC unroll 16
    for (size_t at = 0; at < pattern.size(); at += kSize) {
      std::memcpy(&pattern[at], from + i * rows.from_step, kSize);
    }
    std::byte* target = to + i * rows.to_step;
    size_t at = 0;
#pragma GCC unroll 4
    for (; at + pattern.size() <= bytes; at += pattern.size()) {
      std::memcpy(target + at, pattern.data(), pattern.size());
    }
    for (; at < bytes; at += kSize) std::memcpy(target + at, pattern.data(), kSize);
  }
}

// For rows that are contiguous on both sides.
void CopyRows(const std::byte* from, std::byte* to, Axis rows, Axis columns) {
  for (int64_t i = 0; i < rows.count; ++i) {
    std::memcpy(to + i * rows.to_step, from + i * rows.from_step, columns.count * columns.to_step);
  }
}

// For tiles whose columns are contiguous in the source, and whose rows are in the target. Packets
// of T only shuffle the bits, so they serve every dtype of that size.
template <typename T>
void TransposeTile(const std::byte* from, std::byte* to, Axis rows, Axis columns) {
  constexpr auto kSize = static_cast<int64_t>(sizeof(T));
  simd::ActiveModule().dense->of<T>().gemm.transpose(
      reinterpret_cast<const T*>(from), columns.from_step / kSize, columns.count, rows.count,
      reinterpret_cast<T*>(to), rows.to_step / kSize);
}

template <typename T>
void AssignEach(const std::byte* from, std::byte* to, Axis rows, Axis columns) {
  for (int64_t i = 0; i < rows.count; ++i) {
    for (int64_t j = 0; j < columns.count; ++j) {
      *reinterpret_cast<T*>(to + i * rows.to_step + j * columns.to_step) =
          *reinterpret_cast<const T*>(from + i * rows.from_step + j * columns.from_step);
    }
  }
}

template <size_t kSize>
StridedCopy::TileFn PlainLoop(Axis columns) {
  if (columns.to_step == kSize && columns.from_step == kSize) return CopyRows;
  if (columns.to_step == kSize && columns.from_step == 0) return FillRows<kSize>;
  return CopyEach<kSize>;
}

StridedCopy::TileFn ChooseLoop(DType dtype, int64_t size, Axis columns) {
  if (dtype == DType::kString) return AssignEach<std::string>;
  if (!IsPlain(dtype)) return AssignEach<Handle>;
  switch (size) {
    case 1: return PlainLoop<1>(columns);
    case 2: return PlainLoop<2>(columns);
    case 4: return PlainLoop<4>(columns);
    case 8: return PlainLoop<8>(columns);
    default: return PlainLoop<kLargestElement>(columns);
  }
}

// Takes a short contiguous innermost axis as one wider element, and returns the element's size.
int64_t WidenElement(std::vector<Axis>& axes, int64_t size) {
  if (axes.empty() || axes.back().from_step != size || axes.back().to_step != size) return size;
  const int64_t bytes = axes.back().count * size;
  if (bytes > kLargestElement || (bytes & (bytes - 1)) != 0) return size;
  axes.pop_back();
  return bytes;
}

Axis TakeLast(std::vector<Axis>& axes) {
  if (axes.empty()) return {};
  const Axis last = axes.back();
  axes.pop_back();
  return last;
}

// The axis that steps from one tile of `side` positions to the next.
Axis AcrossTiles(Axis axis, int64_t side) {
  return {(axis.count + side - 1) / side, axis.from_step * side, axis.to_step * side};
}

// The part of `axis` that lies in one tile.
Axis WithinTile(Axis axis, int64_t side, int64_t tile) {
  return {std::min(side, axis.count - tile * side), axis.from_step, axis.to_step};
}

}  // namespace

StridedCopy::StridedCopy(DType dtype, const Window& from, const Window& to) {
  if (std::ranges::count(to.sizes, 0) > 0) return;
  auto size = static_cast<int64_t>(SizeOf(dtype));
  from_offset_ = from.offset * size;
  to_offset_ = to.offset * size;
  outer_ = CollapseAxes(from, to, size);
  if (IsPlain(dtype)) size = WidenElement(outer_, size);
  columns_ = TakeLast(outer_);

  // If the source is contiguous along another axis, square tiles keep both sides in the cache.
  const auto run = std::ranges::find(outer_, size, &Axis::from_step);
  const bool transposes = run != outer_.end() && std::abs(columns_.from_step) > size;
  if (transposes) std::rotate(run, run + 1, outer_.end());
  rows_ = TakeLast(outer_);
  tile_columns_ = std::min(columns_.count, transposes ? kTransposedTileSide : kTileBytes / size);
  tile_rows_ = std::min(rows_.count, kTileBytes / size / tile_columns_);
  if (transposes && tile_columns_ == kTransposedTileSide) {
    tile_rows_ = std::min(tile_rows_, kTransposedTileSide);
  }

  outer_.push_back(AcrossTiles(rows_, tile_rows_));
  outer_.push_back(AcrossTiles(columns_, tile_columns_));
  tiles_ = 1;
  for (const Axis& axis : outer_) tiles_ *= axis.count;
  copy_tile_ = ChooseLoop(dtype, size, columns_);
  const bool shuffles = transposes && IsPlain(dtype) && columns_.to_step == size &&
                        size == static_cast<int64_t>(SizeOf(dtype)) &&
                        std::min(tile_rows_, tile_columns_) >= kNarrowestShuffle;
  if (shuffles && size == sizeof(float)) copy_tile_ = TransposeTile<float>;
  if (shuffles && size == sizeof(double)) copy_tile_ = TransposeTile<double>;
  const bool streams =
      columns_.to_step == size && (columns_.from_step == size || columns_.from_step == 0);
  const double element_nanos = !IsPlain(dtype) ? 10 : streams ? 0.04 * size : 0.6;
  tile_nanos_ = 5 + element_nanos * static_cast<double>(tile_rows_ * tile_columns_);
}

void StridedCopy::operator()(const void* from, void* to, ThreadPool& pool) const {
  const std::byte* source = static_cast<const std::byte*>(from) + from_offset_;
  std::byte* target = static_cast<std::byte*>(to) + to_offset_;
  if (tiles_ == 1) return copy_tile_(source, target, rows_, columns_);
  if (tiles_ == 0) return;
  pool.ParallelRanges(tiles_, tile_nanos_,
                      [&](int64_t begin, int64_t end) { CopyTiles(source, target, begin, end); });
}

void StridedCopy::CopyTiles(const std::byte* from, std::byte* to, int64_t begin,
                            int64_t end) const {
  // Sizes of 2 or more have a product below 2**63, so there are at most 62 such axes.
  std::array<int64_t, 64> position;
  const int last = static_cast<int>(outer_.size()) - 1;
  int64_t from_at = 0;
  int64_t to_at = 0;
  const auto move = [&](int axis, int64_t steps) {
    position[axis] += steps;
    from_at += steps * outer_[axis].from_step;
    to_at += steps * outer_[axis].to_step;
  };
  int64_t rest = begin;
  for (int axis = last; axis >= 0; --axis) {
    position[axis] = 0;
    move(axis, rest % outer_[axis].count);
    rest /= outer_[axis].count;
  }
  for (int64_t tile = begin; tile < end; ++tile) {
    copy_tile_(from + from_at, to + to_at, WithinTile(rows_, tile_rows_, position[last - 1]),
               WithinTile(columns_, tile_columns_, position[last]));
    int axis = last;
    for (; axis > 0 && position[axis] == outer_[axis].count - 1; --axis)
      move(axis, -position[axis]);
    move(axis, 1);
  }
}

Tensor ZeroOf(DType dtype) {
  return IsPlain(dtype) ? Tensor::Filled(dtype, {}, 0) : Tensor(dtype, {});
}

StridedCopy Repeater(DType dtype, int64_t count) {
  return {dtype, Window().BroadcastTo({count}), Window::Of(Dims{count})};
}

}  // namespace headrace
