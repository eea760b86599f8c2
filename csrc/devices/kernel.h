// Kernels. A kernel is bound once, to exact shapes, and then called on every run with nothing but
// pointers. Whatever can be worked out from shapes and attributes belongs in the binder:
//
//   Kernel BindL2Loss(BindContext& b) {
//     return [count = b.input_shape(0).num_elements()](KernelContext& k) {
//       *k.output<float>(0) = SumOfSquares(k.input<float>(0), count) / 2;
//     };
//   }
//
// The op's shape function has accepted the inputs by then. A stateless op whose outputs are all
// empty is neither bound nor called. Several runs may call one kernel at once, so it keeps no
// mutable state. Binders and kernels throw Error, and the executor adds the node to the message.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "base/thread_pool.h"
#include "graph/node_info.h"

namespace headrace {

class Accelerator;
class DerivedCache;
class Device;
class FaultLog;
class KernelContext;
class Rendezvous;
class Variable;
struct FusedGroup;

using Kernel = std::function<void(KernelContext&)>;

class BindContext {
 public:
  struct Input {
    TensorType type;
    Tensor value;
    std::shared_ptr<Variable> variable;
    std::shared_ptr<DerivedCache> derived;
  };

  BindContext(std::shared_ptr<const NodeInfo> node, const Device& device, std::vector<Input> inputs,
              std::vector<TensorType> outputs, const FusedGroup* group = nullptr)
      : node_(std::move(node)),
        device_(device),
        inputs_(std::move(inputs)),
        outputs_(std::move(outputs)),
        group_(group) {}

  const NodeInfo& node() const { return *node_; }
  const std::shared_ptr<const NodeInfo>& shared_node() const { return node_; }
  const AttrValue& attr(std::string_view name) const { return node_->attr(name); }
  // It outlives the kernel, as do its pool and its resources.
  const Device& device() const { return device_; }
  ThreadPool& pool() const;
  // Where the kernel's operands and scratch lie, but for those that its KernelDef sets apart.
  Accelerator* memory() const;
  int num_inputs() const { return static_cast<int>(inputs_.size()); }
  int num_outputs() const { return static_cast<int>(outputs_.size()); }

  // Exact, but for an input that is absent or is a variable to write.
  const TensorType& input(int i) const { return inputs_.at(i).type; }
  const Shape& input_shape(int i) const { return input(i).shape; }
  // Present for an InputUse::kHost input, and for any constant. It does not outlive the binder.
  const Tensor& input_value(int i) const { return inputs_.at(i).value; }
  // For an InputUse::kUpdateVariable or kAssignVariable input. Its shape is the kernel's to check.
  const std::shared_ptr<Variable>& variable(int i) const { return inputs_.at(i).variable; }
  // Not null if the input is a constant, or a variable that this run does not write.
  const std::shared_ptr<DerivedCache>& derived(int i) const { return inputs_.at(i).derived; }

  // What the shape function found. An output whose shape is known is allocated for the kernel, and
  // it gives any other with KernelContext::SetOutput. It leaves a ref output alone.
  const TensorType& output(int i) const { return outputs_.at(i); }
  const Shape& output_shape(int i) const { return output(i).shape; }

  // For the op `_Fused`.
  const FusedGroup* fused_group() const { return group_; }

  // Asks for KernelContext::scratch() to have that many aligned, uninitialized bytes.
  void ReserveScratch(size_t bytes) { scratch_bytes_ = bytes; }
  size_t scratch_bytes() const { return scratch_bytes_; }

 private:
  std::shared_ptr<const NodeInfo> node_;
  const Device& device_;
  std::vector<Input> inputs_;
  std::vector<TensorType> outputs_;
  const FusedGroup* group_;
  size_t scratch_bytes_ = 0;
};

// Tells the executor that a waiting kernel should be polled again. It is safe to call from any
// thread, under any lock, and after the run has ended.
using Waker = std::function<void()>;
// Tries to finish a waiting kernel, and says whether it did.
using Poll = std::function<bool(KernelContext&)>;

// No output overlaps an input, with two exceptions. The only output of an elementwise op or fused
// group may be the very memory of an input that has as many elements, of the same size. That of an
// op with Trait::kAccumulates may be the memory of its last input.
class KernelContext {
 public:
  template <typename T = void>
  const T* input(int i) const {
    return static_cast<const T*>(slots_[inputs_[i]]);
  }
  template <typename T = void>
  T* output(int i) const {
    return static_cast<T*>(slots_[outputs_[i]]);
  }
  template <typename T = void>
  T* scratch() const {
    return static_cast<T*>(slots_[scratch_]);
  }
  ThreadPool& pool() const { return *pool_; }

  // Gives an output that nothing will write again. If its shape was known, it is checked and
  // copied.
  virtual void SetOutput(int i, Tensor value) = 0;

  // For Trait::kBlocking. Once the kernel returns, `poll` is called, and again after each call of
  // waker(), until it returns true or throws. No thread is held meanwhile, and the inputs stay
  // valid. If the run is cancelled `poll` is destroyed, so what it captures can undo its claims.
  virtual void Await(Poll poll) = 0;
  virtual Waker waker() = 0;
  virtual Rendezvous& rendezvous() = 0;
  // For a kernel on a GPU.
  virtual FaultLog& faults(Accelerator& memory);

 protected:
  KernelContext() = default;
  ~KernelContext() = default;

  // Pointers by slot, and the slots of the current step.
  void* const* slots_ = nullptr;
  const int32_t* inputs_ = nullptr;
  const int32_t* outputs_ = nullptr;
  int32_t scratch_ = 0;
  ThreadPool* pool_ = nullptr;
};

}  // namespace headrace
