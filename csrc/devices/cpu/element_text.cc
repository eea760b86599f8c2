#include "devices/cpu/element_text.h"

#include <array>
#include <charconv>
#include <limits>

#include "base/strings.h"

namespace headrace {
namespace {

// With the digits that the type always keeps or, if those do not identify the number, with all.
template <typename T>
std::string FloatText(T number) {
  std::array<char, 32> text{};
  const auto print = [&](int digits) {
    return std::to_chars(text.begin(), text.end(), number, std::chars_format::general, digits).ptr;
  };
  char* end = print(std::numeric_limits<T>::digits10);
  T read = 0;
  std::from_chars(text.data(), end, read);
  if (read != number) end = print(std::numeric_limits<T>::max_digits10);
  return {text.data(), end};
}

}  // namespace

std::string ElementText(const Tensor& tensor, int64_t i) {
  switch (tensor.dtype()) {
    case DType::kFloat32: return FloatText(tensor.data<float>()[i]);
    case DType::kFloat64: return FloatText(tensor.data<double>()[i]);
    case DType::kInt32: return StrCat(tensor.data<int32_t>()[i]);
    case DType::kInt64: return StrCat(tensor.data<int64_t>()[i]);
    case DType::kUInt64: return StrCat(tensor.data<uint64_t>()[i]);
    case DType::kBool: return tensor.data<bool>()[i] ? "1" : "0";
    case DType::kString: return tensor.data<std::string>()[i];
    default: return "?";
  }
}

}  // namespace headrace
