#include "devices/binding.h"

#include <algorithm>

namespace headrace {
namespace {

class KnownValuesContext final : public ShapeContext {
 public:
  KnownValuesContext(const NodeInfo& node, std::span<const ValueFacts* const> inputs,
                     std::span<const Tensor* const> values)
      : ShapeContext(node, inputs), values_(values) {}

  const Tensor* input_value(int i) override {
    return values_[i] != nullptr && values_[i]->present() ? values_[i] : nullptr;
  }

 private:
  std::span<const Tensor* const> values_;
};

bool HasOnlyEmptyOutputs(const BindContext& context) {
  for (int i = 0; i < context.num_outputs(); ++i) {
    if (context.output_shape(i).num_elements() != 0) return false;
  }
  return true;
}

// A view that cannot share its input's memory.
Kernel BindCopy(const BindContext& context) {
  return [dtype = context.input(0).dtype, count = context.input_shape(0).num_elements(),
          memory = context.memory()](KernelContext& k) {
    Transfer(dtype, memory, k.input(0), memory, k.output(0), count);
  };
}

}  // namespace

std::vector<ValueFacts> InferOutputs(const NodeInfo& node,
                                     std::span<const ValueFacts* const> inputs,
                                     std::span<const Tensor* const> values) {
  std::vector<ValueFacts> outputs = KnownValuesContext(node, inputs, values).Infer();
  if (node.is(Trait::kView) && inputs[0]->shape.is_known()) {
    // A view that declares its shape, as PlaceholderWithDefault does, leaves the rest to its input.
    const Shape& input = inputs[0]->shape;
    Shape& output = outputs[0].shape;
    const bool all_known = std::ranges::all_of(values.subspan(1), [](const Tensor* value) {
      return value != nullptr && value->present();
    });
    if (!output.is_known() && all_known) output = output.Merge(input);
  }
  return outputs;
}

std::vector<TensorType> InferOutputTypes(const NodeInfo& node,
                                         std::span<const BindContext::Input> inputs) {
  std::vector<ValueFacts> facts(inputs.size());
  std::vector<const ValueFacts*> fact_pointers(inputs.size());
  std::vector<const Tensor*> values(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    facts[i] = {inputs[i].type.dtype, inputs[i].type.shape};
    fact_pointers[i] = &facts[i];
    values[i] = &inputs[i].value;
  }
  std::vector<TensorType> types;
  for (ValueFacts& output : InferOutputs(node, fact_pointers, values)) {
    types.push_back({output.dtype, std::move(output.shape)});
  }
  return types;
}

bool IsView(const NodeInfo& node, const Shape& input, const Shape& output) {
  return (node.is(Trait::kView) || node.is(Trait::kViewWhenSameSize)) && output.is_known() &&
         input.num_elements() == output.num_elements();
}

BoundKernel Bind(BindContext context) {
  const NodeInfo& node = context.node();
  if (!node.is(Trait::kStateful) && HasOnlyEmptyOutputs(context)) return {};
  if (context.num_inputs() > 0 && context.num_outputs() == 1 &&
      IsView(node, context.input_shape(0), context.output_shape(0))) {
    return {BindCopy(context)};
  }
  const std::string& device_type = context.device().type();
  const KernelDef* kernel = KernelRegistry::For(device_type).Find(node);
  if (kernel == nullptr) throw NoKernelError(node, device_type);
  // This throws for a tensor that could never be allocated, so no binder's offsets overflow.
  for (int i = 0; i < context.num_inputs(); ++i) {
    if (context.input_shape(i).num_elements() == 0) context.input(i).bytes();
  }
  for (int i = 0; i < context.num_outputs(); ++i) {
    if (context.output_shape(i).is_known()) context.output(i).bytes();
  }
  Kernel run = kernel->bind(context);
  return {std::move(run), context.scratch_bytes()};
}

Error NoKernelError(const NodeInfo& node, std::string_view device_type) {
  std::string message =
      StrCat("No OpKernel was registered to support Op '", node.op->name(), "' on ", device_type);
  const DTypeSet supported = KernelRegistry::For(device_type).SupportedTypes(node.op->name());
  if (!supported.empty()) {
    message +=
        StrCat(" for ", KernelDType(node), ". It takes ", StrJoin(supported.ToVector(), ", "));
  }
  return Blame(InvalidArgument(message), node);
}

}  // namespace headrace
