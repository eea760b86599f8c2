#include "devices/cpu/simd/split_products.h"

#include <algorithm>
#include <cstdint>

#include "devices/cpu/simd/amx/splitting.h"
#include "devices/cpu/simd/amx/tiles.h"
#include "devices/cpu/simd/module.h"

namespace headrace::simd {
namespace {

constexpr int64_t kLine = kLanes<float>;

// Fetches a block of a matrix a few cache lines at a time, while the matrix unit is busy.
class Prefetcher {
 public:
  Prefetcher(const float* first, Strides strides, int64_t rows, int64_t columns, int64_t turns)
      : row_(first),
        step_(strides.column == 1 ? strides.row : strides.column),
        // A row that is not aligned reaches into one more line.
        length_((strides.column == 1 ? columns : rows) + kLine - 1),
        rows_left_(strides.column == 1 ? rows : columns),
        lines_per_turn_(std::min<int64_t>(16, rows_left_ * (length_ / kLine + 1) / turns + 1)) {}

  [[gnu::always_inline]] void TakeTurn() {
    for (int64_t i = 0; i < lines_per_turn_ && rows_left_ > 0; ++i) {
      __builtin_prefetch(row_ + at_, /*rw=*/0, /*locality=*/2);
      at_ += kLine;
      if (at_ < length_) continue;
      at_ = 0;
      row_ += step_;
      --rows_left_;
    }
  }

 private:
  const float* row_;
  int64_t step_;
  int64_t length_;
  int64_t rows_left_;
  int64_t lines_per_turn_;
  int64_t at_ = 0;
};

struct alignas(64) Sums {
  float values[kSplitSide][kSplitSide];
};

// Multiplies a strip by a panel. Tiles 0 to 3 hold the sums, 4 and 5 a piece of a, and 6 and 7 one
// of b. Unless it is kTall or kWide, only the first half of the strip or the panel is there.
template <bool kTall, bool kWide>
void MultiplyPieces(const char* a, const char* b, int64_t chunks, Sums& sums, Prefetcher& next_a,
                    Prefetcher& c) {
  const auto load_a = [&](int piece) __attribute__((always_inline)) {
    LoadTile<4>(a + piece * kPieceBytes);
    if (kTall) LoadTile<5>(a + piece * kPieceBytes + kTileBytes);
  };
  const auto load_b = [&](int piece) __attribute__((always_inline)) {
    LoadTile<6>(b + piece * kPieceBytes);
    if (kWide) LoadTile<7>(b + piece * kPieceBytes + kTileBytes);
  };
  // Tiles are not renamed, so the one that is to be loaded next is finished with first.
  const auto multiply = [](bool a_is_next) __attribute__((always_inline)) {
    MultiplyTiles<0, 4, 6>();
    if (kWide && a_is_next) MultiplyTiles<1, 4, 7>();
    if (kTall) MultiplyTiles<2, 5, 6>();
    if (kWide && !a_is_next) MultiplyTiles<1, 4, 7>();
    if (kTall && kWide) MultiplyTiles<3, 5, 7>();
  };
  ZeroTile<0>();
  ZeroTile<1>();
  ZeroTile<2>();
  ZeroTile<3>();
  for (; chunks > 0; --chunks, a += kChunkBytes, b += kChunkBytes) {
    load_a(2);
    load_b(0);
    multiply(true);
    load_a(1);
    multiply(false);
    next_a.TakeTurn();
    load_b(1);
    multiply(true);
    load_a(0);
    multiply(false);
    c.TakeTurn();
    load_b(2);
    multiply(false);
    load_b(0);
    multiply(true);
  }
  constexpr int64_t kStep = sizeof(sums.values[0]);
  StoreTile<0>(&sums.values[0][0], kStep);
  StoreTile<1>(&sums.values[0][kTileRows], kStep);
  StoreTile<2>(&sums.values[kTileRows][0], kStep);
  StoreTile<3>(&sums.values[kTileRows][kTileRows], kStep);
}

bool AreFinite(const Sums& sums, int64_t rows) {
  Packet<float> left = {};
  Packet<float> right = {};
#pragma GCC unroll 4
  for (int64_t i = 0; i < rows; ++i) {
    left = _mm512_or_ps(left, Load(sums.values[i]) * 0);
    right = _mm512_or_ps(right, Load(sums.values[i] + kLine) * 0);
  }
  return _mm512_cmp_ps_mask(left, right, _CMP_UNORD_Q) == 0;
}

// The pieces of an infinity are not numbers, so such sums are taken again with multiply-adds.
[[gnu::noinline]] void MultiplyWhole(Product part, const float* a, const float* b, Sums& sums,
                                     float* panel) {
  const GemmKernels<float>& gemm = GetDenseKernels()->float32.gemm;
  gemm.pack(b, part.b, part.depth, part.columns, panel);
  part.b = {gemm.panel, part.depth};
  part.c = {kSplitSide, 1};
  part.adds_to_c = false;
  gemm.multiply(part, a, panel, sums.values[0]);
}

void Deliver(const Product& part, const Sums& sums, float* c) {
  const int64_t step = part.c.row;
  const int64_t left = std::min(part.columns, kLine);
  const int64_t right = part.columns - left;
  const int64_t rows = part.rows;
  const auto deliver = [&](bool adds) __attribute__((always_inline)) {
    for (int64_t i = 0; i < rows; ++i, c += step) {
      const Packet<float> first = Load(sums.values[i]);
      const Packet<float> second = Load(sums.values[i] + kLine);
      StorePartial(c, adds ? first + LoadPartial(c, left) : first, left);
      StorePartial(c + kLine, adds ? second + LoadPartial(c + kLine, right) : second, right);
    }
  };
  part.adds_to_c ? deliver(true) : deliver(false);
}

void Multiply(const Product& p, const float* a, const float* b, const char* b_pieces, float* c,
              char* scratch) {
  constexpr decltype(&MultiplyPieces<true, true>) kKernels[2][2] = {
      {MultiplyPieces<false, false>, MultiplyPieces<false, true>},
      {MultiplyPieces<true, false>, MultiplyPieces<true, true>}};
  const UsingTiles tiles;
  const int64_t chunks = (p.depth + kSplitSide - 1) / kSplitSide;
  const int64_t panels = (p.columns + kSplitSide - 1) / kSplitSide;
  const int64_t strip_bytes = chunks * kChunkBytes;
  Sums sums;
  Product part = p;
  for (int64_t i = 0; i < p.rows; i += kSplitSide) {
    part.rows = std::min(kSplitSide, p.rows - i);
    const float* strip = a + i * p.a.row;
    SplitStrip(strip, p.a, part.rows, p.depth, scratch);
    // The next call most likely goes on below, and a prefetch cannot fault.
    Prefetcher next_a(strip + part.rows * p.a.row, p.a, kSplitSide, p.depth, panels * chunks);
    for (int64_t j = 0; j < p.columns; j += kSplitSide) {
      part.columns = std::min(kSplitSide, p.columns - j);
      float* result = c + i * p.c.row + j;
      Prefetcher results(result, p.c, part.rows, part.columns, chunks);
      kKernels[part.rows > kTileRows][part.columns > kTileRows](
          scratch, b_pieces + j / kSplitSide * strip_bytes, chunks, sums, next_a, results);
      if (!AreFinite(sums, part.rows)) {
        MultiplyWhole(part, strip, b + j * p.b.column, sums,
                      reinterpret_cast<float*>(scratch + strip_bytes));
      }
      Deliver(part, sums, result);
    }
  }
}

}  // namespace

const SplitKernels* GetSplitKernels() {
  static constexpr SplitKernels kKernels = {SplitPanels, Multiply};
  return &kKernels;
}

}  // namespace headrace::simd
