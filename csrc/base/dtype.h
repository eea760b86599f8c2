// Element types.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace headrace {

// The values of TF_DataType. The output of a ref variable has its dtype plus kRefOffset.
enum class DType : uint8_t {
  kInvalid = 0,
  kFloat32 = 1,
  kFloat64 = 2,
  kInt32 = 3,
  kUInt8 = 4,
  kInt16 = 5,
  kInt8 = 6,
  kString = 7,
  kComplex64 = 8,
  kInt64 = 9,
  kBool = 10,
  kQInt8 = 11,
  kQUInt8 = 12,
  kQInt32 = 13,
  kBFloat16 = 14,
  kQInt16 = 15,
  kQUInt16 = 16,
  kUInt16 = 17,
  kComplex128 = 18,
  kFloat16 = 19,
  kResource = 20,
  kVariant = 21,
  kUInt32 = 22,
  kUInt64 = 23,
};

inline constexpr int kNumDTypes = 24;
inline constexpr int kRefOffset = 100;

constexpr bool IsRef(DType dtype) { return static_cast<int>(dtype) > kRefOffset; }
constexpr DType BaseType(DType dtype) {
  return IsRef(dtype) ? static_cast<DType>(static_cast<int>(dtype) - kRefOffset) : dtype;
}
constexpr DType RefType(DType dtype) {
  return static_cast<DType>(static_cast<int>(BaseType(dtype)) + kRefOffset);
}

class DTypeSet {
 public:
  constexpr DTypeSet() = default;
  constexpr DTypeSet(std::initializer_list<DType> dtypes) {
    for (const DType dtype : dtypes) bits_ |= Bit(dtype);
  }

  constexpr bool contains(DType dtype) const { return (bits_ & Bit(dtype)) != 0; }
  constexpr bool empty() const { return bits_ == 0; }
  constexpr DTypeSet operator|(DTypeSet other) const {
    other.bits_ |= bits_;
    return other;
  }
  std::vector<DType> ToVector() const;

 private:
  static constexpr uint32_t Bit(DType dtype) { return 1U << static_cast<int>(BaseType(dtype)); }

  uint32_t bits_ = 0;
};

inline constexpr DTypeSet kFloatTypes = {DType::kFloat16, DType::kBFloat16, DType::kFloat32,
                                         DType::kFloat64};
inline constexpr DTypeSet kComplexTypes = {DType::kComplex64, DType::kComplex128};
inline constexpr DTypeSet kIndexTypes = {DType::kInt32, DType::kInt64};
inline constexpr DTypeSet kSignedTypes = kIndexTypes | DTypeSet{DType::kInt8, DType::kInt16};
inline constexpr DTypeSet kIntegerTypes =
    kSignedTypes | DTypeSet{DType::kUInt8, DType::kUInt16, DType::kUInt32, DType::kUInt64};
inline constexpr DTypeSet kQuantizedTypes = {DType::kQInt8, DType::kQUInt8, DType::kQInt16,
                                             DType::kQUInt16, DType::kQInt32};
inline constexpr DTypeSet kRealTypes = kFloatTypes | kIntegerTypes;
inline constexpr DTypeSet kNumberTypes = kRealTypes | kComplexTypes | kQuantizedTypes;
// Elements of these are plain bytes. The others are objects, and memcpy must not move them.
inline constexpr DTypeSet kPlainTypes = kNumberTypes | DTypeSet{DType::kBool};
inline constexpr DTypeSet kAllTypes =
    kPlainTypes | DTypeSet{DType::kString, DType::kResource, DType::kVariant};

constexpr bool IsPlain(DType dtype) { return kPlainTypes.contains(dtype); }

// State that outlives a run, such as a queue. A resource or variant element is a Handle.
class Resource {
 public:
  virtual ~Resource() = default;
};
using Handle = std::shared_ptr<Resource>;

// Bytes of one element in memory. A string element is a std::string.
size_t SizeOf(DType dtype);

// "float32", "int64_ref"...
std::string DTypeName(DType dtype);
void AppendTo(std::string& text, DType dtype);
// Takes the names above, and those of op definitions: "float", "double" and "half".
std::optional<DType> ParseDType(std::string_view name);
// Checks a number that came from outside. Ref types pass.
DType DTypeFromEnum(int64_t value);

// clang-format off
template <typename T> inline constexpr DType kDTypeOf = DType::kInvalid;
template <> inline constexpr DType kDTypeOf<float> = DType::kFloat32;
template <> inline constexpr DType kDTypeOf<double> = DType::kFloat64;
template <> inline constexpr DType kDTypeOf<int8_t> = DType::kInt8;
template <> inline constexpr DType kDTypeOf<int16_t> = DType::kInt16;
template <> inline constexpr DType kDTypeOf<int32_t> = DType::kInt32;
template <> inline constexpr DType kDTypeOf<int64_t> = DType::kInt64;
template <> inline constexpr DType kDTypeOf<uint8_t> = DType::kUInt8;
template <> inline constexpr DType kDTypeOf<uint16_t> = DType::kUInt16;
template <> inline constexpr DType kDTypeOf<uint32_t> = DType::kUInt32;
template <> inline constexpr DType kDTypeOf<uint64_t> = DType::kUInt64;
template <> inline constexpr DType kDTypeOf<bool> = DType::kBool;
template <> inline constexpr DType kDTypeOf<std::string> = DType::kString;
template <> inline constexpr DType kDTypeOf<Handle> = DType::kResource;
// clang-format on

}  // namespace headrace
