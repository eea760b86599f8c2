// Ops that apply one step of an optimizer to a variable and its slots, in place.

#include <initializer_list>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "graph/op_registry.h"
#include "graph/shape_context.h"

namespace headrace {
namespace {

using Names = std::initializer_list<std::string_view>;

// The variables have one shape, and so has the gradient or, if it is sparse, each of its rows.
// Every other input is a scalar.
void ApplyShape(ShapeContext& c) {
  const std::vector<ArgDef>& args = c.node().op->inputs();
  const bool is_sparse = c.node().op->FindAttr("Tindices") != nullptr;
  Shape shape = Shape::Unknown();
  for (int i = 0; i < c.num_inputs(); ++i) {
    const ArgDef& arg = args[i];
    const bool is_variable = arg.use == InputUse::kUpdateVariable;
    Shape input = is_variable ? c.variable_shape(i) : c.input(i);
    if (is_variable || arg.name == "grad" || arg.name == "delta") {
      if (is_sparse && !is_variable) {
        input = Shape{kUnknownDim}.Concat(input.WithRankAtLeast(1).Slice(1));
      }
      if (!shape.IsCompatibleWith(input)) {
        throw InvalidArgument("var and ", arg.name, " do not have the same shape: ", shape, " and ",
                              input);
      }
      shape = shape.Merge(input);
    } else if (arg.name == "indices") {
      MergeDims(input.WithRank(1).dim(0), c.input(i - 1).dim(0));
    } else if (input.rank() > 0) {
      throw InvalidArgument(arg.name, " must be a scalar, but has shape ", input);
    }
  }
  if (c.num_outputs() > 0) c.set_output(0, shape);
}

// Defines the op for ref variables, and the one for handles.
void Define(OpRegistry& ops, bool is_sparse, std::string_view rule, Names variables, Names operands,
            std::string_view option) {
  for (const bool on_refs : {true, false}) {
    OpDef& op =
        ops.Add(StrCat(on_refs ? "" : "Resource", is_sparse ? "SparseApply" : "Apply", rule));
    for (const std::string_view name : variables) {
      op.Input(StrCat(name, on_refs ? ": Ref(T)" : ": resource"), InputUse::kUpdateVariable);
    }
    for (const std::string_view name : operands) {
      if (is_sparse && (name == "grad" || name == "delta")) {
        op.Input("grad: T").Input("indices: Tindices");
      } else {
        op.Input(StrCat(name, name == "global_step" ? ": int64" : ": T"));
      }
    }
    if (on_refs) op.Output("out: Ref(T)");
    op.TypeAttr("T", kNumberTypes);
    if (is_sparse) op.TypeAttr("Tindices", kIndexTypes);
    op.Attr("use_locking: bool = false").Infer(ApplyShape);
    if (!option.empty()) op.Attr(option);
  }
}

void DefineOps(OpRegistry& ops) {
  constexpr std::string_view kNesterov = "use_nesterov: bool = false";
  constexpr std::string_view kUpdateSlots = "update_slots: bool = true";
  Define(ops, false, "GradientDescent", {"var"}, {"alpha", "delta"}, {});
  Define(ops, false, "Adam", {"var", "m", "v"},
         {"beta1_power", "beta2_power", "lr", "beta1", "beta2", "epsilon", "grad"}, kNesterov);

  const auto both = [&](std::string_view rule, Names variables, Names operands,
                        std::string_view option = {}) {
    for (const bool is_sparse : {false, true}) {
      Define(ops, is_sparse, rule, variables, operands, option);
    }
  };
  both("Momentum", {"var", "accum"}, {"lr", "grad", "momentum"}, kNesterov);
  both("Adagrad", {"var", "accum"}, {"lr", "grad"}, kUpdateSlots);
  both("AdagradV2", {"var", "accum"}, {"lr", "epsilon", "grad"}, kUpdateSlots);
  both("RMSProp", {"var", "ms", "mom"}, {"lr", "rho", "momentum", "epsilon", "grad"});
  both("CenteredRMSProp", {"var", "mg", "ms", "mom"}, {"lr", "rho", "momentum", "epsilon", "grad"});
  both("Adadelta", {"var", "accum", "accum_update"}, {"lr", "rho", "epsilon", "grad"});
  both("ProximalGradientDescent", {"var"}, {"alpha", "l1", "l2", "delta"});
  both("ProximalAdagrad", {"var", "accum"}, {"lr", "l1", "l2", "grad"});
  both("AdagradDA", {"var", "gradient_accumulator", "gradient_squared_accumulator"},
       {"grad", "lr", "l1", "l2", "global_step"});
  both("Ftrl", {"var", "accum", "linear"}, {"grad", "lr", "l1", "l2", "lr_power"});
  both("FtrlV2", {"var", "accum", "linear"},
       {"grad", "lr", "l1", "l2", "l2_shrinkage", "lr_power"});
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
