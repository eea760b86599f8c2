#include "devices/cpu/loop_program.h"

#include <utility>

#include "devices/cpu/loops.h"

namespace headrace {

int LoopProgram::AddValue(Value value) {
  values_.push_back(std::move(value));
  return static_cast<int>(values_.size()) - 1;
}

int LoopProgram::AddInput(DType dtype, Shape shape) {
  ++num_inputs_;
  return AddValue({BaseType(dtype), std::move(shape)});
}

int LoopProgram::AddConstant(DType dtype, double value) {
  return AddValue({dtype, Shape(), Tensor::Filled(dtype, {}, value)});
}

int LoopProgram::AddCall(std::string_view op, std::vector<int> operands, DType result) {
  const simd::LoopDef& def = FindLoop(op, dtype(operands.back()), result);
  for (const int operand : operands) ++values_[operand].uses;
  calls_.push_back({&def, std::move(operands), AddValue({result}), blamed_});
  return calls_.back().result;
}

int LoopProgram::Convert(int value, DType to) {
  return dtype(value) == to ? value : AddCall("Cast", {value}, to);
}

int LoopProgram::Apply(std::string_view op, std::span<const int> operands, DType result) {
  std::vector<int> wide(operands.begin(), operands.end());
  for (int& operand : wide) operand = Convert(operand, WideType(dtype(operand)));
  return Convert(AddCall(op, std::move(wide), WideType(result)), result);
}

int LoopProgram::Cast(int value, DType to) {
  const DType from = dtype(value);
  if (from == to) return Apply("Copy", {&value, 1}, to);
  constexpr DTypeSet kCastable = kRealTypes | kComplexTypes | DTypeSet{DType::kBool};
  if (!kCastable.contains(from) || !kCastable.contains(to)) {
    throw Unimplemented("Cast ", from, " to ", to, " is not supported");
  }
  value = Convert(value, WideType(from));
  if (kComplexTypes.contains(from) != kComplexTypes.contains(to)) {
    value = Convert(value, DType::kFloat64);
  }
  return Convert(Convert(value, WideType(to)), to);
}

void LoopProgram::MarkOutput(int value) {
  ++values_[value].uses;
  outputs_.push_back(value);
}

}  // namespace headrace
