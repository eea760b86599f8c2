// The Apply ops, on ref and resource variables alike. Their rules are in simd/optimizer_kernels.h.

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "devices/cpu/short_floats.h"
#include "devices/cpu/simd/dense.h"
#include "devices/cpu/simd/module.h"
#include "devices/kernel_registry.h"
#include "devices/variable.h"

namespace headrace {
namespace {

using simd::Optimizer;
using simd::OptimizerStep;

constexpr int kMaxVariables = OptimizerStep<float>::kMaxVariables;

// A node's inputs, sorted by their roles.
class ApplyInputs {
 public:
  ApplyInputs(const BindContext& b, Optimizer optimizer)
      : optimizer_(optimizer), use_locking_(b.attr("use_locking").AsBool()) {
    for (const char* name : {"use_nesterov", "update_slots"}) {
      if (const AttrValue* option = b.node().attrs.Find(name)) option_ = option->AsBool();
    }
    for (int i = 0; i < b.num_inputs(); ++i) {
      const ArgDef& arg = b.node().op->inputs()[i];
      if (arg.use == InputUse::kUpdateVariable) {
        variables_.push_back(b.variable(i));
      } else if (arg.name == "grad" || arg.name == "delta") {
        gradient_ = i;
      } else {
        scalars_.push_back(i);
      }
    }
    type_ = b.input(gradient_);
  }

  DType dtype() const { return type_.dtype; }
  int num_variables() const { return static_cast<int>(variables_.size()); }

  // Opens the variables, and calls apply(step, begin, end) on ranges that cover their elements.
  template <typename T, typename Apply>
  void Run(KernelContext& k, const Apply& apply) const {
    OptimizerStep<T> step = {optimizer_, option_, {}, {}, k.input<T>(gradient_)};
    for (size_t i = 0; i < scalars_.size(); ++i) step.scalars[i] = *k.input<T>(scalars_[i]);
    std::array<std::optional<Variable::Update>, kMaxVariables> updates;
    for (int i = 0; i < num_variables(); ++i) {
      const Variable::Update& update =
          updates[i].emplace(*variables_[i], dtype(), use_locking_ && i == 0);
      update.ExpectShape(type_.shape, "its gradient");
      step.variables[i] = update.data<T>();
    }
    k.pool().ParallelRanges(type_.shape.num_elements(), 0.04 * sizeof(T) * num_variables(),
                            [&](int64_t begin, int64_t end) { apply(step, begin, end); });
  }

 private:
  Optimizer optimizer_;
  bool use_locking_;
  bool option_ = false;
  std::vector<std::shared_ptr<Variable>> variables_;
  std::vector<int> scalars_;
  int gradient_ = 0;
  TensorType type_;
};

template <typename T>
Kernel BindWide(const ApplyInputs& inputs) {
  return [inputs, optimize = simd::ActiveModule().dense->of<T>().optimize](KernelContext& k) {
    inputs.Run<T>(k, optimize);
  };
}

// Widens a tile of every operand, updates it in float32, and rounds the variables back.
Kernel BindShort(const ApplyInputs& inputs) {
  const auto optimize = simd::ActiveModule().dense->float32.optimize;
  const ShortFloatCasts casts(inputs.dtype());
  return [=](KernelContext& k) {
    inputs.Run<uint16_t>(k, [&](const OptimizerStep<uint16_t>& step, int64_t begin, int64_t end) {
      constexpr int64_t kTile = 256;
      float gradient[kTile];
      float variables[kMaxVariables][kTile];
      OptimizerStep<float> wide = {step.optimizer, step.option, {}, {}, gradient};
      casts.Widen(step.scalars.data(), step.scalars.size(), wide.scalars.data());
      for (int64_t at = begin; at < end; at += kTile) {
        const int64_t count = std::min(kTile, end - at);
        casts.Widen(step.gradient + at, count, gradient);
        for (int i = 0; i < inputs.num_variables(); ++i) {
          wide.variables[i] = variables[i];
          casts.Widen(step.variables[i] + at, count, variables[i]);
        }
        optimize(wide, 0, count);
        for (int i = 0; i < inputs.num_variables(); ++i) {
          casts.Narrow(variables[i], count, step.variables[i] + at);
        }
      }
    });
  };
}

template <Optimizer kOptimizer>
Kernel BindApply(BindContext& b) {
  const ApplyInputs inputs(b, kOptimizer);
  if (inputs.dtype() == DType::kFloat32) return BindWide<float>(inputs);
  if (inputs.dtype() == DType::kFloat64) return BindWide<double>(inputs);
  return BindShort(inputs);
}

void AddKernels(KernelRegistry& kernels) {
  const auto add = [&](const char* rule, Binder bind) {
    kernels.Add(StrCat("Apply", rule), kFloatTypes, bind);
    kernels.Add(StrCat("ResourceApply", rule), kFloatTypes, bind);
  };
  add("GradientDescent", BindApply<Optimizer::kGradientDescent>);
  add("Momentum", BindApply<Optimizer::kMomentum>);
  add("Adagrad", BindApply<Optimizer::kAdagrad>);
  add("RMSProp", BindApply<Optimizer::kRmsProp>);
  add("CenteredRMSProp", BindApply<Optimizer::kCenteredRmsProp>);
  add("Adam", BindApply<Optimizer::kAdam>);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
