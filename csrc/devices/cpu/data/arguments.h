// From a dataset op's kernel to the function that makes its dataset.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "devices/cpu/data/dataset.h"
#include "devices/kernel_registry.h"

namespace headrace::data {

// A node's inputs, by their names in its signature. The tensors may be kept.
class Arguments {
 public:
  Arguments(const NodeInfo& node, Element inputs, const Device& device)
      : node_(node), inputs_(std::move(inputs)), device_(device) {}

  const NodeInfo& node() const { return node_; }
  const Element& inputs() const { return inputs_; }
  const Device& device() const { return device_; }
  // The versions of an op differ in their last inputs.
  bool Has(std::string_view name) const;
  Element List(std::string_view name) const;

  // The shape function has checked that these are scalars.
  template <typename T>
  T Scalar(std::string_view name) const {
    return *List(name)[0].data<T>();
  }
  int64_t Int(std::string_view name) const { return List(name)[0].ToInts()[0]; }
  int64_t Positive(std::string_view name) const;
  int64_t NotNegative(std::string_view name) const;
  // A number of threads or elements, for which AUTOTUNE gives `automatic`.
  int64_t Tunable(std::string_view name, int64_t automatic) const;
  // What `num_parallel_calls` asks for, if the op has that.
  int64_t Threads() const;
  bool Flag(std::string_view name) const { return Has(name) && Scalar<bool>(name); }
  DatasetPtr Input(std::string_view name = "input_dataset") const { return AsDataset(List(name)); }
  std::vector<DatasetPtr> Inputs(std::string_view name) const;
  Function::Spec Func(std::string_view attr, std::string_view captured = "other_arguments") const;

 private:
  const NodeInfo& node_;
  Element inputs_;
  const Device& device_;
};

using Action = void (*)(const Arguments&, KernelContext&);

Kernel BindAction(const BindContext& b, Action action);

// Registers a kernel, also under the name that the op had while it was experimental.
void AddKernel(KernelRegistry& kernels, const std::string& op, Binder bind);

template <Action kAction>
void AddAction(KernelRegistry& kernels, const std::string& op) {
  AddKernel(kernels, op, [](BindContext& b) { return BindAction(b, kAction); });
}

void OutputDataset(const Arguments& a, KernelContext& k, DatasetPtr dataset);

template <DatasetPtr (*kMake)(const Arguments&)>
void AddDataset(KernelRegistry& kernels, const std::string& op) {
  AddKernel(kernels, op, [](BindContext& b) {
    return BindAction(b,
                      [](const Arguments& a, KernelContext& k) { OutputDataset(a, k, kMake(a)); });
  });
}

}  // namespace headrace::data
