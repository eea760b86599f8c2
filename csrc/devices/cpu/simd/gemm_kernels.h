// The inner loops of matrix multiplication. devices/cpu/gemm.h cuts a product into blocks for them.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#include "devices/cpu/simd/dense.h"
#include "devices/cpu/simd/packet_math.h"
#include "devices/cpu/simd/packing_kernels.h"

namespace headrace::simd {

// A wide tile has loads to spare, with which it fetches the next strips of a. A narrow one has
// none, and does too little with a cache line of a transposed a to read it in place.
inline constexpr bool kGathersStrips = kPanelPackets == 2;

[[gnu::always_inline]] inline void PrefetchToSecondLevel(const void* address) {
  __builtin_prefetch(address, 0, 2);
}

// sum += a * b, in the register that holds it. Left to choose among the three forms of the
// instruction, GCC moves the sums of an unrolled tile about and spills one, which costs a tenth.
template <typename T>
[[gnu::always_inline]] inline void AddInPlace(Packet<T>& sum, Packet<T> a, Packet<T> b) {
#ifdef __FMA__
  if constexpr (std::is_same_v<T, float>) {
    asm("vfmadd231ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
  } else {
    asm("vfmadd231pd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
  }
#else
  sum = MulAdd(a, b, sum);
#endif
}

// Computes kRows by kPackets of c in registers. With kRagged they are the last columns of the
// product, and do not fill their last packet.
template <typename T, int kRows, int kPackets, bool kRagged>
void MultiplyTile(const Product& product, const T* a, const T* b, T* c) {
  // Unrolling pays when another thread shares the core's decoder. Only full tiles repay the code.
  constexpr bool kUnrolls = kRows == kStripRows && kPackets == 2;
  const int64_t ragged_lanes = product.columns & (kLanes<T> - 1);
  const auto is_ragged = [](int packet) { return kRagged && packet == kPackets - 1; };
  const Strides a_strides = product.a;
  const Strides b_strides = product.b;
  const int64_t c_step = product.c.row;

  Packet<T> sums[kRows][kPackets];
#pragma GCC unroll 8
  for (int i = 0; i < kRows; ++i) {
#pragma GCC unroll 8
    for (int j = 0; j < kPackets; ++j) {
      const T* from = c + i * c_step + j * kLanes<T>;
      sums[i][j] = !product.accumulate ? Packet<T>{}
                   : is_ragged(j)      ? LoadMasked(from, ragged_lanes)
                                       : Load(from);
    }
  }

  for (int i = 0; product.adds_to_c && i < kRows; ++i) {
    for (int j = 0; j < kPackets; ++j) __builtin_prefetch(c + i * c_step + j * kLanes<T>, /*rw=*/1);
  }

  const auto add_next = [&]() __attribute__((always_inline)) {
    Packet<T> row[kPackets];
#pragma GCC unroll 8
    for (int j = 0; j < kPackets; ++j) {
      const T* panel = b + j / kPanelPackets * kPanelWidth<T> * b_strides.column;
      const T* from = panel + j % kPanelPackets * kLanes<T>;
      row[j] = is_ragged(j) ? LoadMasked(from, ragged_lanes) : Load(from);
    }
#pragma GCC unroll 8
    for (int i = 0; i < kRows; ++i) {
      const Packet<T> factor = Splat(a[i * a_strides.row]);
#pragma GCC unroll 8
      for (int j = 0; j < kPackets; ++j) {
        if constexpr (kUnrolls) {
          AddInPlace<T>(sums[i][j], factor, row[j]);
        } else {
          sums[i][j] = MulAdd(factor, row[j], sums[i][j]);
        }
      }
    }
    a += a_strides.column;
    b += b_strides.row;
    // Otherwise each unrolled step gets offsets of its own, more than there are registers for.
    if constexpr (kUnrolls) asm("" : "+r"(a), "+r"(b));
  };
  int64_t remaining = product.depth;
  if constexpr (kUnrolls) {
    for (; remaining >= 4; remaining -= 4) {
#pragma GCC unroll 4
      for (int k = 0; k < 4; ++k) add_next();
    }
  }
  if constexpr (kRows == kStripRows && kPackets == 4) {
    // Its panel streams from the second-level cache faster than Intel's cores fetch by themselves.
    constexpr int kAhead = 8;
    const auto fetch_and_add = [&]() __attribute__((always_inline)) {
      __builtin_prefetch(b + kAhead * b_strides.row);
      __builtin_prefetch(b + kAhead * b_strides.row + 2 * kLanes<T>);
      add_next();
    };
    for (; a_strides.column == 1 && remaining >= kLanes<T>; remaining -= kLanes<T>) {
#pragma GCC unroll 8
      for (int i = 0; i < kRows; ++i) PrefetchToSecondLevel(a + (kRows + i) * a_strides.row);
#pragma GCC unroll 2
      for (int k = 0; k < kLanes<T>; ++k) fetch_and_add();
    }
    for (; a_strides.row == 1 && remaining > 0; --remaining) {
      PrefetchToSecondLevel(a + kRows + kLanes<T> - 1);
      __builtin_prefetch(a + kAhead * a_strides.column + kRows - 1);
      fetch_and_add();
    }
  }
  for (; remaining > 0; --remaining) add_next();

  const bool adds_to_c = product.adds_to_c;
#pragma GCC unroll 8
  for (int i = 0; i < kRows; ++i) {
#pragma GCC unroll 8
    for (int j = 0; j < kPackets; ++j) {
      T* const to = c + i * c_step + j * kLanes<T>;
      const int64_t lanes = is_ragged(j) ? ragged_lanes : kLanes<T>;
      StorePartial(to, adds_to_c ? sums[i][j] + LoadPartial(to, lanes) : sums[i][j], lanes);
    }
  }
}

// The tile for up to a strip of rows and a panel of columns.
template <typename T>
MultiplyFn<T> TileFor(int64_t rows, int64_t columns) {
  static constexpr auto kTiles = []<int... kIndex>(std::integer_sequence<int, kIndex...>) {
    return std::array{&MultiplyTile<T, kIndex / 2 / kPanelPackets + 1,
                                    kIndex / 2 % kPanelPackets + 1, kIndex % 2 == 1>...};
  }(std::make_integer_sequence<int, kStripRows * kPanelPackets * 2>());
  const int64_t packets = (columns + kLanes<T> - 1) / kLanes<T>;
  return kTiles[((rows - 1) * kPanelPackets + packets - 1) * 2 + (columns % kLanes<T> != 0)];
}

template <typename T>
void MultiplyStrip(const Product& product, int64_t rows, const T* a, const T* b, T* c) {
  int64_t j = 0;
  const auto sweep = [&](MultiplyFn<T> tile, int64_t width) {
    for (; j + width <= product.columns; j += width) {
      tile(product, a, b + j * product.b.column, c + j);
    }
  };
  // It takes eight sums at once to hide the latency of a multiply-add.
  if (rows == 1) sweep(MultiplyTile<T, 1, 8, false>, 8 * kLanes<T>);
  if (rows == 2) sweep(MultiplyTile<T, 2, 4, false>, 4 * kLanes<T>);
  sweep(TileFor<T>(rows, kPanelWidth<T>), kPanelWidth<T>);
  if (const int64_t rest = product.columns - j; rest > 0) sweep(TileFor<T>(rows, rest), rest);
}

// The height of the next strip. The last two share their rows if the second would be very thin.
inline int64_t StripRows(int64_t remaining) {
  if (remaining <= kStripRows) return remaining;
  return remaining < 2 * kStripRows ? (remaining + 1) / 2 : kStripRows;
}

template <typename T>
inline constexpr int64_t kGatheredStrips = 32 / sizeof(T);  // three cache lines across

// In a transposed a, a strip has a few elements in each of many cache lines, which tend to evict
// each other. So several strips are gathered at once, and then serve all the panels.
template <typename T>
[[gnu::noinline]] void MultiplyGatheredStrips(Product product, int64_t count, const T* a,
                                              const T* b, T* c) {
  T strips[kGatheredStrips<T>][kMaxGatheredDepth * kStripRows + kLanes<T>];
  for (int64_t k = 0; k < product.depth; ++k) {
    const T* from = a + k * product.a.column;
    for (int64_t i = 0; i < count; ++i) {
      std::memcpy(strips[i] + k * kStripRows, from + i * kStripRows, kStripRows * sizeof(T));
    }
  }
  product.a = {1, kStripRows};
  for (int64_t i = 0; i < count; ++i) {
    MultiplyStrip(product, kStripRows, strips[i], b, c + i * kStripRows * product.c.row);
  }
}

template <typename T>
void Multiply(const Product& product, const T* a, const T* b, T* c) {
  const bool evict_each_other = product.a.column * sizeof(T) % 4096 == 0;  // all in one cache set
  const bool gather = (kGathersStrips || evict_each_other) && product.a.row == 1 &&
                      product.a.column > kPanelWidth<T> && product.columns >= 4 * kPanelWidth<T> &&
                      product.depth <= kMaxGatheredDepth;
  for (int64_t remaining = product.rows; remaining > 0;) {
    int64_t rows = StripRows(remaining);
    if (gather && remaining >= kStripRows) {
      rows = std::min(remaining / kStripRows, kGatheredStrips<T>) * kStripRows;
      MultiplyGatheredStrips(product, rows / kStripRows, a, b, c);
    } else {
      MultiplyStrip(product, rows, a, b, c);
    }
    a += rows * product.a.row;
    c += rows * product.c.row;
    remaining -= rows;
  }
}

template <typename T>
MultiplyFn<T> Specialize(const Product& product) {
  const bool is_tile = product.rows <= kStripRows && product.columns <= kPanelWidth<T>;
  return is_tile ? TileFor<T>(product.rows, product.columns) : Multiply<T>;
}

// kRows by kColumns dot products at once. Each has the same bits in a tile of any size.
template <typename T, int kRows, int kColumns>
void DotTile(const Product& product, const T* a, const T* b, T* c) {
  const int64_t a_step = product.a.row;
  const int64_t b_step = product.b.column;
  Packet<T> sums[kRows][kColumns] = {};
  const auto add = [&](const auto& load) __attribute__((always_inline)) {
    Packet<T> columns[kColumns];
#pragma GCC unroll 4
    for (int j = 0; j < kColumns; ++j) columns[j] = load(b + j * b_step);
#pragma GCC unroll 4
    for (int i = 0; i < kRows; ++i) {
      const Packet<T> row = load(a + i * a_step);
#pragma GCC unroll 4
      for (int j = 0; j < kColumns; ++j) sums[i][j] = MulAdd(row, columns[j], sums[i][j]);
    }
  };
  int64_t remaining = product.depth;
  for (; remaining >= kLanes<T>; remaining -= kLanes<T>, a += kLanes<T>, b += kLanes<T>) {
    add([](const T* from) { return Load(from); });
  }
  if (remaining > 0) add([&](const T* from) { return LoadMasked(from, remaining); });

  const Strides c_strides = product.c;
#pragma GCC unroll 4
  for (int i = 0; i < kRows; ++i) {
#pragma GCC unroll 4
    for (int j = 0; j < kColumns; ++j) {
      c[i * c_strides.row + j * c_strides.column] = Eigen::internal::predux(sums[i][j]);
    }
  }
}

template <typename T, int kRows>
void DotStrip(const Product& product, const T* a, const T* b, T* c) {
  for (int64_t remaining = product.columns; remaining > 0;) {
    const int64_t columns = remaining == 4 ? 2 : std::min<int64_t>(remaining, 3);
    if (columns == 3) DotTile<T, kRows, 3>(product, a, b, c);
    if (columns == 2) DotTile<T, kRows, 2>(product, a, b, c);
    if (columns == 1) DotTile<T, kRows, 1>(product, a, b, c);
    b += columns * product.b.column;
    c += columns * product.c.column;
    remaining -= columns;
  }
}

// Dot products too short to fill half a packet.
template <typename T, int kDepth>
void ShortDots(const Product& product, const T* a, const T* b, T* c) {
  const Product p = product;
  for (int64_t j = 0; j < p.columns; ++j) {
    T column[kDepth];
#pragma GCC unroll 4
    for (int k = 0; k < kDepth; ++k) column[k] = b[j * p.b.column + k];
    for (int64_t i = 0; i < p.rows; ++i) {
      T sum = 0;
#pragma GCC unroll 4
      for (int k = 0; k < kDepth; ++k) sum += a[i * p.a.row + k] * column[k];
      c[i * p.c.row + j * p.c.column] = sum;
    }
  }
}

template <typename T>
void MultiplyByDots(const Product& product, const T* a, const T* b, T* c) {
  if (product.depth == 1) return ShortDots<T, 1>(product, a, b, c);
  if (product.depth == 2) return ShortDots<T, 2>(product, a, b, c);
  if (product.depth == 3) return ShortDots<T, 3>(product, a, b, c);
  int64_t i = 0;
  for (; i + 4 <= product.rows; i += 4) {
    DotStrip<T, 4>(product, a + i * product.a.row, b, c + i * product.c.row);
  }
  for (; i < product.rows; ++i) {
    DotStrip<T, 1>(product, a + i * product.a.row, b, c + i * product.c.row);
  }
}

}  // namespace headrace::simd
