// Copies of matrices into the layouts that multiplication reads fastest.
#pragma once

#include <algorithm>
#include <cstdint>

#include "devices/cpu/simd/dense.h"
#include "devices/cpu/simd/packet_math.h"

namespace headrace::simd {

// A tile of sums, a strip by a panel, takes three quarters of the registers.
#ifdef EIGEN_VECTORIZE_AVX512
inline constexpr int kPanelPackets = 4;
#else
inline constexpr int kPanelPackets = 2;
#endif
template <typename T>
inline constexpr int64_t kPanelWidth = kPanelPackets * kLanes<T>;

// A block of at most one packet each way.
template <typename T>
[[gnu::always_inline]] inline void TransposeBlock(const T* from, int64_t from_step, int64_t rows,
                                                  int64_t columns, T* to, int64_t to_step) {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wignored-attributes"  // a packet's may_alias
  Eigen::internal::PacketBlock<Packet<T>, kLanes<T>> block;
#pragma GCC diagnostic pop
#pragma GCC unroll 16
  for (int i = 0; i < kLanes<T>; ++i) {
    block.packet[i] = i < rows ? LoadPartial(from + i * from_step, columns) : Packet<T>{};
  }
  Eigen::internal::ptranspose(block);
#pragma GCC unroll 16
  for (int j = 0; j < kLanes<T>; ++j) {
    if (j < columns) StorePartial(to + j * to_step, block.packet[j], rows);
  }
}

template <typename T>
[[gnu::flatten]] void Transpose(const T* from, int64_t from_step, int64_t rows, int64_t columns,
                                T* to, int64_t to_step) {
  constexpr int64_t kSide = kLanes<T>;
  // The last block each way overlaps the one before it, as whole blocks are much quicker.
  const auto for_each_block = [&](int64_t height, int64_t width) __attribute__((always_inline)) {
    for (int64_t down = 0; down < rows; down += kSide) {
      const int64_t i = std::min(down, rows - height);
      for (int64_t across = 0; across < columns; across += kSide) {
        const int64_t j = std::min(across, columns - width);
        TransposeBlock(from + i * from_step + j, from_step, height, width, to + j * to_step + i,
                       to_step);
      }
    }
  };
  if (rows >= kSide && columns >= kSide) {
    for_each_block(kSide, kSide);
  } else {
    for_each_block(std::min(kSide, rows), std::min(kSide, columns));
  }
}

template <typename T>
void Pack(const T* b, Strides strides, int64_t depth, int64_t columns, T* panels) {
  constexpr int64_t kWidth = kPanelWidth<T>;
  if (strides.column != 1) {
    for (int64_t j = 0; j < columns; j += kWidth) {
      Transpose(b + j * strides.column, strides.column, std::min(kWidth, columns - j), depth,
                panels + j * depth, kWidth);
    }
    return;
  }
  // A few rows at a time: reads then run along rows, and writes along panels.
  constexpr int64_t kRowsAtOnce = 8;
  for (int64_t first = 0; first < depth; first += kRowsAtOnce) {
    const int64_t last = std::min(depth, first + kRowsAtOnce);
    for (int64_t j = 0; j < columns; j += kWidth) {
      for (int64_t k = first; k < last; ++k) {
        const T* from = b + k * strides.row + j;
        T* to = panels + j * depth + k * kWidth;
        if (j + kWidth <= columns) {
#pragma GCC unroll 4
          for (int lane = 0; lane < kWidth; lane += kLanes<T>) Store(to + lane, Load(from + lane));
        } else {
          for (int64_t lane = 0; j + lane < columns; lane += kLanes<T>) {
            const int64_t count = std::min<int64_t>(kLanes<T>, columns - j - lane);
            Store(to + lane, LoadPartial(from + lane, count));
          }
        }
      }
    }
  }
}

}  // namespace headrace::simd
