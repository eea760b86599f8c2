#include "runtime/numerics.h"

#include <algorithm>
#include <cmath>

#include "devices/cpu/doubles.h"

namespace headrace {
namespace {

void Survey(Range& range, int64_t count, const auto& number_at) {
  for (int64_t i = 0; i < count; ++i) {
    const double number = number_at(i);
    if (std::isfinite(number)) {
      range.lowest = std::min(range.lowest, number);
      range.highest = std::max(range.highest, number);
    } else {
      ++(std::isnan(number) ? range.nans : range.infinities);
    }
  }
}

// In the words of the op CheckNumerics.
std::string Complaint(bool has_nan) {
  return StrCat("Tensor had ", has_nan ? "NaN" : "Inf", " values");
}

}  // namespace

Range::Range(const Tensor& tensor) : type(tensor.type()) {
  if (!tensor.present()) return;
  const DType dtype = tensor.dtype();
  const int64_t count = tensor.num_elements() * (kComplexTypes.contains(dtype) ? 2 : 1);
  if (dtype == DType::kFloat32 || dtype == DType::kComplex64) {
    Survey(*this, count, [&](int64_t i) { return tensor.data<float>()[i]; });
  } else if (dtype == DType::kFloat64 || dtype == DType::kComplex128) {
    Survey(*this, count, [&](int64_t i) { return tensor.data<double>()[i]; });
  } else if (kRealTypes.contains(dtype)) {
    const Doubles doubles(dtype);
    Survey(*this, count, [&](int64_t i) { return doubles.Load(tensor.data(), i); });
  }
}

void AppendTo(std::string& text, const Range& range) {
  text += StrCat(range.type);
  if (range.lowest == range.highest) text += StrCat(" at ", range.lowest);
  if (range.lowest < range.highest) text += StrCat(" from ", range.lowest, " to ", range.highest);
  if (range.nans > 0) text += StrCat(", with ", range.nans, " NaN");
  if (range.infinities > 0) text += StrCat(", with ", range.infinities, " Inf");
}

void CheckNumerics(const NodeInfo& node, std::span<const Range> inputs,
                   std::span<const Tensor> results) {
  constexpr size_t kInputsShown = 12;
  if (std::ranges::any_of(inputs, &Range::nans)) return;
  // What comes out of a stack, a queue or a file may be an infinity that was put there on purpose.
  const bool may_pass_infinity = std::ranges::any_of(inputs, [](const Range& input) {
    return input.infinities > 0 || !IsPlain(input.type.dtype);
  });
  for (size_t i = 0; i < results.size(); ++i) {
    if (!(kFloatTypes | kComplexTypes).contains(results[i].dtype())) continue;
    const Range result(results[i]);
    if (result.nans == 0 && (result.infinities == 0 || may_pass_infinity)) continue;
    std::string message = Complaint(result.nans > 0);
    message += i < node.output_types.size() ? StrCat(": output ", i) : ": the updated variable";
    message += StrCat(" is ", result);
    for (size_t j = 0; j < std::min(inputs.size(), kInputsShown); ++j) {
      const bool is_named = inputs.size() == node.op->inputs().size();
      message +=
          StrCat("\n  input ", is_named ? node.op->inputs()[j].name : StrCat(j), " is ", inputs[j]);
    }
    throw InvalidArgument(message);
  }
}

void CheckFedNumerics(const NodeInfo& node, const Tensor& feed) {
  if (const Range range(feed); range.nans > 0)
    throw Blame(InvalidArgument(Complaint(true), ": the value that is fed is ", range), node);
}

}  // namespace headrace
