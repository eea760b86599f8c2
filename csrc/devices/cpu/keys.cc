#include "devices/cpu/keys.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <string>

namespace headrace {
namespace {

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

void StringKeys(const std::string* strings, std::span<Key> keys) {
  std::vector<std::string_view> sorted(strings, strings + keys.size());
  std::sort(sorted.begin(), sorted.end());
  for (size_t i = 0; i < keys.size(); ++i) {
    keys[i] = std::lower_bound(sorted.begin(), sorted.end(), strings[i]) - sorted.begin();
  }
}

}  // namespace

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

void WriteOrderedKeys(DType dtype, const void* data, std::span<Key> keys) {
  if (dtype == DType::kString) return StringKeys(static_cast<const std::string*>(data), keys);
  WriteKeys(dtype, data, keys);
  if (dtype == DType::kUInt64) {
    for (Key& key : keys) key ^= INT64_MIN;
  }
}

std::vector<int64_t> Numbering::Number(const void* data, int64_t count) {
  const auto find = [&](auto& map, auto value) {
    const auto [entry, is_new] = map.try_emplace(value, size_);
    if (is_new) ++size_;
    return entry->second;
  };
  std::vector<int64_t> numbers(count);
  if (dtype_ == DType::kString) {
    const auto* strings = static_cast<const std::string*>(data);
    for (int64_t i = 0; i < count; ++i) numbers[i] = find(by_string_, std::string_view(strings[i]));
    return numbers;
  }
  WriteKeys(dtype_, data, numbers);
  const bool has_nan = kFloatTypes.contains(dtype_);
  for (int64_t& key : numbers) key = has_nan && key == kNanKey ? size_++ : find(by_key_, key);
  return numbers;
}

}  // namespace headrace
