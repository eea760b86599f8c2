#include "io/features.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <string>

#include "base/status.h"
#include "base/wire.h"

namespace headrace {
namespace {

// By the number of the field in Feature, from 1.
constexpr std::array kListTypes = {DType::kString, DType::kFloat32, DType::kInt64};
constexpr int kValueField = 1;

// Each of these decodes one field of a list at `values[count]`, and returns the new count.

int64_t DecodeField(const WireReader& field, std::string* values, int64_t room, int64_t count) {
  const std::string_view value = field.Bytes();
  if (count < room) values[count] = value;
  return count + 1;
}

int64_t DecodeField(const WireReader& field, float* values, int64_t room, int64_t count) {
  if (!field.is_delimited()) {
    const float value = field.Float();
    if (count < room) values[count] = value;
    return count + 1;
  }
  const std::string_view packed = field.Bytes();
  if (packed.size() % sizeof(float) != 0) throw InvalidArgument("A list ends inside a float");
  const auto added = static_cast<int64_t>(packed.size() / sizeof(float));
  if (count < room) {
    std::memcpy(values + count, packed.data(), std::min(added, room - count) * sizeof(float));
  }
  return count + added;
}

int64_t DecodeField(const WireReader& field, int64_t* values, int64_t room, int64_t count) {
  if (!field.is_delimited()) {
    const int64_t value = field.Int();
    if (count < room) values[count] = value;
    return count + 1;
  }
  const auto is_last_byte = [](char byte) { return static_cast<uint8_t>(byte) < 0x80; };
  std::string_view packed = field.Bytes();
  if (!packed.empty() && !is_last_byte(packed.back())) {
    throw InvalidArgument("A list ends inside an integer");
  }
  // The check above keeps this inside the list. Bits beyond the 64th are dropped.
  const char* next = packed.data();
  const char* const end = next + packed.size();
  for (; next != end && count < room; ++count) {
    uint64_t value = 0;
    unsigned shift = 0;
    do {
      if (shift < 64) value |= static_cast<uint64_t>(*next & 0x7f) << shift;
      shift += 7;
    } while (!is_last_byte(*next++));
    values[count] = static_cast<int64_t>(value);
  }
  return count + std::count_if(next, end, is_last_byte);
}

template <typename T>
int64_t DecodeList(std::string_view list, void* values, int64_t room) {
  int64_t count = 0;
  for (WireReader field(list); field.Next();) {
    if (field.field() == kValueField)
      count = DecodeField(field, static_cast<T*>(values), room, count);
  }
  return count;
}

}  // namespace

Feature::Feature(std::string_view message) {
  for (WireReader reader(message); reader.Next();) {
    if (reader.field() > std::ssize(kListTypes)) continue;
    dtype_ = kListTypes[reader.field() - 1];
    list_ = reader.Bytes();
  }
}

int64_t Feature::Decode(void* values, int64_t room) const {
  switch (dtype_) {
    case DType::kString: return DecodeList<std::string>(list_, values, room);
    case DType::kFloat32: return DecodeList<float>(list_, values, room);
    case DType::kInt64: return DecodeList<int64_t>(list_, values, room);
    default: return 0;
  }
}

}  // namespace headrace
