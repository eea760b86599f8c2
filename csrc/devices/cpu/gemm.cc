#include "devices/cpu/gemm.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "devices/cpu/loops.h"
#include "devices/cpu/simd/module.h"

namespace headrace {
namespace {

using simd::kStripRows;
using simd::Product;

constexpr double kNanosPerCycle = 0.3;
// Below this, a product is not worth a second thread.
constexpr double kMinParallelNanos = 5000;
// A block of b stays in the second-level cache while the strips of a pass over it.
constexpr int64_t kBlockBytes = 256 << 10;
constexpr int64_t kMaxBlockDepth = 512;
// A b this small stays in the first-level cache however it is laid out.
constexpr int64_t kUnpackedBytes = 16 << 10;
// The rows of a b this narrow are close enough together to be read in place.
constexpr int64_t kUnpackedPanels = 4;
// A large b that is read in place is streamed this many rows at a time, for the prefetcher's sake.
constexpr int64_t kStreamedDepth = 16;
// Blocks are no taller, so that threads can even out their loads. Packing needs more to pay.
constexpr int64_t kMaxBlockStrips = 22;
constexpr int64_t kMaxPackingBlockStrips = 88;
// Blocks that cost nothing to start take about this long, so that a slow core delays no other.
constexpr double kBlockNanos = 10000;
constexpr int64_t kMinBlockStrips = 2;

Product Swapped(const Product& p) {
  return {p.columns, p.rows, p.depth, p.b.Transposed(), p.a.Transposed(), p.c.Transposed()};
}

// Rough costs in cycles, on a core that starts two multiply-adds in each and finishes them in four.

double TransposeCycles(int64_t rows, int64_t columns, int lanes) {
  return 4.0 * lanes * static_cast<double>(DivideUp(rows, lanes) * DivideUp(columns, lanes));
}

double TileCycles(const Product& p, int lanes, int panel) {
  const int64_t packets = DivideUp(p.columns, lanes);
  const auto sums = static_cast<double>(p.rows * packets);
  const auto tiles = static_cast<double>(DivideUp(p.rows, kStripRows) *
                                         DivideUp(packets, p.rows == 1 ? 8 : panel / lanes));
  return static_cast<double>(p.depth) * std::max(sums / 2, 4 * tiles) + 2 * sums + 20 * tiles +
         (p.b.column == 1 ? 0 : TransposeCycles(p.depth, p.columns, lanes)) +
         (p.c.column == 1 ? 0 : TransposeCycles(p.rows, p.columns, lanes));
}

double DotCycles(const Product& p, int lanes) {
  const double step = p.rows < 4 ? 4 / std::min(3.0, 1.0 * p.columns) : p.columns == 1 ? 1 : 0.55;
  const double dot = p.depth < 4 ? 2 : step * static_cast<double>(DivideUp(p.depth, lanes)) + 6;
  return static_cast<double>(p.rows * p.columns) * dot + 20 +
         (p.b.row == 1 ? 0 : TransposeCycles(p.depth, p.columns, lanes));
}

// A tall b and a small c, as in a layer on a small batch, are best shared by halves of the depth.
// No thread then packs what another does, and each reads the weights that it has just updated.
bool SuitsHalves(const GemmShape& p) {
  return p.depth >= 512 && p.depth >= std::max(4 * p.rows, p.columns) && p.rows > 32 &&
         p.columns > 64 && !p.adds_to_c;
}

template <typename T>
const T*& PackedSource(T* scratch) {
  return *reinterpret_cast<const T**>(scratch);
}

}  // namespace

Product GemmShape::ToProduct() const {
  const auto strides = [](int64_t height, int64_t width, bool transposed) {
    if (height == 1 || width == 1) return simd::Strides{1, 1};
    return transposed ? simd::Strides{1, height} : simd::Strides{width, 1};
  };
  return {.rows = rows,
          .columns = columns,
          .depth = depth,
          .a = strides(rows, depth, transpose_a),
          .b = strides(depth, columns, transpose_b),
          .c = strides(rows, columns, false),
          .adds_to_c = adds_to_c};
}

template <typename T>
Gemm<T>::Gemm(const GemmShape& shape, int64_t count, int threads, const GemmCaches& caches)
    : kernels_(&simd::ActiveModule().dense->of<T>().gemm), part_(caches.part), count_(count) {
  ChooseMethod(shape);
  if (packs_b_) cache_ = swapped_ ? caches.a : caches.b;
  const bool is_small = nanos_ < kMinParallelNanos;
  if (count == 1 && is_small && !packs_b_ && !transposes_c_) {
    direct_ = by_dots_ ? kernels_->multiply_by_dots : kernels_->specialize(product_);
  }
  halves_ = {.size = product_.depth, .blocks = count == 1 && SuitsHalves(shape) ? 2 : 1};
  if (halves_.blocks > 1) add_ = FindLoop("Add", kDTypeOf<T>, kDTypeOf<T>).loop;
  ChooseBlocks(is_small ? 1 : static_cast<int>(DivideUp(threads, count * halves_.blocks)));

  if (packs_b_ && cache_ == nullptr) {
    packed_scratch_ = kLine + RoundUp(PackedSize(PackedDepth(), columns_.longest()), kLine);
  }
  const int64_t c_block = transposes_c_ ? rows_.longest() * columns_.longest() : 0;
  thread_scratch_ = packed_scratch_ + RoundUp(c_block, kLine);
  scratch_threads_ = static_cast<int>(
      std::min<int64_t>(threads, count * halves_.blocks * rows_.blocks * columns_.blocks));
}

// Tiles waste lanes on a narrow result. Swapping the operands or taking dot products may not.
template <typename T>
void Gemm<T>::ChooseMethod(const GemmShape& shape) {
  const int lanes = kernels_->lanes;
  const int panel = kernels_->panel;
  double best = std::numeric_limits<double>::infinity();
  const auto consider = [&](const Product& product, bool swapped, bool by_dots) {
    const double cycles = by_dots ? DotCycles(product, lanes) : TileCycles(product, lanes, panel);
    if (cycles >= best || (shape.adds_to_c && (swapped || by_dots))) return;
    best = cycles;
    product_ = product;
    swapped_ = swapped;
    by_dots_ = by_dots;
  };
  const Product plain = shape.ToProduct();
  const Product swapped = Swapped(plain);
  consider(plain, false, false);
  if (plain.columns <= 4 * lanes) consider(swapped, true, false);
  if (plain.columns <= 2 * lanes && plain.a.column == 1) consider(plain, false, true);
  if (swapped.columns <= 2 * lanes && swapped.a.column == 1) consider(swapped, true, true);
  nanos_ = best * kNanosPerCycle;

  const Product& p = product_;
  const bool repays_packing = p.rows > 2 * kStripRows &&
                              p.columns > kUnpackedPanels * int64_t{panel} &&
                              p.depth * p.columns > kUnpackedBytes / int64_t{sizeof(T)};
  packs_b_ = by_dots_ ? p.b.row != 1 : p.b.column != 1 || repays_packing;
  transposes_c_ = !by_dots_ && p.c.column != 1;
}

template <typename T>
void Gemm<T>::ChooseBlocks(int threads) {
  const Product& p = product_;
  const int64_t panel = kernels_->panel;
  if (by_dots_) {
    rows_ = {p.rows, 4};
    rows_.blocks =
        std::min<int64_t>(rows_.units(), threads == 1 || packs_b_ ? threads : 4 * threads);
    columns_ = {p.columns, p.columns};
    block_depth_ = p.depth;
    return;
  }

  rows_ = {p.rows, kStripRows};
  columns_ = {p.columns, panel};
  const bool streams_b = !packs_b_ && p.rows <= 2 * kStripRows &&
                         p.columns > 4 * int64_t{kernels_->lanes} &&
                         p.depth * p.b.row > kBlockBytes / int64_t{sizeof(T)};
  const bool packs_blocks = packs_b_ && cache_ == nullptr;
  const bool gathers = kernels_->gathers_strips && p.a.column != 1;
  const int64_t depth = halves_.longest();
  const int64_t panel_bytes = panel * int64_t{sizeof(T)};
  const bool fits_whole_depth = depth * panel_bytes <= kBlockBytes;
  keeps_packed_ = packs_blocks && !gathers && fits_whole_depth;
  const bool repacks = packs_blocks && !keeps_packed_;
  // Deep blocks pass over c less often, but wide ones are quicker to pack and to gather for.
  int64_t max_depth = repacks || p.a.column != 1 ? simd::kMaxGatheredDepth : kMaxBlockDepth;
  if (streams_b) max_depth = kStreamedDepth;
  block_depth_ = DivideUp(depth, DivideUp(depth, max_depth));

  // Arrange the threads in the grid that gives the busiest one least to do. Beside its tiles, it
  // pays for bringing in each of its panels and strips.
  const bool is_large = p.depth * p.columns * int64_t{sizeof(T)} > 2 * kBlockBytes;
  const double panel_cost = packs_blocks ? 3 : is_large ? 2 : 0.3;
  double least = std::numeric_limits<double>::infinity();
  int64_t down = 1;
  int64_t across = 1;
  for (int split = 1; split <= threads; ++split) {
    const auto strips = static_cast<double>(DivideUp(rows_.units(), threads / split));
    const auto panels = static_cast<double>(DivideUp(columns_.units(), split));
    const double load = strips * panels + panel_cost * panels + 0.3 * strips;
    if (load >= least) continue;
    least = load;
    down = threads / split;
    across = split;
  }

  // A cached b, too, serves the blocks below only if all of its depth stays in the cache.
  const int64_t kept_depth = cache_ != nullptr && fits_whole_depth ? depth : PackedDepth();
  columns_.Cut(across, kBlockBytes / (kept_depth * panel_bytes));
  const bool reloads = repacks || (cache_ != nullptr && !fits_whole_depth);  // for each block
  int64_t strips = reloads ? kMaxPackingBlockStrips : kMaxBlockStrips;
  if (threads * halves_.blocks > 1 && !reloads && !gathers) {
    const double strip_nanos =
        nanos_ / static_cast<double>(halves_.blocks * rows_.units() * columns_.blocks);
    strips = std::clamp(static_cast<int64_t>(kBlockNanos / strip_nanos), kMinBlockStrips, strips);
  }
  rows_.Cut(down, strips);
  band_ = DivideUp(rows_.blocks, down);
}

template <typename T>
int64_t Gemm<T>::PackedSize(int64_t depth, int64_t columns) const {
  return depth * RoundUp(columns, columns_.unit);
}

template <typename T>
void Gemm<T>::Pack(const T* b, int64_t depth, int64_t columns, T* packed) const {
  if (by_dots_) {
    kernels_->transpose(b, product_.b.row, depth, columns, packed, depth);
  } else {
    kernels_->pack(b, product_.b, depth, columns, packed);
  }
}

// All of b, packed one layer of `block_depth_` rows after another. Each half starts a layer.
template <typename T>
std::shared_ptr<const void> Gemm<T>::CachedCopy(const T* b, ThreadPool& pool) const {
  const Product& p = product_;
  // For one part of a value, the depth fixes the number of columns.
  uint64_t layout = p.depth * (kMaxBlockDepth + 1) + (by_dots_ ? 0 : block_depth_);
  layout = 4 * layout + 2 * (halves_.blocks - 1) + (p.b.column == 1 ? 0 : 1);
  return cache_->Get(
      layout ^ part_ << 32, PackedSize(p.depth, p.columns) * sizeof(T), [&](void* copy) {
        const double layer_nanos = 0.2 * static_cast<double>(block_depth_ * p.columns);
        const int64_t layers = DivideUp(halves_.longest(), block_depth_);
        pool.ParallelFor(halves_.blocks * layers, layer_nanos, [&](int64_t layer, int) {
          const int64_t k = halves_.start(layer / layers) + layer % layers * block_depth_;
          const int64_t depth = std::min(block_depth_, halves_.start(layer / layers + 1) - k);
          Pack(b + k * p.b.row, depth, p.columns, static_cast<T*>(copy) + PackedSize(k, p.columns));
        });
      });
}

template <typename T>
void Gemm<T>::Run(FunctionRef<Operands(int64_t)> operands, T* scratch, ThreadPool& pool) const {
  const auto oriented = [&](int64_t index) {
    Operands result = operands(index);
    if (swapped_) std::swap(result.a, result.b);
    return result;
  };
  const std::shared_ptr<const void> cached = cache_ ? CachedCopy(oriented(0).b, pool) : nullptr;
  for (int thread = 0; keeps_packed_ && thread < scratch_threads_; ++thread) {
    PackedSource(scratch + thread * thread_scratch_) = nullptr;
  }
  const int64_t blocks = rows_.blocks * columns_.blocks;
  T* const half_sums = scratch + scratch_threads_ * thread_scratch_;
  pool.ParallelFor(count_ * halves_.blocks * blocks,
                   nanos_ / static_cast<double>(halves_.blocks * blocks),
                   [&](int64_t item, int thread) {
                     const int64_t half = item / blocks % halves_.blocks;
                     Operands located = oriented(item / blocks / halves_.blocks);
                     if (half > 0) located.c = half_sums;
                     RunBlock(located, static_cast<const T*>(cached.get()), half, item % blocks,
                              scratch + thread * thread_scratch_);
                   });
  if (halves_.blocks == 1) return;
  pool.ParallelRanges(HalfSumSize(), 0.2, [&, c = operands(0).c](int64_t begin, int64_t end) {
    add_(c + begin, c + begin, half_sums + begin, nullptr, end - begin);
  });
}

template <typename T>
void Gemm<T>::RunBlock(Operands operands, const T* cached, int64_t half, int64_t block,
                       T* scratch) const {
  const Product& p = product_;
  // A thread gets consecutive blocks.
  const int64_t top = block / (band_ * columns_.blocks) * band_;
  const int64_t height = std::min(band_, rows_.blocks - top);
  const int64_t within = block - top * columns_.blocks;
  const int64_t down = top + within % height;
  const int64_t across = within / height;
  const int64_t i = rows_.start(down);
  const int64_t j = columns_.start(across);
  T* const c = operands.c + i * p.c.row + j * p.c.column;

  Product part = p;
  part.rows = rows_.start(down + 1) - i;
  part.columns = columns_.start(across + 1) - j;
  T* const sums = transposes_c_ ? scratch + packed_scratch_ : c;
  if (transposes_c_) part.c = {part.columns, 1};

  const T* const columns = operands.b + j * p.b.column;
  const int64_t begin = halves_.start(half);
  const int64_t end = halves_.start(half + 1);
  const T* const source = columns + begin * p.b.row;
  const bool is_packed = keeps_packed_ && std::exchange(PackedSource(scratch), source) == source;

  for (int64_t k = begin; k < end; k += block_depth_) {
    part.depth = std::min(block_depth_, end - k);
    part.accumulate = k > begin;
    part.adds_to_c = p.adds_to_c && k == 0;
    const T* b = columns + k * p.b.row;
    if (cached != nullptr) {
      b = cached + PackedSize(k, p.columns) + j * part.depth;
    } else if (packs_b_) {
      T* const packed = scratch + kLine + (keeps_packed_ ? PackedSize(k - begin, part.columns) : 0);
      if (!is_packed) Pack(b, part.depth, part.columns, packed);
      b = packed;
    }
    if (packs_b_) part.b = {by_dots_ ? 1 : columns_.unit, part.depth};
    const auto multiply = by_dots_ ? kernels_->multiply_by_dots : kernels_->multiply;
    multiply(part, operands.a + i * p.a.row + k * p.a.column, b, sums);
  }
  if (transposes_c_)
    kernels_->transpose(sums, part.columns, part.rows, part.columns, c, p.c.column);
}

template class Gemm<float>;
template class Gemm<double>;

}  // namespace headrace
