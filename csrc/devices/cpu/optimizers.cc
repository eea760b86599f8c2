// The Apply and SparseApply ops, on ref and resource variables alike. Their rules are in
// simd/optimizer_kernels.h.

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "devices/cpu/doubles.h"
#include "devices/cpu/rows.h"
#include "devices/cpu/simd/dense.h"
#include "devices/cpu/simd/module.h"
#include "devices/kernel_registry.h"
#include "devices/variable.h"

namespace headrace {
namespace {

using simd::Optimizer;
using simd::OptimizerStep;

constexpr int kMaxVariables = OptimizerStep<float>::kMaxVariables;

// A scalar input.
struct Setting {
  int input;
  std::string_view name;
  Doubles type;
};

// The rules that divide by the rate, or shrink towards zero, make no sense with other signs.
void CheckSign(std::string_view name, double value) {
  const bool is_valid = name == "lr" ? value > 0 : name == "lr_power" ? value <= 0 : value >= 0;
  if (!is_valid) throw InvalidArgument(name, " has the wrong sign: ", value);
}

// Where the elements of the variables and of the gradient begin.
struct Operands {
  std::array<void*, kMaxVariables> variables;
  const void* gradient;
};

// Computes in T, which for short floats is float.
template <typename T>
class ApplyKernel {
 public:
  ApplyKernel(const BindContext& b, Optimizer optimizer)
      : optimizer_(optimizer),
        optimize_(simd::ActiveModule().dense->of<T>().optimize),
        use_locking_(b.attr("use_locking").AsBool()),
        checks_signs_(optimizer == Optimizer::kFtrl || optimizer == Optimizer::kShrinkingFtrl ||
                      optimizer == Optimizer::kProximalAdagrad) {
    for (const char* name : {"use_nesterov", "update_slots"}) {
      if (const AttrValue* option = b.node().attrs.Find(name)) option_ = option->AsBool();
    }
    for (int i = 0; i < b.num_inputs(); ++i) {
      const ArgDef& arg = b.node().op->inputs()[i];
      if (arg.use == InputUse::kUpdateVariable) {
        variables_.push_back(b.variable(i));
      } else if (arg.name == "grad" || arg.name == "delta") {
        gradient_ = i;
      } else if (arg.name == "indices") {
        index_type_ = b.input(i).dtype;
      } else {
        settings_.push_back({i, arg.name, Doubles(b.input(i).dtype)});
      }
    }
    type_ = b.input(gradient_);
    if (kShortFloatTypes.contains(type_.dtype)) casts_.emplace(type_.dtype);
  }

  void operator()(KernelContext& k) const {
    const OptimizerStep<T> step = StepOf(k);
    Operands operands = {{}, k.input(gradient_)};
    std::array<std::optional<Variable::Update>, kMaxVariables> updates;
    const Shape* shape = index_type_ ? nullptr : &type_.shape;
    for (size_t i = 0; i < variables_.size(); ++i) {
      const Variable::Update& update =
          updates[i].emplace(*variables_[i], type_.dtype, use_locking_ && i == 0);
      if (shape == nullptr) shape = &update.shape();
      update.ExpectShape(*shape, index_type_ ? "var" : "its gradient");
      operands.variables[i] = update.data();
    }
    if (index_type_) {
      return UpdateRows(step, operands, *shape, Indices(*index_type_, k.input(gradient_ + 1)));
    }
    k.pool().ParallelRanges(
        type_.shape.num_elements(), 0.04 * static_cast<double>(sizeof(T) * variables_.size()),
        [&](int64_t begin, int64_t end) { Update(step, operands, begin, begin, end - begin); });
  }

 private:
  OptimizerStep<T> StepOf(const KernelContext& k) const {
    OptimizerStep<T> step = {optimizer_, option_, {}, {}, nullptr};
    for (size_t i = 0; i < settings_.size(); ++i) {
      const double value = settings_[i].type.Load(k.input(settings_[i].input));
      if (checks_signs_) CheckSign(settings_[i].name, value);
      step.scalars[i] = static_cast<T>(value);
    }
    return step;
  }

  // Takes the rows in their order, since one may repeat. A bad index changes nothing.
  void UpdateRows(const OptimizerStep<T>& step, const Operands& operands, const Shape& shape,
                  const Indices& indices) const {
    const Shape row_shape = type_.shape.Slice(1);
    if (shape.WithRankAtLeast(1).Slice(1) != row_shape) {
      throw InvalidArgument("Rows of shape ", row_shape, " do not fit a variable of shape ", shape);
    }
    std::vector<int64_t> rows(type_.shape.dim(0));
    for (int64_t i = 0; i < std::ssize(rows); ++i) rows[i] = indices.Checked(i, shape.dim(0));
    const int64_t width = row_shape.num_elements();
    for (int64_t i = 0; i < std::ssize(rows); ++i) {
      Update(step, operands, rows[i] * width, i * width, width);
    }
  }

  // Updates `count` elements of the variables from `at` on, by the gradient from `from` on.
  void Update(OptimizerStep<T> step, const Operands& operands, int64_t at, int64_t from,
              int64_t count) const {
    if constexpr (std::is_same_v<T, float>) {
      if (casts_) return UpdateShort(*casts_, step, operands, at, from, count);
    }
    step.gradient = static_cast<const T*>(operands.gradient) + from;
    for (size_t i = 0; i < variables_.size(); ++i) {
      step.variables[i] = static_cast<T*>(operands.variables[i]) + at;
    }
    optimize_(step, 0, count);
  }

  // Widens a tile of every operand, updates it, and rounds the variables back.
  void UpdateShort(const ShortFloatCasts& casts, OptimizerStep<T> step, const Operands& operands,
                   int64_t at, int64_t from, int64_t count) const {
    constexpr int64_t kTile = 256;
    float gradient[kTile];
    float variables[kMaxVariables][kTile];
    step.gradient = gradient;
    for (int64_t done = 0; done < count; done += kTile) {
      const int64_t size = std::min(kTile, count - done);
      const auto stored = [&](size_t i) {
        return static_cast<uint16_t*>(operands.variables[i]) + at + done;
      };
      casts.Widen(static_cast<const uint16_t*>(operands.gradient) + from + done, size, gradient);
      for (size_t i = 0; i < variables_.size(); ++i) {
        step.variables[i] = variables[i];
        casts.Widen(stored(i), size, variables[i]);
      }
      optimize_(step, 0, size);
      for (size_t i = 0; i < variables_.size(); ++i) casts.Narrow(variables[i], size, stored(i));
    }
  }

  Optimizer optimizer_;
  void (*optimize_)(const OptimizerStep<T>&, int64_t, int64_t);
  bool use_locking_;
  bool checks_signs_;
  bool option_ = false;
  std::vector<std::shared_ptr<Variable>> variables_;
  std::vector<Setting> settings_;
  int gradient_ = 0;
  TensorType type_;
  std::optional<DType> index_type_;  // of a sparse op, whose indices follow the gradient
  std::optional<ShortFloatCasts> casts_;
};

Kernel BindRule(const BindContext& b, Optimizer optimizer) {
  if (b.attr("T").AsType() == DType::kFloat64) return ApplyKernel<double>(b, optimizer);
  return ApplyKernel<float>(b, optimizer);
}

template <Optimizer kOptimizer>
Kernel BindApply(BindContext& b) {
  return BindRule(b, kOptimizer);
}

void AddKernels(KernelRegistry& kernels) {
  const auto add = [&](std::string_view prefix, std::string_view rule, Binder bind) {
    kernels.Add(StrCat(prefix, rule), kFloatTypes, bind);
    kernels.Add(StrCat("Resource", prefix, rule), kFloatTypes, bind);
  };
  add("Apply", "GradientDescent", BindApply<Optimizer::kGradientDescent>);
  add("Apply", "Adam", BindApply<Optimizer::kAdam>);
  for (const char* prefix : {"Apply", "SparseApply"}) {
    add(prefix, "Momentum", BindApply<Optimizer::kMomentum>);
    add(prefix, "Adagrad", BindApply<Optimizer::kAdagrad>);
    add(prefix, "AdagradV2", BindApply<Optimizer::kAdagrad>);
    add(prefix, "RMSProp", BindApply<Optimizer::kRmsProp>);
    add(prefix, "CenteredRMSProp", BindApply<Optimizer::kCenteredRmsProp>);
    add(prefix, "Adadelta", BindApply<Optimizer::kAdadelta>);
    add(prefix, "ProximalGradientDescent", BindApply<Optimizer::kProximalGradientDescent>);
    add(prefix, "ProximalAdagrad", BindApply<Optimizer::kProximalAdagrad>);
    add(prefix, "AdagradDA", BindApply<Optimizer::kDualAveraging>);
    add(prefix, "Ftrl", BindApply<Optimizer::kFtrl>);
    add(prefix, "FtrlV2", BindApply<Optimizer::kShrinkingFtrl>);
  }
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
