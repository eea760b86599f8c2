#include "devices/cpu/split_gemm.h"

#include <algorithm>
#include <utility>

#include "devices/cpu/simd/module.h"

namespace headrace {
namespace {

using simd::kSplitSide;
using simd::SplitBytes;

constexpr double kNanosPerCycle = 0.35;
constexpr int64_t kMaxLayerDepth = 256;
// The pieces of a block of b stay in the second-level cache while the strips of a pass over them.
constexpr int64_t kBlockBytes = 768 << 10;

// Measured costs, in cycles. A half of a strip or of a panel takes half the time.
constexpr double kCyclesPerMultiplyAdd = 6.0 / 512;
constexpr double kCyclesPerSum = 0.3;
constexpr double kCyclesPerElementOfA = 0.4;
constexpr double kCyclesPerElementOfB = 0.6;
constexpr double kCyclesToStart = 500;
constexpr double kCyclesPerVectorMultiplyAdd = 1.0 / 27;
// Those are the costs on a core of its own. On a shared one, a smaller lead becomes a loss.
constexpr double kLeastLead = 2;

double Cycles(int64_t rows, int64_t depth, int64_t columns) {
  const auto m = static_cast<double>(RoundUp(rows, kSplitSide / 2));
  const auto k = static_cast<double>(RoundUp(depth, kSplitSide));
  const auto n = static_cast<double>(RoundUp(columns, kSplitSide / 2));
  return m * n * (k * kCyclesPerMultiplyAdd + kCyclesPerSum) + m * k * kCyclesPerElementOfA +
         k * n * kCyclesPerElementOfB + kCyclesToStart;
}

// A thread's scratch starts with the address of the block of b whose pieces it holds.
const float*& SplitSource(void* scratch) { return *static_cast<const float**>(scratch); }

}  // namespace

bool SplitGemm::Suits(const GemmShape& shape) {
  const double multiply_adds =
      static_cast<double>(shape.rows * shape.depth) * static_cast<double>(shape.columns);
  return simd::ActiveModule().split != nullptr &&
         kLeastLead * Cycles(shape.rows, shape.depth, shape.columns) <
             multiply_adds * kCyclesPerVectorMultiplyAdd;
}

SplitGemm::SplitGemm(const GemmShape& shape, int64_t count, int threads, const GemmCaches& caches)
    : kernels_(simd::ActiveModule().split),
      product_(shape.ToProduct()),
      count_(count),
      cache_(caches.b),
      part_(caches.part),
      rows_{shape.rows, kSplitSide},
      columns_{shape.columns, kSplitSide},
      layers_{shape.depth, kSplitSide, DivideUp(shape.depth, kMaxLayerDepth)} {
  ChooseBlocks(static_cast<int>(DivideUp(threads, count)));
  thread_bytes_ = kAlignment + simd::SplitScratchBytes(layers_.longest()) +
                  (cache_ ? 0 : SplitBytes(layers_.longest(), columns_.longest()));
  scratch_threads_ =
      static_cast<int>(std::min<int64_t>(threads, count * rows_.blocks * columns_.blocks));
}

// Takes the grid of threads that gives the busiest one least to do. Blocks are then cut down to
// single strips, since the unit's speed swings threefold with what else runs on its core.
void SplitGemm::ChooseBlocks(int threads) {
  const int64_t max_panels = kBlockBytes / SplitBytes(layers_.longest(), kSplitSide);
  const auto plan = [&](int across) {
    Cuts columns = columns_;
    columns.Cut(across, max_panels);
    const int64_t rows = DivideUp(rows_.units(), threads / across) * kSplitSide;
    const auto turns = static_cast<double>(DivideUp(columns.blocks, across));
    return std::pair(turns * Cycles(rows, product_.depth, columns.longest()), columns);
  };
  auto best = plan(1);
  for (int across = 2; across <= threads; ++across) {
    if (const auto other = plan(across); other.first < best.first) best = other;
  }
  columns_ = best.second;
  rows_.blocks = rows_.units();
}

// Those of all of b, one layer after another.
std::shared_ptr<const void> SplitGemm::CachedPieces(const float* b, ThreadPool& pool) const {
  const simd::Product& p = product_;
  // Gemm's layouts are positive.
  const auto layout = static_cast<uint64_t>(-2 * p.depth - (p.b.column == 1 ? 0 : 1));
  return cache_->Get(layout ^ part_ << 32, SplitBytes(p.depth, p.columns), [&](void* pieces) {
    const double nanos = kNanosPerCycle * Cycles(0, layers_.longest(), p.columns);
    pool.ParallelFor(layers_.blocks, nanos, [&](int64_t layer, int) {
      const int64_t k = layers_.start(layer);
      kernels_->split(b + k * p.b.row, p.b, layers_.start(layer + 1) - k, p.columns,
                      static_cast<char*>(pieces) + SplitBytes(k, p.columns));
    });
  });
}

void SplitGemm::Run(FunctionRef<Operands(int64_t)> operands, float* scratch,
                    ThreadPool& pool) const {
  const std::shared_ptr<const void> cached = cache_ ? CachedPieces(operands(0).b, pool) : nullptr;
  const auto scratch_of = [&](int thread) {
    return reinterpret_cast<char*>(scratch) + thread * thread_bytes_;
  };
  const int64_t blocks = rows_.blocks * columns_.blocks;
  const double nanos = kNanosPerCycle *
                       Cycles(product_.rows, layers_.longest(), columns_.longest()) /
                       static_cast<double>(rows_.blocks);
  for (int64_t layer = 0; layer < layers_.blocks; ++layer) {
    for (int thread = 0; thread < scratch_threads_; ++thread)
      SplitSource(scratch_of(thread)) = nullptr;
    pool.ParallelFor(count_ * blocks, nanos, [&](int64_t item, int thread) {
      RunBlock(operands(item / blocks), static_cast<const char*>(cached.get()), layer,
               item % blocks, scratch_of(thread));
    });
  }
}

void SplitGemm::RunBlock(Operands operands, const char* cached, int64_t layer, int64_t block,
                         char* scratch) const {
  const simd::Product& p = product_;
  const int64_t down = block % rows_.blocks;
  const int64_t across = block / rows_.blocks;
  const int64_t i = rows_.start(down);
  const int64_t j = columns_.start(across);
  const int64_t k = layers_.start(layer);
  simd::Product part = p;
  part.rows = rows_.start(down + 1) - i;
  part.columns = columns_.start(across + 1) - j;
  part.depth = layers_.start(layer + 1) - k;
  part.adds_to_c = p.adds_to_c || layer > 0;

  const float* b = operands.b + k * p.b.row + j * p.b.column;
  char* const for_kernel = scratch + kAlignment;
  char* const own_pieces = for_kernel + simd::SplitScratchBytes(layers_.longest());
  if (cached == nullptr && std::exchange(SplitSource(scratch), b) != b)
    kernels_->split(b, p.b, part.depth, part.columns, own_pieces);
  const char* pieces = cached == nullptr
                           ? own_pieces
                           : cached + SplitBytes(k, p.columns) + SplitBytes(part.depth, j);
  kernels_->multiply(part, operands.a + i * p.a.row + k * p.a.column, b, pieces,
                     operands.c + i * p.c.row + j, for_kernel);
}

}  // namespace headrace
