#include <Eigen/Core>
#include <algorithm>
#include <complex>
#include <string>
#include <vector>

#include "devices/kernel_registry.h"

namespace headrace {
namespace {

template <typename T>
T At(const void* data, int64_t i) {
  return static_cast<const T*>(data)[i];
}

template <typename T>
std::string ComplexText(std::complex<T> value) {
  return StrCat('(', value.real(), ',', value.imag(), ')');
}

std::string ElementText(DType dtype, const void* data, int64_t i) {
  // clang-format off
  switch (dtype) {
    case DType::kFloat16: return StrCat(static_cast<double>(At<Eigen::half>(data, i)));
    case DType::kBFloat16: return StrCat(static_cast<double>(At<Eigen::bfloat16>(data, i)));
    case DType::kFloat32: return StrCat(At<float>(data, i));
    case DType::kFloat64: return StrCat(At<double>(data, i));
    case DType::kComplex64: return ComplexText(At<std::complex<float>>(data, i));
    case DType::kComplex128: return ComplexText(At<std::complex<double>>(data, i));
    case DType::kInt8: case DType::kQInt8: return StrCat(At<int8_t>(data, i));
    case DType::kInt16: case DType::kQInt16: return StrCat(At<int16_t>(data, i));
    case DType::kInt32: case DType::kQInt32: return StrCat(At<int32_t>(data, i));
    case DType::kInt64: return StrCat(At<int64_t>(data, i));
    case DType::kUInt8: case DType::kQUInt8: case DType::kBool: return StrCat(At<uint8_t>(data, i));
    case DType::kUInt16: case DType::kQUInt16: return StrCat(At<uint16_t>(data, i));
    case DType::kUInt32: return StrCat(At<uint32_t>(data, i));
    case DType::kUInt64: return StrCat(At<uint64_t>(data, i));
    case DType::kString: return At<std::string>(data, i);
    default: return "?";
  }
  // clang-format on
}

// "[1 2 3...]": the first `limit` elements or, if that is negative, all.
std::string Summary(const TensorType& type, const void* data, int64_t limit) {
  const int64_t count = type.shape.num_elements();
  const int64_t shown = limit < 0 ? count : std::min(count, limit);
  std::vector<std::string> elements(shown);
  for (int64_t i = 0; i < shown; ++i) elements[i] = ElementText(type.dtype, data, i);
  return StrCat('[', StrJoin(elements, " "), shown < count ? "...]" : "]");
}

Kernel BindAssert(BindContext& b) {
  std::vector<TensorType> data;
  for (int i = 1; i < b.num_inputs(); ++i) data.push_back(b.input(i));
  return [data, limit = b.attr("summarize").AsInt()](KernelContext& k) {
    if (*k.input<bool>(0)) return;
    std::string message = "assertion failed:";
    int input = 1;
    for (const TensorType& type : data) message += ' ' + Summary(type, k.input(input++), limit);
    throw InvalidArgument(message);
  };
}

void AddKernels(KernelRegistry& kernels) { kernels.Add("Assert", kAllTypes, BindAssert); }

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
