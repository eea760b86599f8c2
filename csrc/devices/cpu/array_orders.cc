// Kernels that rank the elements of each row.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "devices/cpu/keys.h"
#include "devices/cpu/rows.h"
#include "devices/kernel_registry.h"

namespace headrace {
namespace {

// Orders the columns of one row after another. Among equal elements the lower column comes first.
class Ranking {
 public:
  Ranking(DType dtype, int64_t width, bool largest_first)
      : dtype_(dtype), largest_first_(largest_first), keys_(width), columns_(width) {}

  std::span<const int32_t> First(int64_t count, const void* row) {
    WriteOrderedKeys(dtype_, row, keys_);
    if (largest_first_) {
      for (Key& key : keys_) key = ~key;
    }
    std::iota(columns_.begin(), columns_.end(), 0);
    if (count > kLargestHeap && count * 16 > std::ssize(keys_)) {
      SortByDigits();
    } else {
      std::partial_sort(
          columns_.begin(), columns_.begin() + count, columns_.end(),
          [&](int32_t a, int32_t b) { return keys_[a] != keys_[b] ? keys_[a] < keys_[b] : a < b; });
    }
    return std::span(columns_).first(count);
  }

 private:
  static constexpr int64_t kLargestHeap = 32;

  // A radix sort, over as many bytes as tell the keys apart.
  void SortByDigits() {
    const auto [lowest, highest] = std::ranges::minmax(keys_);
    const auto excess = [base = static_cast<uint64_t>(lowest)](Key key) { return key - base; };
    spare_.resize(columns_.size());
    for (int shift = 0; shift < 64 && excess(highest) >> shift != 0; shift += 8) {
      const auto digit = [&](Key key) { return excess(key) >> shift & 0xff; };
      std::array<int32_t, 256> next = {};
      for (const Key key : keys_) ++next[digit(key)];
      std::exclusive_scan(next.begin(), next.end(), next.begin(), 0);
      for (const int32_t column : columns_) spare_[next[digit(keys_[column])]++] = column;
      columns_.swap(spare_);
    }
  }

  DType dtype_;
  bool largest_first_;
  std::vector<Key> keys_;
  std::vector<int32_t> columns_;
  std::vector<int32_t> spare_;
};

int64_t RowWidth(const BindContext& b) {
  const int64_t width = b.input_shape(0).dim(-1);
  if (width > INT32_MAX) throw InvalidArgument("Rows of ", width, " elements are too long");
  return width;
}

// Writes the elements of each row whose ranks are in [first, end), and perhaps their columns.
Kernel BindRanks(BindContext& b, int64_t first, int64_t end, bool largest_first) {
  return [=, width = RowWidth(b), elements = Rows(b.input(0).dtype, 1),
          has_columns = b.num_outputs() == 2,
          rows = b.input_shape(0).Slice(0, -1).num_elements()](KernelContext& k) {
    const auto rank_rows = [&](int64_t row, int64_t last_row) {
      Ranking ranking(elements.dtype(), width, largest_first);
      for (int64_t out = row * (end - first); row < last_row; ++row) {
        const void* values = elements.At(k.input(0), row * width);
        for (const int32_t column : ranking.First(end, values).subspan(first)) {
          if (has_columns) k.output<int32_t>(1)[out] = column;
          elements.Copy(values, column, k.output(0), out++);
        }
      }
    };
    k.pool().ParallelRanges(rows, static_cast<double>(3 * width + 15 * end), rank_rows);
  };
}

// The results are always sorted, which `sorted = false` allows.
Kernel BindTopK(BindContext& b) { return BindRanks(b, 0, b.output_shape(0).dim(-1), true); }

Kernel BindNthElement(BindContext& b) {
  const int64_t n = b.input_value(1).ToInts()[0];
  return BindRanks(b, n, n + 1, b.attr("reverse").AsBool());
}

// How many of `count` ascending keys come before `wanted`, or with `is_upper` not after it.
template <typename KeyAt>
int64_t Bound(const KeyAt& key_at, int64_t count, Key wanted, bool is_upper) {
  int64_t low = 0;
  while (count > 0) {
    const int64_t half = count / 2;
    const Key key = key_at(low + half);
    low += (count - half) * static_cast<int64_t>(is_upper ? key <= wanted : key < wanted);
    count = half;
  }
  return low;
}

Kernel BindBound(BindContext& b) {
  return [width = RowWidth(b), queries = b.input_shape(1).dim(1), result = b.output(0),
          elements = Rows(b.input(0).dtype, 1),
          is_upper = b.node().op->name() == "UpperBound"](KernelContext& k) {
    const auto keys_of = [&](int input, int64_t first, std::span<Key> keys) {
      WriteOrderedKeys(elements.dtype(), elements.At(k.input(input), first), keys);
    };
    // A few searches read little of a long row, so then only what they read becomes a key.
    const bool converts_rows = queries * 64 >= width;
    std::vector<int64_t> places(result.shape.num_elements());
    const auto search_rows = [&](int64_t row, int64_t end) {
      std::vector<Key> sorted(converts_rows ? width : 1);
      const auto key_at = [&](int64_t i) {
        if (converts_rows) return sorted[i];
        keys_of(0, row * width + i, sorted);
        return sorted[0];
      };
      for (; row < end; ++row) {
        if (converts_rows) keys_of(0, row * width, sorted);
        const std::span wanted = std::span(places).subspan(row * queries, queries);
        keys_of(1, row * queries, wanted);
        for (Key& key : wanted) key = Bound(key_at, width, key, is_upper);
      }
    };
    k.pool().ParallelRanges(result.shape.dim(0), 30 * static_cast<double>(queries), search_rows);
    k.SetOutput(0, Tensor::FromInts(result.dtype, result.shape, places));
  };
}

// False if the target is not a class, or if any prediction is not finite.
bool IsInTop(std::span<const float> predictions, int64_t target, int64_t top) {
  if (target < 0 || target >= std::ssize(predictions)) return false;
  int32_t better = 0;
  int32_t unusable = 0;
  for (const float prediction : predictions) {
    better += static_cast<int32_t>(prediction > predictions[target]);
    unusable += static_cast<int32_t>(!std::isfinite(prediction));
  }
  return unusable == 0 && better < top;
}

Kernel BindInTopK(BindContext& b) {
  const bool is_given = b.num_inputs() == 3;
  return [is_given, fixed_top = is_given ? 0 : b.attr("k").AsInt(), rows = b.input_shape(0).dim(0),
          width = RowWidth(b), index_type = b.input(1).dtype](KernelContext& k) {
    const int64_t top = is_given ? Indices(index_type, k.input(2))[0] : fixed_top;
    const Indices targets(index_type, k.input(1));
    k.pool().ParallelRanges(rows, 0.5 * static_cast<double>(width), [&](int64_t row, int64_t end) {
      for (; row < end; ++row) {
        const std::span predictions(k.input<float>(0) + row * width, width);
        k.output<bool>(0)[row] = IsInTop(predictions, targets[row], top);
      }
    });
  };
}

void AddKernels(KernelRegistry& kernels) {
  for (const char* op : {"TopK", "TopKV2"}) kernels.Add(op, kRealTypes, BindTopK);
  for (const char* op : {"InTopK", "InTopKV2"}) kernels.Add(op, kIndexTypes, BindInTopK);
  for (const char* op : {"LowerBound", "UpperBound"}) kernels.Add(op, kRealTypes, BindBound);
  kernels.Add("NthElement", kRealTypes, BindNthElement);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
