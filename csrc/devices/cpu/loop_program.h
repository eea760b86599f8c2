// Elementwise ops, lowered to a straight line of loops.
#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "base/tensor.h"
#include "devices/cpu/simd/elementwise.h"
#include "graph/node_info.h"

namespace headrace {

// Values are numbered in the order in which they are added, and each is assigned once.
class LoopProgram {
 public:
  struct Value {
    DType dtype;
    Shape shape;      // of an input or a constant
    Tensor constant;  // or absent
    int uses = 0;
  };

  struct Call {
    const simd::LoopDef* def;
    std::vector<int> operands;
    int result;
    std::shared_ptr<const NodeInfo> blamed;  // for its errors, if not the kernel's own node
  };

  // The inputs come before all other values.
  int AddInput(DType dtype, Shape shape);
  int AddConstant(DType dtype, double value);
  // Converts narrow operands to their wide types, and the result back. Throws Unimplemented.
  int Apply(std::string_view op, std::span<const int> operands, DType result);
  int Cast(int value, DType to);
  // `value` is the result of a call, and is marked once.
  void MarkOutput(int value);
  // Applies to the calls added from now on.
  void BlameErrorsOn(std::shared_ptr<const NodeInfo> node) { blamed_ = std::move(node); }

  int num_inputs() const { return num_inputs_; }
  DType dtype(int value) const { return values_[value].dtype; }
  const std::vector<Value>& values() const { return values_; }
  const std::vector<Call>& calls() const { return calls_; }
  const std::vector<int>& outputs() const { return outputs_; }

 private:
  int AddValue(Value value);
  int AddCall(std::string_view op, std::vector<int> operands, DType result);
  int Convert(int value, DType to);

  int num_inputs_ = 0;
  std::vector<Value> values_;
  std::vector<Call> calls_;
  std::vector<int> outputs_;
  std::shared_ptr<const NodeInfo> blamed_;
};

}  // namespace headrace
