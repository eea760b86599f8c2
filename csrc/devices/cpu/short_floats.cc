#include "devices/cpu/short_floats.h"

#include <utility>
#include <vector>

#include "devices/cpu/loops.h"
#include "devices/cpu/substitute_context.h"

namespace headrace {
namespace {

// An input or output. If it has short floats, its float32 copy lies at `offset` in the scratch.
struct Operand {
  bool is_short;
  int64_t count;
  size_t offset;
};

}  // namespace

ShortFloatCasts::ShortFloatCasts(DType dtype)
    : widen_(FindLoop("Cast", dtype, DType::kFloat32).loop),
      narrow_(FindLoop("Cast", DType::kFloat32, dtype).loop) {}

Kernel BindInFloat32(BindContext& b, Binder bind_float32) {
  const DType dtype = KernelDType(b.node());
  const ShortFloatCasts casts(dtype);
  std::vector<Operand> operands;
  size_t copy_bytes = 0;
  const auto widened = [&](TensorType type) {
    operands.push_back({type.dtype == dtype, type.shape.num_elements(), copy_bytes});
    if (!operands.back().is_short) return type;
    type.dtype = DType::kFloat32;
    copy_bytes += (type.bytes() + kAlignment - 1) / kAlignment * kAlignment;
    return type;
  };
  const int num_inputs = b.num_inputs();
  std::vector<BindContext::Input> inputs(num_inputs);
  std::vector<TensorType> outputs(b.num_outputs());
  for (int i = 0; i < num_inputs; ++i) {
    inputs[i].type = widened(b.input(i));
    if (!operands.back().is_short) inputs[i].value = b.input_value(i);
  }
  for (int i = 0; i < b.num_outputs(); ++i) outputs[i] = widened(b.output(i));

  BindContext wide(b.shared_node(), b.device(), std::move(inputs), std::move(outputs));
  Kernel kernel = bind_float32(wide);
  b.ReserveScratch(copy_bytes + wide.scratch_bytes());

  return [=, kernel = std::move(kernel)](KernelContext& k) {
    const auto copy = [&](int i) {
      return reinterpret_cast<float*>(k.scratch<char>() + operands[i].offset);
    };
    const auto count = static_cast<int>(operands.size());
    std::vector<void*> slots(count + 1, k.scratch<char>() + copy_bytes);
    for (int i = 0; i < count; ++i) {
      const Operand& operand = operands[i];
      void* own = i < num_inputs ? const_cast<void*>(k.input(i)) : k.output(i - num_inputs);
      slots[i] = operand.is_short ? copy(i) : own;
      if (i < num_inputs && operand.is_short) {
        casts.Widen(k.input<uint16_t>(i), operand.count, copy(i));
      }
    }
    SubstituteContext context(k, slots, num_inputs);
    kernel(context);
    for (int i = num_inputs; i < count; ++i) {
      const Operand& operand = operands[i];
      if (!operand.is_short) continue;
      casts.Narrow(copy(i), operand.count, k.output<uint16_t>(i - num_inputs));
    }
  };
}

}  // namespace headrace
