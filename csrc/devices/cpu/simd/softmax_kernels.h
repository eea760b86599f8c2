// Softmax and the losses built on it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "devices/cpu/simd/dense.h"
#include "devices/cpu/simd/packet_math.h"

namespace headrace::simd {

// Calls visit(position, lanes) for the packets of a row. Only the last is short of lanes.
template <typename T, typename Visit>
[[gnu::always_inline]] inline void ForEachPacket(int64_t count, const Visit& visit) {
  int64_t at = 0;
  for (; at + kLanes<T> <= count; at += kLanes<T>) visit(at, kLanes<T>);
  if (at < count) visit(at, count - at);
}

template <typename T>
[[gnu::always_inline]] inline Packet<T> KeepLanes(int64_t lanes, Packet<T> value, T otherwise) {
  if (lanes == kLanes<T>) return value;
  return FirstLanes<T>(lanes) ? value : Splat(otherwise);
}

// softmax(x) = exp(x - max) * scale, and its logarithm is x - max - log_sum.
template <typename T>
struct RowStatistics {
  T max;
  T scale;
  T log_sum;
};

// The statistics of a few rows, which go through each stage together. Short rows then overlap their
// chains of dependent instructions, and share the packets of the exponential and the logarithm.
template <typename T>
class RowGroup {
 public:
  static constexpr int64_t kMaxRows = 16;

  // As many rows as stay in the first-level cache.
  static int64_t RowsFor(int64_t columns) {
    return std::clamp<int64_t>(2048 / columns, 1, kMaxRows);
  }

  [[gnu::noinline, gnu::flatten]] RowGroup(const T* logits, int64_t rows, int64_t columns,
                                           T* exponentials) {
    for (int64_t i = 0; i < rows; ++i) {
      const T* row = logits + i * columns;
      constexpr T kLowest = -std::numeric_limits<T>::infinity();
      Packet<T> max = Splat(kLowest);
      ForEachPacket<T>(columns, [&](int64_t at, int64_t lanes) {
        max = Max(max, KeepLanes(lanes, LoadPartial(row + at, lanes), kLowest));
      });
      const T shift = max_[i] = Eigen::internal::predux_max(max);
      ForEachPacket<T>(columns, [&](int64_t at, int64_t lanes) {
        StorePartial(exponentials + i * columns + at, LoadPartial(row + at, lanes) - shift, lanes);
      });
    }
    ForEachPacket<T>(rows * columns, [&](int64_t at, int64_t lanes) {
      StorePartial(exponentials + at, Exp(LoadPartial(exponentials + at, lanes)), lanes);
    });
    for (int64_t i = 0; i < rows; ++i) {
      Packet<T> sum = {};
      ForEachPacket<T>(columns, [&](int64_t at, int64_t lanes) {
        sum += LoadPartial(exponentials + i * columns + at, lanes);
      });
      scale_[i] = Eigen::internal::predux(sum);
    }
    for (int64_t i = 0; i < rows; i += kLanes<T>) {
      const Packet<T> sums = Load(scale_ + i);
      Store(log_sum_ + i, Log(sums));
      Store(scale_ + i, 1 / sums);
    }
  }

  RowStatistics<T> operator[](int64_t i) const { return {max_[i], scale_[i], log_sum_[i]}; }

 private:
  T max_[kMaxRows];
  T scale_[kMaxRows] = {};
  T log_sum_[kMaxRows];
};

// Puts exp(x - max) in `exponentials`, and then calls finish(i, statistics) on each row.
template <typename T, typename Finish>
[[gnu::always_inline]] inline void ForEachRow(const T* logits, int64_t rows, int64_t columns,
                                              T* exponentials, const Finish& finish) {
  const int64_t group_rows = RowGroup<T>::RowsFor(columns);
  for (int64_t first = 0; first < rows; first += group_rows) {
    const int64_t count = std::min(group_rows, rows - first);
    const RowGroup<T> group(logits + first * columns, count, columns,
                            exponentials + first * columns);
    for (int64_t i = 0; i < count; ++i) finish(first + i, group[i]);
  }
}

template <typename T>
[[gnu::always_inline]] inline void ScaleRow(T* row, int64_t columns, T scale) {
  ForEachPacket<T>(columns, [&](int64_t at, int64_t lanes) {
    StorePartial(row + at, LoadPartial(row + at, lanes) * scale, lanes);
  });
}

template <typename T>
[[gnu::flatten]] void Softmax(const T* logits, int64_t rows, int64_t columns, T* result) {
  ForEachRow(logits, rows, columns, result, [&](int64_t i, RowStatistics<T> row) {
    ScaleRow(result + i * columns, columns, row.scale);
  });
}

template <typename T>
[[gnu::flatten]] void LogSoftmax(const T* logits, int64_t rows, int64_t columns, T* result) {
  ForEachRow(logits, rows, columns, result, [&](int64_t i, RowStatistics<T> row) {
    ForEachPacket<T>(columns, [&](int64_t column, int64_t lanes) {
      const int64_t at = i * columns + column;
      StorePartial(result + at, LoadPartial(logits + at, lanes) - row.max - row.log_sum, lanes);
    });
  });
}

template <typename T>
[[gnu::flatten]] void CrossEntropy(const T* logits, const T* labels, int64_t rows, int64_t columns,
                                   T* loss, T* backprop) {
  ForEachRow(logits, rows, columns, backprop, [&](int64_t i, RowStatistics<T> row) {
    Packet<T> sum = {};
    ForEachPacket<T>(columns, [&](int64_t column, int64_t lanes) {
      const int64_t at = i * columns + column;
      const Packet<T> label = LoadPartial(labels + at, lanes);
      const Packet<T> surprise = row.log_sum - (LoadPartial(logits + at, lanes) - row.max);
      sum += KeepLanes(lanes, label * surprise, T{0});
      StorePartial(backprop + at, LoadPartial(backprop + at, lanes) * row.scale - label, lanes);
    });
    loss[i] = Eigen::internal::predux(sum);
  });
}

template <typename T>
[[gnu::flatten]] void SparseCrossEntropy(const T* logits, const int64_t* labels, int64_t rows,
                                         int64_t columns, T* loss, T* backprop) {
  ForEachRow(logits, rows, columns, backprop, [&](int64_t i, RowStatistics<T> row) {
    const int64_t target = i * columns + labels[i];
    const T probability = backprop[target] * row.scale;
    ScaleRow(backprop + i * columns, columns, row.scale);
    backprop[target] = probability - 1;
    loss[i] = row.log_sum - (logits[target] - row.max);
  });
}

}  // namespace headrace::simd
