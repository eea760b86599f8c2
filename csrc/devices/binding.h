// From a node and its exact inputs to a kernel. Plans bind through here, ahead of a run or during
// one, and so does constant evaluation.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "devices/device.h"
#include "devices/kernel_registry.h"
#include "graph/shape_context.h"

namespace headrace {

// Runs the node's shape function. `values` has null, or an absent tensor, where none is known.
std::vector<ValueFacts> InferOutputs(const NodeInfo& node,
                                     std::span<const ValueFacts* const> inputs,
                                     std::span<const Tensor* const> values);
std::vector<TensorType> InferOutputTypes(const NodeInfo& node,
                                         std::span<const BindContext::Input> inputs);

// Whether an op with these types gives the elements of its first input unchanged.
bool IsView(const NodeInfo& node, const Shape& input, const Shape& output);

struct BoundKernel {
  Kernel run;  // empty if there is nothing to compute
  size_t scratch_bytes = 0;
};

// Throws if the device has no kernel for the node, or the kernel refuses the inputs.
BoundKernel Bind(BindContext context);

// The error for a node that no kernel on the device takes.
Error NoKernelError(const NodeInfo& node, std::string_view device_type);

}  // namespace headrace
