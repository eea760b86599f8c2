#include "devices/cpu/implicit_gemm.h"

#include <array>
#include <utility>

#include "devices/cpu/simd/dense.h"

namespace headrace {
namespace {

constexpr int64_t kBlockRows = 16 * simd::kGatheredStripRows;
constexpr int64_t kBlockColumns = 64;
constexpr int64_t kBlockDepth = 256;
// A lanewise product reads a whole row of a and of b at each step of the depth.
constexpr int64_t kLanewiseDepth = 32;
// A product of fewer blocks than this has its depth cut too, if it may.
constexpr int64_t kEnoughBlocks = 32;

int64_t CountOf(const Window& window) { return Shape(window.sizes).num_elements(); }

// The same elements in the same order, on as few axes as possible but at least one.
Window Collapsed(const Window& window) {
  Window result = {{1}, {1}, window.offset};
  for (size_t i = 0; i < window.sizes.size(); ++i) {
    const int64_t size = window.sizes[i];
    if (size == 1) continue;
    if (result.sizes.back() == 1 || result.strides.back() == size * window.strides[i]) {
      result.sizes.back() *= size;
      result.strides.back() = window.strides[i];
    } else {
      result.sizes.push_back(size);
      result.strides.push_back(window.strides[i]);
    }
  }
  return result;
}

// Calls visit(done, length, offset) for the runs along the last axis that make up `count` elements
// of a window, from number `first` on.
void ForEachRun(const Window& window, int64_t first, int64_t count, const auto& visit) {
  const int last = static_cast<int>(window.sizes.size()) - 1;
  const int64_t* sizes = window.sizes.data();
  const int64_t* strides = window.strides.data();
  std::array<int64_t, 5> position;
  int64_t offset = window.offset;
  for (int axis = last; axis >= 0; --axis) {
    position[axis] = first % sizes[axis];
    first /= sizes[axis];
    offset += position[axis] * strides[axis];
  }
  for (int64_t done = 0; done < count;) {
    const int64_t length = std::min(count - done, sizes[last] - position[last]);
    visit(done, length, offset);
    done += length;
    for (int axis = last; axis > 0; --axis) {
      offset += strides[axis - 1] - std::exchange(position[axis], 0) * strides[axis];
      if (++position[axis - 1] < sizes[axis - 1]) break;
    }
  }
}

void ListOffsets(const Window& window, int64_t first, int64_t count, int64_t* offsets) {
  const int64_t step = window.strides.back();
  ForEachRun(window, first, count, [=](int64_t done, int64_t length, int64_t offset) {
#pragma GCC unroll 4
    for (int64_t i = 0; i < length; ++i) offsets[done + i] = offset + i * step;
  });
}

// Where part `index` starts, when `size` is cut into nearly equal numbers of whole units.
int64_t PartStart(int64_t size, int64_t unit, int64_t parts, int64_t index) {
  const int64_t units = CeilDivide(size, unit);
  return std::min(size, (units / parts * index + std::min(index, units % parts)) * unit);
}

// The same window, counting packets of `pitch` elements along its last axis.
Window ByPackets(const Window& window, int64_t pitch) {
  return window.Sliced(static_cast<int>(window.sizes.size()) - 1, 0, window.sizes.back() / pitch,
                       pitch);
}

template <typename T>
Panels<T> PanelsFor(const typename ImplicitGemm<T>::Layout& layout, bool is_lanewise) {
  const auto& b = layout.b;
  const int64_t lanes = WindowedKernels<T>().lanes;
  const int64_t width = WindowedKernels<T>().panel_width;
  if (is_lanewise) return {{b.depth, b.groups}, CeilToMultiple(b.groups, lanes)};
  // Few columns would leave most lanes idle, but the depth may fill them.
  const bool by_dots = 2 * b.columns < lanes && layout.a_depth.strides.back() == 1 &&
                       layout.a_depth.sizes.back() % lanes == 0;
  return by_dots ? Panels<T>(b, width / lanes, lanes) : Panels<T>(b, width);
}

}  // namespace

template <typename T>
Panels<T>::Panels(Source source, int64_t width, int64_t pitch)
    : source_(std::move(source)),
      width_(width),
      pitch_(pitch),
      depth_(CountOf(source_.depth)),
      padded_columns_(CeilToMultiple(source_.columns, WindowedKernels<T>().lanes / pitch)) {
  source_.depth = Collapsed(source_.depth);
}

template <typename T>
bool Panels<T>::is_packed() const {
  const Window& depth = source_.depth;
  return groups() == 1 && columns() == RowSize(0) && source_.column_step == 1 && pitch_ == 1 &&
         depth.offset == 0 && depth.strides == Dims{columns()};
}

template <typename T>
void Panels<T>::Pack(const T* b, T* packed, ThreadPool& pool) const {
  const int64_t layers = CeilDivide(depth_, kBlockDepth);
  const int64_t panels = CeilDivide(columns(), width_);
  const double nanos = 0.2 * static_cast<double>(std::min(depth_, kBlockDepth) * width_);
  pool.ParallelFor(groups() * layers * panels, nanos, [&](int64_t item, int) {
    const int64_t column = item % panels * width_;
    const int64_t first = item / panels % layers * kBlockDepth;
    const int64_t group = item / panels / layers;
    PackLayer(b + group * source_.group_step, column, first, std::min(kBlockDepth, depth_ - first),
              packed + Offset(group, column) + first * RowSize(column));
  });
}

template <typename T>
void Panels<T>::PackLayer(const T* b, int64_t column, int64_t first, int64_t count, T* to) const {
  const auto transpose = simd::ActiveModule().dense->of<T>().gemm.transpose;
  const int64_t step = source_.depth.strides.back();
  const int64_t column_step = source_.column_step;
  const int64_t used = std::min(width_, columns() - column);
  const int64_t row_size = RowSize(column);
  if (used < row_size) std::fill_n(to, count * row_size, T{0});
  ForEachRun(source_.depth, first, count, [&](int64_t done, int64_t length, int64_t offset) {
    const T* from = b + column * column_step + offset;
    if (pitch_ == 1 && column_step != 1 && step == 1) {
      transpose(from, column_step, used, length, to + done * row_size, row_size);
      return;
    }
    for (int64_t k = done; k < done + length; ++k, from += step) {
      if (pitch_ == 1 && column_step == 1) {
        std::copy_n(from, used, to + k * row_size);
        continue;
      }
      T* row = to + k / pitch_ * pitch_ * row_size + k % pitch_;
      for (int64_t j = 0; j < used; ++j) row[j * pitch_] = from[j * column_step];
    }
  });
}

template <typename T>
ImplicitGemm<T>::ImplicitGemm(const Layout& layout)
    : is_lanewise_(layout.b.groups > 1 && layout.b.columns == 1 && layout.a_group_step == 1 &&
                   layout.b.group_step == 1),
      panels_(PanelsFor<T>(layout, is_lanewise_)),
      a_rows_(Collapsed(layout.a_rows)),
      a_depth_(Collapsed(ByPackets(layout.a_depth, panels_.pitch()))),
      c_rows_(Collapsed(layout.c_rows)),
      a_group_step_(layout.a_group_step),
      rows_(CountOf(a_rows_)),

      block_columns_(std::max(kBlockColumns, panels_.width())),
      column_blocks_(CeilDivide(panels_.columns(), block_columns_)) {
  if (!layout.may_split_depth) return;
  const int64_t blocks = panels_.groups() * CeilDivide(rows_, kBlockRows) * column_blocks_;
  chunks_ = std::max<int64_t>(1, std::min(kEnoughBlocks / blocks, panels_.depth() / kBlockDepth));
}

template <typename T>
void ImplicitGemm<T>::Run(const T* a, const T* packed, T* c, T* scratch, ThreadPool& pool) const {
  // How the rows are cut does not change a bit of the result, so that can suit the threads.
  const int64_t across = panels_.groups() * column_blocks_;
  const int64_t shares = CeilDivide(pool.intra_op_threads(), chunks_ * across);
  const int64_t row_blocks = std::min(CeilToMultiple(CeilDivide(rows_, kBlockRows), shares),
                                      CeilDivide(rows_, simd::kGatheredStripRows));
  const int64_t blocks = row_blocks * across;
  const double packets = static_cast<double>(panels_.size()) / WindowedKernels<T>().lanes;
  const double nanos =
      0.2 * packets * static_cast<double>(rows_) / static_cast<double>(chunks_ * blocks);
  pool.ParallelFor(chunks_ * blocks, 50 + nanos, [&](int64_t item, int) {
    const int64_t chunk = item / blocks;
    RunBlock(a, packed, chunks_ > 1 ? scratch + chunk * CSize() : c, row_blocks, item % blocks,
             chunk);
  });
  if (chunks_ > 1) SumArrays(scratch, chunks_, CSize(), c, pool);
}

template <typename T>
void ImplicitGemm<T>::RunBlock(const T* a, const T* packed, T* c, int64_t row_blocks, int64_t block,
                               int64_t chunk) const {
  const int64_t columns = panels_.columns();
  const int64_t group = block / (row_blocks * column_blocks_);
  block %= row_blocks * column_blocks_;
  // A thread gets consecutive blocks, which should share the larger operand.
  const bool shares_b = rows_ < 4 * columns;
  const int64_t down = shares_b ? block % row_blocks : block / column_blocks_;
  const int64_t left = (shares_b ? block / row_blocks : block % column_blocks_) * block_columns_;
  const int64_t top = PartStart(rows_, simd::kGatheredStripRows, row_blocks, down);
  const int64_t rows = PartStart(rows_, simd::kGatheredStripRows, row_blocks, down + 1) - top;
  const int64_t pitch = panels_.pitch();
  const int64_t front = PartStart(panels_.depth() / pitch, 1, chunks_, chunk);
  const int64_t depth = PartStart(panels_.depth() / pitch, 1, chunks_, chunk + 1) - front;
  const int64_t layer =
      CeilDivide(depth, CeilDivide(depth, is_lanewise_ ? kLanewiseDepth : kBlockDepth));

  std::array<int64_t, kBlockRows> a_rows;
  std::array<int64_t, kBlockRows> c_rows;
  std::array<int64_t, kBlockDepth> a_depth;
  ListOffsets(a_rows_, top, rows, a_rows.data());
  ListOffsets(c_rows_, top, rows, c_rows.data());
  const simd::WindowedKernelsOf<T>& kernels = WindowedKernels<T>();
  const auto multiply = is_lanewise_ ? kernels.multiply_lanewise
                        : pitch > 1  ? kernels.multiply_by_dots
                                     : kernels.multiply;
  for (int64_t k = 0; k < depth; k += layer) {
    const int64_t count = std::min(layer, depth - k);
    ListOffsets(a_depth_, front + k, count, a_depth.data());
    for (int64_t j = left; j < std::min(columns, left + block_columns_); j += panels_.width()) {
      multiply({.rows = rows,
                .depth = count,
                .columns = std::min(panels_.width(), columns - j),
                .a = a + group * a_group_step_,
                .a_rows = a_rows.data(),
                .a_depth = a_depth.data(),
                .b = packed + panels_.Offset(group, j) + (front + k) * pitch * panels_.RowSize(j),
                .c = c + group * columns + j,
                .c_rows = c_rows.data(),
                .accumulate = k > 0});
    }
  }
}

template class Panels<float>;
template class Panels<double>;
template class ImplicitGemm<float>;
template class ImplicitGemm<double>;

}  // namespace headrace
