// Ops that apply one step of an optimizer to a variable and its slots, in place.

#include <initializer_list>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "graph/op_registry.h"
#include "graph/shape_context.h"

namespace headrace {
namespace {

// The variables and the gradient have one shape, and every other input is a scalar.
void ApplyShape(ShapeContext& c) {
  const std::vector<ArgDef>& args = c.node().op->inputs();
  Shape shape = Shape::Unknown();
  for (int i = 0; i < c.num_inputs(); ++i) {
    const ArgDef& arg = args[i];
    const bool is_variable = arg.use == InputUse::kUpdateVariable;
    const Shape input = is_variable ? c.variable_shape(i) : c.input(i);
    if (is_variable || arg.name == "grad" || arg.name == "delta") {
      if (!shape.IsCompatibleWith(input)) {
        throw InvalidArgument("var and ", arg.name, " do not have the same shape: ", shape, " and ",
                              input);
      }
      shape = shape.Merge(input);
    } else if (input.rank() > 0) {
      throw InvalidArgument(arg.name, " must be a scalar, but has shape ", input);
    }
  }
  if (c.num_outputs() > 0) c.set_output(0, shape);
}

// Defines Apply<rule> on ref variables and ResourceApply<rule> on handles.
void DefineApply(OpRegistry& ops, std::string_view rule,
                 std::initializer_list<std::string_view> variables,
                 std::initializer_list<std::string_view> operands, std::string_view option = {}) {
  for (const bool on_refs : {true, false}) {
    OpDef& op = ops.Add(StrCat(on_refs ? "Apply" : "ResourceApply", rule));
    for (const std::string_view name : variables) {
      op.Input(StrCat(name, on_refs ? ": Ref(T)" : ": resource"), InputUse::kUpdateVariable);
    }
    for (const std::string_view name : operands) op.Input(StrCat(name, ": T"));
    if (on_refs) op.Output("out: Ref(T)");
    op.TypeAttr("T", kNumberTypes).Attr("use_locking: bool = false");
    if (!option.empty()) op.Attr(option);
    op.Is(Trait::kStateful).Infer(ApplyShape);
  }
}

void DefineOps(OpRegistry& ops) {
  DefineApply(ops, "GradientDescent", {"var"}, {"alpha", "delta"});
  DefineApply(ops, "Momentum", {"var", "accum"}, {"lr", "grad", "momentum"},
              "use_nesterov: bool = false");
  DefineApply(ops, "Adagrad", {"var", "accum"}, {"lr", "grad"}, "update_slots: bool = true");
  DefineApply(ops, "RMSProp", {"var", "ms", "mom"}, {"lr", "rho", "momentum", "epsilon", "grad"});
  DefineApply(ops, "CenteredRMSProp", {"var", "mg", "ms", "mom"},
              {"lr", "rho", "momentum", "epsilon", "grad"});
  DefineApply(ops, "Adam", {"var", "m", "v"},
              {"beta1_power", "beta2_power", "lr", "beta1", "beta2", "epsilon", "grad"},
              "use_nesterov: bool = false");
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
