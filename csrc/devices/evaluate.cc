// Runs one kernel outside any plan, for shape inference and constant folding.
#include <numeric>

#include "base/denormals.h"
#include "devices/binding.h"
#include "graph/graph.h"

namespace headrace {
namespace {

class Evaluation final : public KernelContext {
 public:
  Evaluation(std::span<const Tensor> inputs, const std::vector<TensorType>& types,
             size_t scratch_bytes, ThreadPool& pool)
      : results_(types.size()),
        scratch_memory_(AllocateBytes(scratch_bytes)),
        indices_(inputs.size() + types.size()) {
    for (const Tensor& input : inputs) pointers_.push_back(input.data());
    for (size_t i = 0; i < types.size(); ++i) {
      if (types[i].shape.is_known()) results_[i] = Tensor(types[i]);
      pointers_.push_back(results_[i].data());
    }
    pointers_.push_back(scratch_memory_.get());
    std::iota(indices_.begin(), indices_.end(), 0);
    slots_ = pointers_.data();
    inputs_ = indices_.data();
    outputs_ = indices_.data() + inputs.size();
    scratch_ = static_cast<int32_t>(indices_.size());
    pool_ = &pool;
  }

  std::vector<Tensor> TakeResults() { return std::move(results_); }

  void SetOutput(int i, Tensor value) override { results_.at(i) = std::move(value); }
  void Await(Poll /*poll*/) override { throw NoRun(); }
  Waker waker() override { throw NoRun(); }
  Rendezvous& rendezvous() override { throw NoRun(); }

 private:
  static Error NoRun() { return Internal("A stateless kernel asked for the state of a run"); }

  std::vector<Tensor> results_;
  std::shared_ptr<void> scratch_memory_;
  std::vector<void*> pointers_;
  std::vector<int32_t> indices_;
};

// A CPU with no threads but the caller's. Never destroyed, like the registries.
const Device& HostDevice() {
  struct Host {
    ThreadPool pool{1, 1};
    ResourceStore resources;
    Device device{DeviceName::Parse("/device:CPU:0"), pool, resources};
  };
  static const Host* const kHost = new Host;
  return kHost->device;
}

}  // namespace

std::vector<Tensor> EvaluateNode(const std::shared_ptr<const NodeInfo>& node,
                                 std::span<const Tensor> inputs) {
  if (node->is(Trait::kConstant)) return {node->attr("value").AsTensor()};
  std::vector<BindContext::Input> described;
  for (const Tensor& input : inputs) {
    described.push_back({input.present() ? input.type() : TensorType{{}, Shape::Unknown()}, input});
  }
  const std::vector<TensorType> types = InferOutputTypes(*node, described);
  if (!inputs.empty() && types.size() == 1 && IsView(*node, inputs[0].shape(), types[0].shape)) {
    return {inputs[0].Reshaped(types[0].shape)};
  }
  const FlushDenormals flush;
  const Device& host = HostDevice();
  const BoundKernel kernel = Bind({node, host, std::move(described), types});
  Evaluation evaluation(inputs, types, kernel.scratch_bytes, host.pool());
  if (kernel.run) kernel.run(evaluation);
  return evaluation.TakeResults();
}

}  // namespace headrace
