#include "devices/cpu/loops.h"

#include <unordered_map>
#include <vector>

#include "base/status.h"
#include "devices/cpu/simd/module.h"

namespace headrace {
namespace {

using LoopIndex = std::unordered_map<std::string_view, std::vector<simd::LoopDef>>;

const LoopIndex& Index() {
  // Never destroyed, as other threads may still bind kernels while the process exits.
  static const LoopIndex* const kIndex = [] {
    const std::span<const simd::LoopDef> vectorized = simd::ActiveModule().elementwise->loops;
    auto* index = new LoopIndex;
    for (const std::span<const simd::LoopDef> list :
         {vectorized, ScalarLoops(), ComplexLoops(), SpecialLoops()}) {
      for (const simd::LoopDef& def : list) (*index)[def.op].push_back(def);
    }
    return index;
  }();
  return *kIndex;
}

}  // namespace

DType WideType(DType dtype) {
  switch (dtype) {
    case DType::kFloat16:
    case DType::kBFloat16: return DType::kFloat32;
    case DType::kInt8:
    case DType::kUInt8:
    case DType::kInt16:
    case DType::kUInt16: return DType::kInt32;
    case DType::kUInt32: return DType::kInt64;
    case DType::kComplex64: return DType::kComplex128;
    default: return dtype;
  }
}

std::span<const simd::LoopDef> LoopsOf(std::string_view op) {
  const auto found = Index().find(op);
  if (found == Index().end()) return {};
  return found->second;
}

const simd::LoopDef& FindLoop(std::string_view op, DType operand, DType result) {
  for (const simd::LoopDef& def : LoopsOf(op)) {
    if (def.operand == operand && def.result == result) return def;
  }
  throw Unimplemented(op, " from ", operand, " to ", result, " is not supported");
}

Tensor Converted(const Tensor& tensor, DType dtype) {
  if (tensor.dtype() == dtype) return tensor;
  Tensor result(dtype, tensor.shape());
  FindLoop("Cast", tensor.dtype(), dtype)
      .loop(result.data(), tensor.data(), nullptr, nullptr, tensor.num_elements());
  return result;
}

}  // namespace headrace
