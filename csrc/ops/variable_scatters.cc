// Ops that change some rows or slices of a variable, of either kind. Their kernels check the shapes
// again, against that which the variable has by then.
#include "graph/op_registry.h"
#include "graph/shape_context.h"

namespace headrace {
namespace {

void RowsShape(ShapeContext& c) {
  const Shape variable = c.variable_shape(0).WithRankAtLeast(1);
  if (!c.input(2).is_scalar()) c.input(2).Merge(c.input(1).Concat(variable.Slice(1)));
  if (c.num_outputs() == 1) c.set_output(0, variable);
}

void SlicesShape(ShapeContext& c) {
  const Shape variable = c.variable_shape(0).WithRankAtLeast(1);
  const Shape indices = c.input(1).WithRankAtLeast(1);
  if (const int64_t depth = indices.dim(-1); depth != kUnknownDim) {
    c.input(2).Merge(indices.Slice(0, -1).Concat(variable.WithRankAtLeast(depth).Slice(depth)));
  }
  if (c.num_outputs() == 1) c.set_output(0, variable);
}

OpDef& AddScatter(OpRegistry& ops, std::string_view name, std::string_view target,
                  std::string_view type_attr, DTypeSet dtypes) {
  return ops.Add(name)
      .Input(target, InputUse::kUpdateVariable)
      .Input("indices: Tindices")
      .Input(StrCat("updates: ", type_attr))
      .TypeAttr(type_attr, dtypes)
      .TypeAttr("Tindices", kIndexTypes)
      .NotDifferentiable();
}

OpDef& AddRefScatter(OpRegistry& ops, std::string_view name, DTypeSet dtypes) {
  return AddScatter(ops, name, "ref: Ref(T)", "T", dtypes)
      .Output("output_ref: Ref(T)")
      .Attr(name.ends_with("Update") ? "use_locking: bool = true" : "use_locking: bool = false");
}

void AddRowOps(OpRegistry& ops, std::string_view name, DTypeSet dtypes) {
  AddRefScatter(ops, name, dtypes).Infer(RowsShape);
  AddScatter(ops, StrCat("Resource", name), "resource: resource", "dtype", dtypes).Infer(RowsShape);
}

void AddSliceOps(OpRegistry& ops, std::string_view name, DTypeSet dtypes) {
  AddRefScatter(ops, name, dtypes).Infer(SlicesShape);
  AddScatter(ops, StrCat("Resource", name), "ref: resource", "T", dtypes)
      .Attr("use_locking: bool = true")
      .Infer(SlicesShape);
}

void DefineOps(OpRegistry& ops) {
  AddRowOps(ops, "ScatterUpdate", kAllTypes);
  for (const char* name : {"ScatterAdd", "ScatterSub", "ScatterMul", "ScatterDiv"}) {
    AddRowOps(ops, name, kNumberTypes);
  }
  for (const char* name : {"ScatterMin", "ScatterMax"}) AddRowOps(ops, name, kRealTypes);
  AddSliceOps(ops, "ScatterNdUpdate", kAllTypes);
  for (const char* name : {"ScatterNdAdd", "ScatterNdSub"}) AddSliceOps(ops, name, kNumberTypes);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
