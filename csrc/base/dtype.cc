#include "base/dtype.h"

#include <array>

#include "base/status.h"

namespace headrace {
namespace {

struct Description {
  std::string_view name;
  size_t size;
};

constexpr std::array<Description, kNumDTypes> kDescriptions = {{
    {"invalid", 0},
    {"float32", 4},
    {"float64", 8},
    {"int32", 4},
    {"uint8", 1},
    {"int16", 2},
    {"int8", 1},
    {"string", sizeof(std::string)},
    {"complex64", 8},
    {"int64", 8},
    {"bool", 1},
    {"qint8", 1},
    {"quint8", 1},
    {"qint32", 4},
    {"bfloat16", 2},
    {"qint16", 2},
    {"quint16", 2},
    {"uint16", 2},
    {"complex128", 16},
    {"float16", 2},
    {"resource", sizeof(Handle)},
    {"variant", sizeof(Handle)},
    {"uint32", 4},
    {"uint64", 8},
}};

const Description& Describe(DType dtype) {
  return kDescriptions.at(static_cast<size_t>(BaseType(dtype)));
}

}  // namespace

std::vector<DType> DTypeSet::ToVector() const {
  std::vector<DType> dtypes;
  for (int i = 1; i < kNumDTypes; ++i) {
    if (contains(static_cast<DType>(i))) dtypes.push_back(static_cast<DType>(i));
  }
  return dtypes;
}

size_t SizeOf(DType dtype) { return Describe(dtype).size; }

std::string DTypeName(DType dtype) {
  return StrCat(Describe(dtype).name, IsRef(dtype) ? "_ref" : "");
}

void AppendTo(std::string& text, DType dtype) { text += DTypeName(dtype); }

std::optional<DType> ParseDType(std::string_view name) {
  if (name == "float") return DType::kFloat32;
  if (name == "double") return DType::kFloat64;
  if (name == "half") return DType::kFloat16;
  for (size_t i = 1; i < kDescriptions.size(); ++i) {
    if (kDescriptions[i].name == name) return static_cast<DType>(i);
  }
  return std::nullopt;
}

DType DTypeFromEnum(int64_t value) {
  const int64_t base = value > kRefOffset ? value - kRefOffset : value;
  if (base < 1 || base >= kNumDTypes) throw InvalidArgument(value, " is not a data type");
  return static_cast<DType>(value);
}

}  // namespace headrace
