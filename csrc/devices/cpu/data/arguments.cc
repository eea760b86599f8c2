#include "devices/cpu/data/arguments.h"

#include <algorithm>
#include <utility>

#include "graph/op_registry.h"

namespace headrace::data {

bool Arguments::Has(std::string_view name) const {
  return std::ranges::count(node_.op->inputs(), name, &ArgDef::name) > 0;
}

Element Arguments::List(std::string_view name) const {
  auto first = inputs_.begin();
  for (const ArgDef& arg : node_.op->inputs()) {
    const int count = arg.Count(node_.attrs);
    if (arg.name == name) return {first, first + count};
    first += count;
  }
  throw Internal("The op has no input named ", name);
}

int64_t Arguments::Positive(std::string_view name) const {
  const int64_t value = Int(name);
  if (value <= 0) throw InvalidArgument(name, " must be greater than zero, but is ", value);
  return value;
}

int64_t Arguments::NotNegative(std::string_view name) const {
  const int64_t value = Int(name);
  if (value < 0) throw InvalidArgument(name, " must be >= 0, but is ", value);
  return value;
}

int64_t Arguments::Tunable(std::string_view name, int64_t automatic) const {
  constexpr int64_t kAutotune = -1;
  return Int(name) == kAutotune ? automatic : Positive(name);
}

int64_t Arguments::Threads() const {
  constexpr int64_t kMostThreads = 64;
  if (!Has("num_parallel_calls")) return 1;
  return std::min(Tunable("num_parallel_calls", ThreadPool::AvailableCores()), kMostThreads);
}

std::vector<DatasetPtr> Arguments::Inputs(std::string_view name) const {
  std::vector<DatasetPtr> datasets;
  for (const Tensor& variant : List(name)) datasets.push_back(AsDataset({variant}));
  return datasets;
}

Function::Spec Arguments::Func(std::string_view attr, std::string_view captured) const {
  return {node_.attr(attr).AsFunction(), List(captured)};
}

Kernel BindAction(const BindContext& b, Action action) {
  std::vector<TensorType> types;
  Element constants;  // shared and not copied, since one may be all of the training data
  for (int i = 0; i < b.num_inputs(); ++i) {
    types.push_back(b.input(i));
    constants.push_back(b.input_value(i));
  }
  return
      [node = b.shared_node(), device = &b.device(), types, constants, action](KernelContext& k) {
        Element inputs = constants;
        for (int i = 0; i < std::ssize(inputs); ++i) {
          if (!inputs[i].present()) inputs[i] = Tensor::CopyOf(types[i], k.input(i));
        }
        action({*node, std::move(inputs), *device}, k);
      };
}

void OutputDataset(const Arguments& a, KernelContext& k, DatasetPtr dataset) {
  constexpr int kDeepest = 4096;  // since each step takes some of the stack
  int depth = 1;
  for (const Tensor& input : a.inputs()) {
    if (input.type() != TensorType{DType::kVariant, {}}) continue;
    if (const auto* from = dynamic_cast<const Dataset*>(input.data<Handle>()->get()))
      depth = std::max(depth, from->depth + 1);
  }
  if (depth > kDeepest) {
    throw ResourceExhausted("A pipeline may be at most ", kDeepest, " datasets deep. ",
                            "flat_map joins any number of them");
  }
  if (dataset->depth == 0) dataset->depth = depth;  // or else the op has passed its input on
  *k.output<Handle>(0) = std::move(dataset);
}

void AddKernel(KernelRegistry& kernels, const std::string& op, Binder bind) {
  kernels.Add(op, kAllTypes, bind);
  if (OpRegistry::Global().Find("Experimental" + op) != nullptr)
    kernels.Add("Experimental" + op, kAllTypes, bind);
}

}  // namespace headrace::data
