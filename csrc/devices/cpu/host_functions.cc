#include <vector>

#include "devices/host_function.h"
#include "devices/kernel_registry.h"

namespace headrace {
namespace {

Kernel BindPyFunc(BindContext& b) {
  std::vector<TensorType> input_types;
  input_types.reserve(b.num_inputs());
  for (int i = 0; i < b.num_inputs(); ++i) input_types.push_back(b.input(i));

  return [input_types, token = b.attr("token").AsString(),
          output_types = b.node().output_types](KernelContext& k) {
    std::vector<Tensor> inputs;
    inputs.reserve(input_types.size());
    for (int i = 0; i < std::ssize(input_types); ++i) {
      inputs.push_back(Tensor::Borrow(input_types[i], k.input(i)));
    }
    std::vector<Tensor> outputs(output_types.size());
    (*FindHostFunction(token))(inputs, outputs);
    for (int i = 0; i < std::ssize(outputs); ++i) {
      if (outputs[i].dtype() != output_types[i]) {
        throw InvalidArgument("Result ", i, " of the function is ", outputs[i].dtype(),
                              ", but was declared as ", output_types[i]);
      }
      k.SetOutput(i, std::move(outputs[i]));
    }
  };
}

void AddKernels(KernelRegistry& kernels) {
  kernels.Add("PyFunc", kAllTypes, BindPyFunc);
  kernels.Add("PyFuncStateless", kAllTypes, BindPyFunc);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
