// The Apply and SparseApply ops, on ref and resource variables alike. Each is one pass. The stream
// runs one kernel at a time, so none needs a lock. As in TensorFlow, the rules with L1 penalties
// are for the CPU alone.
#include <algorithm>
#include <optional>

#include "devices/gpu/kernels/row_updates.h"
#include "devices/kernel_registry.h"
#include "devices/variable.h"

namespace headrace::gpu {
namespace {

constexpr size_t kMostVariables = 4;

// Statements on the gradient `g`, and on the op's other inputs and its option by their own names.
struct Rule {
  std::string_view name;
  std::string_view step;
  bool has_sparse_form = true;
};

constexpr Rule kRules[] = {
    {"GradientDescent", "var -= g * alpha;", false},
    {"Adam", R"(
m += (g - m) * (1 - beta1);
v += (g * g - v) * (1 - beta2);
const T rate = lr * sqrt(1 - beta2_power) / (1 - beta1_power);
var -= (use_nesterov ? g * (1 - beta1) + m * beta1 : m) * rate / (sqrt(v) + epsilon);)",
     false},
    {"Momentum", R"(
accum = accum * momentum + g;
var -= use_nesterov ? g * lr + accum * momentum * lr : accum * lr;)"},
    {"Adagrad", "if (update_slots) accum += g * g;\nvar -= g * lr / sqrt(accum);"},
    {"AdagradV2", "if (update_slots) accum += g * g;\nvar -= g * lr / (sqrt(accum) + epsilon);"},
    {"RMSProp", R"(
ms += (g * g - ms) * (1 - rho);
mom = mom * momentum + g * lr / sqrt(ms + epsilon);
var -= mom;)"},
    {"CenteredRMSProp", R"(
mg += (g - mg) * (1 - rho);
ms += (g * g - ms) * (1 - rho);
mom = mom * momentum + g * lr / sqrt(ms - mg * mg + epsilon);
var -= mom;)"},
    {"Adadelta", R"(
accum += (g * g - accum) * (1 - rho);
const T change = sqrt(accum_update + epsilon) / sqrt(accum + epsilon) * g;
accum_update += (change * change - accum_update) * (1 - rho);
var -= change * lr;)"},
};

class ApplyKernel {
 public:
  explicit ApplyKernel(BindContext& b) : memory_(b.memory()) {
    const std::string& op = b.node().op->name();
    const bool is_sparse = b.node().attrs.Find("Tindices") != nullptr;
    const DType dtype = b.attr("T").AsType();
    KernelText text(b, dtype);
    std::string loads;
    std::string stores;
    int gradient = 0;
    for (int i = 0; i < b.num_inputs(); ++i) {
      const ArgDef& arg = b.node().op->inputs()[i];
      const std::string array = "all_" + arg.name;
      if (arg.use == InputUse::kUpdateVariable) {
        variables_.push_back(b.variable(i));
        text.Writes(array, Place::Passed(dtype));
        loads += StrCat("T ", arg.name, " = ", array, "[at];\n");
        stores += StrCat('\n', array, "[at] = ", arg.name, ';');
      } else if (arg.name == "grad" || arg.name == "delta") {
        text.Input("gradient", gradient = i);
        loads += is_sparse ? "const T g = gradient[pick * width + column];\n"
                           : "const T g = gradient[at];\n";
      } else if (arg.name != "indices") {
        text.Input(array, i);
        loads += StrCat("const T ", arg.name, " = ", array, "[0];\n");
      }
    }
    for (const char* name : {"use_nesterov", "update_slots"}) {
      if (const AttrValue* option = b.node().attrs.Find(name)) text.Size(name, option->AsBool());
    }
    const Rule* rule = std::ranges::find(kRules, op.substr(op.find("Apply") + 5), &Rule::name);
    const std::string update = StrCat(loads, rule->step, stores);
    type_ = b.input(gradient);
    if (is_sparse) {
      rows_.emplace(b, RowUpdates::Indices{gradient + 1, type_.shape.dim(0)}, text, update);
    } else {
      dense_ = text.SkipAfterFault().ForEach(type_.shape.num_elements(),
                                             "const Index at = i;\n" + update);
    }
  }

  void operator()(KernelContext& k) const {
    std::array<std::optional<Variable::Update>, kMostVariables> updates;
    std::array<const void*, kMostVariables> addresses{};
    const Shape* shape = rows_ ? nullptr : &type_.shape;
    for (size_t i = 0; i < variables_.size(); ++i) {
      const Variable::Update& update =
          updates[i].emplace(*variables_[i], type_.dtype, /*exclusive=*/false, memory_);
      if (shape == nullptr) shape = &update.shape();
      update.ExpectShape(*shape, rows_ ? "var" : "its gradient");
      addresses[i] = update.data();
    }
    if (!rows_) return dense_.Run(&k, {addresses});
    const Shape row_shape = type_.shape.Slice(1);
    if (shape->WithRankAtLeast(1).Slice(1) != row_shape)
      throw InvalidArgument("Rows of shape ", row_shape, " do not fit a variable of shape ",
                            *shape);
    rows_->Run(k, *shape, addresses);
  }

 private:
  Accelerator* memory_;
  std::vector<std::shared_ptr<Variable>> variables_;
  TensorType type_;  // of the gradient
  Launch dense_;
  std::optional<RowUpdates> rows_;
};

Kernel BindApply(BindContext& b) { return ApplyKernel(b); }

void AddKernels(KernelRegistry& kernels) {
  for (const Rule& rule : kRules) {
    for (const char* prefix : {"", "Resource"}) {
      kernels.Add(StrCat(prefix, "Apply", rule.name), kGpuFloatTypes, BindApply);
      if (rule.has_sparse_form)
        kernels.Add(StrCat(prefix, "SparseApply", rule.name), kGpuFloatTypes, BindApply);
    }
  }
}

const KernelFamily kFamily(kGpu, AddKernels);

}  // namespace
}  // namespace headrace::gpu
