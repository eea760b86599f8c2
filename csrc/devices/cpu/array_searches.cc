// Kernels that find elements by their values. Each turns the elements into integer keys first, so
// that one copy of its algorithm serves every dtype.
#include <algorithm>
#include <cstring>
#include <limits>
#include <numeric>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "devices/cpu/rows.h"
#include "devices/kernel_registry.h"

namespace headrace {
namespace {

// Keys are ordered as their elements are. Both zeros have the key 0, and NaN has the largest.
using Key = int64_t;
constexpr Key kNanKey = INT64_MAX;

template <typename T>
void IntegerKeys(const void* data, std::span<Key> keys) {
  std::copy_n(static_cast<const T*>(data), keys.size(), keys.begin());
}

// A float's bits are its sign and its magnitude.
template <typename Bits>
void FloatKeys(const void* data, std::span<Key> keys, Key infinity) {
  for (size_t i = 0; i < keys.size(); ++i) {
    Bits bits = 0;
    std::memcpy(&bits, static_cast<const Bits*>(data) + i, sizeof bits);
    const Key magnitude = bits & std::numeric_limits<Bits>::max();
    keys[i] = magnitude > infinity ? kNanKey : bits < 0 ? -magnitude : magnitude;
  }
}

// A complex number has two keys. Those of uint64 are out of order from 2**63 on.
void WriteKeys(DType dtype, const void* data, std::span<Key> keys) {
  switch (dtype) {
    case DType::kFloat16: return FloatKeys<int16_t>(data, keys, 0x7c00);
    case DType::kBFloat16: return FloatKeys<int16_t>(data, keys, 0x7f80);
    case DType::kFloat32:
    case DType::kComplex64: return FloatKeys<int32_t>(data, keys, 0x7f80'0000);
    case DType::kFloat64:
    case DType::kComplex128: return FloatKeys<int64_t>(data, keys, 0x7ff0'0000'0000'0000);
    case DType::kInt8:
    case DType::kQInt8: return IntegerKeys<int8_t>(data, keys);
    case DType::kInt16:
    case DType::kQInt16: return IntegerKeys<int16_t>(data, keys);
    case DType::kInt32:
    case DType::kQInt32: return IntegerKeys<int32_t>(data, keys);
    case DType::kBool:
    case DType::kUInt8:
    case DType::kQUInt8: return IntegerKeys<uint8_t>(data, keys);
    case DType::kUInt16:
    case DType::kQUInt16: return IntegerKeys<uint16_t>(data, keys);
    case DType::kUInt32: return IntegerKeys<uint32_t>(data, keys);
    default: return IntegerKeys<int64_t>(data, keys);
  }
}

// Numbers the distinct values of one dtype from 0, in the order in which it meets them.
class Numbering {
 public:
  explicit Numbering(DType dtype) : dtype_(dtype) {}

  // The elements must outlive this object.
  std::vector<int64_t> Number(const void* data, int64_t count) {
    std::vector<int64_t> numbers(count);
    if (dtype_ == DType::kString) {
      const auto* strings = static_cast<const std::string*>(data);
      for (int64_t i = 0; i < count; ++i) numbers[i] = Find(by_string_, strings[i]);
      return numbers;
    }
    WriteKeys(dtype_, data, numbers);
    const bool has_nan = kFloatTypes.contains(dtype_);
    for (int64_t& key : numbers) key = has_nan && key == kNanKey ? size_++ : Find(by_key_, key);
    return numbers;
  }
  int64_t size() const { return size_; }

 private:
  template <typename Map>
  int64_t Find(Map& map, typename Map::key_type value) {
    const auto [entry, is_new] = map.try_emplace(value, size_);
    if (is_new) ++size_;
    return entry->second;
  }

  DType dtype_;
  int64_t size_ = 0;
  std::unordered_map<Key, int64_t> by_key_;
  std::unordered_map<std::string_view, int64_t> by_string_;
};

Tensor IndexVector(DType dtype, std::span<const int64_t> values) {
  return Tensor::FromInts(dtype, {std::ssize(values)}, values);
}

Kernel BindUnique(BindContext& b) {
  return [x = b.input(0), index_type = b.output(1).dtype,
          has_counts = b.num_outputs() == 3](KernelContext& k) {
    Numbering numbering(x.dtype);
    const std::vector<int64_t> numbers = numbering.Number(k.input(0), x.shape.num_elements());
    std::vector<int64_t> firsts(numbering.size());
    std::vector<int64_t> counts(numbering.size());
    for (int64_t i = 0; i < std::ssize(numbers); ++i) {
      if (counts[numbers[i]]++ == 0) firsts[numbers[i]] = i;
    }
    k.SetOutput(0, Rows(x.dtype, 1).Select(k.input(0), firsts));
    k.SetOutput(1, IndexVector(index_type, numbers));
    if (has_counts) k.SetOutput(2, IndexVector(index_type, counts));
  };
}

Kernel BindListDiff(BindContext& b) {
  return [x = b.input(0), y = b.input(1), index_type = b.output(1).dtype](KernelContext& k) {
    Numbering numbering(x.dtype);
    numbering.Number(k.input(1), y.shape.num_elements());
    const int64_t excluded = numbering.size();
    const std::vector<int64_t> numbers = numbering.Number(k.input(0), x.shape.num_elements());
    std::vector<int64_t> kept;
    for (int64_t i = 0; i < std::ssize(numbers); ++i) {
      if (numbers[i] >= excluded) kept.push_back(i);
    }
    k.SetOutput(0, Rows(x.dtype, 1).Select(k.input(0), kept));
    k.SetOutput(1, IndexVector(index_type, kept));
  };
}

// The positions of the elements that are not zero.
std::vector<int64_t> FindNonzero(const TensorType& type, const void* data) {
  const int64_t count = type.shape.num_elements();
  const int64_t parts = kComplexTypes.contains(type.dtype) ? 2 : 1;
  std::vector<int64_t> found(count * parts);
  WriteKeys(type.dtype, data, found);
  int64_t size = 0;
  for (int64_t i = 0; i < count; ++i) {
    const bool is_set = (found[i * parts] | found[i * parts + parts - 1]) != 0;
    found[size] = i;  // over a key that has been read
    size += static_cast<int64_t>(is_set);
  }
  found.resize(size);
  return found;
}

Kernel BindWhere(BindContext& b) {
  return [type = b.input(0)](KernelContext& k) {
    const std::vector<int64_t> found = FindNonzero(type, k.input(0));
    const Dims& sizes = type.shape.dims();
    const int rank = type.shape.rank();
    Tensor coordinates(DType::kInt64, {std::ssize(found), rank});
    for (int64_t i = 0; i < std::ssize(found) && rank > 0; ++i) {
      int64_t* row = coordinates.data<int64_t>() + i * rank;
      row[0] = found[i];
      for (int axis = rank - 1; axis > 0; --axis) {
        row[axis] = row[0] % sizes[axis];
        row[0] /= sizes[axis];
      }
    }
    k.SetOutput(0, std::move(coordinates));
  };
}

// Puts the columns of the k largest keys first, in order. Among equals the lower column wins.
void RankColumns(std::span<const Key> keys, std::span<int32_t> columns, int64_t k) {
  std::iota(columns.begin(), columns.end(), 0);
  const auto comes_first = [&](int32_t a, int32_t b) {
    return keys[a] != keys[b] ? keys[a] > keys[b] : a < b;
  };
  std::partial_sort(columns.begin(), columns.begin() + k, columns.end(), comes_first);
}

// The results are always sorted, which `sorted = false` allows.
Kernel BindTopK(BindContext& b) {
  const int64_t width = b.input_shape(0).dim(-1);
  if (width > INT32_MAX)
    throw InvalidArgument("Rows of ", width, " are too long for int32 indices");
  return [width, top = b.output_shape(0).dim(-1), elements = Rows(b.input(0).dtype, 1),
          rows = b.input_shape(0).Slice(0, -1).num_elements()](KernelContext& k) {
    k.pool().ParallelRanges(rows, 3.0 * static_cast<double>(width),
                            [&](int64_t begin, int64_t end) {
                              std::vector<Key> keys(width);
                              std::vector<int32_t> columns(width);
                              for (int64_t row = begin; row < end; ++row) {
                                const void* values = elements.At(k.input(0), row * width);
                                WriteKeys(elements.dtype(), values, keys);
                                if (elements.dtype() == DType::kUInt64) {
                                  for (Key& key : keys) key ^= INT64_MIN;
                                }
                                RankColumns(keys, columns, top);
                                std::copy_n(columns.begin(), top, k.output<int32_t>(1) + row * top);
                                for (int64_t i = 0; i < top; ++i)
                                  elements.Copy(values, columns[i], k.output(0), row * top + i);
                              }
                            });
  };
}

void AddKernels(KernelRegistry& kernels) {
  constexpr DTypeSet kComparable =
      kRealTypes | kQuantizedTypes | DTypeSet{DType::kBool, DType::kString};
  kernels.Add("Unique", kComparable, BindUnique);
  kernels.Add("UniqueWithCounts", kComparable, BindUnique);
  kernels.Add("ListDiff", kComparable, BindListDiff);
  kernels.Add("Where", kPlainTypes, BindWhere);
  kernels.Add("TopKV2", kRealTypes, BindTopK);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
