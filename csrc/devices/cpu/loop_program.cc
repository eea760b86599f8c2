#include "devices/cpu/loop_program.h"

#include <algorithm>
#include <utility>

#include "devices/cpu/loops.h"

namespace headrace {
namespace {

const simd::LoopDef* FindCompound(const simd::LoopDef& outer, const simd::LoopDef& inner,
                                  int position) {
  if (inner.inner_op != nullptr || inner.operand != outer.operand) return nullptr;
  for (const simd::LoopDef& def : LoopsOf(outer.op)) {
    if (def.inner_op != nullptr && std::string_view(def.inner_op) == inner.op &&
        def.inner_position == position && def.operand == outer.operand) {
      return &def;
    }
  }
  return nullptr;
}

}  // namespace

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

void LoopProgram::FormCompounds() {
  std::vector<Call*> producers(values_.size());
  for (Call& call : calls_) {
    producers[call.result] = &call;
    for (int position = 0; std::cmp_less(position, call.operands.size()); ++position) {
      Call* inner = producers[call.operands[position]];
      if (inner == nullptr || values_[inner->result].uses != 1) continue;
      const simd::LoopDef* compound = FindCompound(*call.def, *inner->def, position);
      if (compound == nullptr) continue;
      call.def = compound;
      call.operands.erase(call.operands.begin() + position);
      call.operands.insert(call.operands.begin(), inner->operands.begin(), inner->operands.end());
      inner->def = nullptr;
      break;
    }
  }
  std::erase_if(calls_, [](const Call& call) { return call.def == nullptr; });
}

}  // namespace headrace
