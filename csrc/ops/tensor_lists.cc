// Lists of tensors, which TensorFlow 2's loops keep where ours keep a tensor array. A list is a
// value: an op that changes one gives another. They are here so that its frozen graphs run.
#include "ops/tensor_lists.h"

#include "graph/op_registry.h"
#include "graph/shape_context.h"

namespace headrace {
namespace {

Shape GivenShape(ShapeContext& c, int i) {
  const Tensor* value = c.input_value(i);
  return value != nullptr ? ElementShape(*value) : Shape::Unknown();
}

// What is known of the elements of the list at input 0.
Shape KnownShape(ShapeContext& c) {
  c.input(0).WithRank(0);
  const std::vector<TensorType>& contents = c.input_facts(0).contents;
  return contents.empty() ? Shape::Unknown() : contents[0].shape;
}

void SetList(ShapeContext& c, Shape element_shape) {
  c.set_output(0, {});
  c.set_output_contents(0, {{c.attr("element_dtype").AsType(), std::move(element_shape)}});
}

void NewListShape(ShapeContext& c) {
  c.input(1).WithRank(0);
  SetList(c, GivenShape(c, 0));
}

void FromTensorShape(ShapeContext& c) {
  SetList(c, c.input(0).WithRankAtLeast(1).Slice(1).Merge(GivenShape(c, 1)));
}

void GetItemShape(ShapeContext& c) {
  c.input(1).WithRank(0);
  c.set_output(0, KnownShape(c).Merge(GivenShape(c, 2)));
}

void SetItemShape(ShapeContext& c) {
  c.input(1).WithRank(0);
  SetList(c, KnownShape(c));
}

void PushBackShape(ShapeContext& c) { SetList(c, KnownShape(c)); }

void StackShape(ShapeContext& c) {
  const Shape length = {std::max(c.attr("num_elements").AsInt(), kUnknownDim)};
  c.set_output(0, length.Concat(KnownShape(c).Merge(GivenShape(c, 1))));
}

void GatherShape(ShapeContext& c) {
  c.set_output(0, c.input(1).WithRank(1).Concat(KnownShape(c).Merge(GivenShape(c, 2))));
}

void LengthShape(ShapeContext& c) { c.set_output(0, c.input(0).WithRank(0)); }

OpDef& AddMaker(OpRegistry& ops, std::string_view name, std::string_view output, ShapeFn shape) {
  return ops.Add(name)
      .Output(StrCat(output, ": variant"))
      .Attr("element_dtype: type")
      .TypeAttr("shape_type", kIndexTypes)
      .Infer(shape);
}

OpDef& AddUser(OpRegistry& ops, std::string_view name, std::string_view output, ShapeFn shape) {
  return ops.Add(name)
      .Input("input_handle: variant")
      .Output(output)
      .Attr("element_dtype: type")
      .Infer(shape);
}

void DefineOps(OpRegistry& ops) {
  AddMaker(ops, "EmptyTensorList", "handle", NewListShape)
      .Input("element_shape: shape_type", InputUse::kHost)
      .Input("max_num_elements: int32");
  AddMaker(ops, "TensorListReserve", "handle", NewListShape)
      .Input("element_shape: shape_type", InputUse::kHost)
      .Input("num_elements: int32");
  AddMaker(ops, "TensorListFromTensor", "output_handle", FromTensorShape)
      .Input("tensor: element_dtype")
      .Input("element_shape: shape_type", InputUse::kHost);
  AddUser(ops, "TensorListGetItem", "item: element_dtype", GetItemShape)
      .Input("index: int32")
      .Input("element_shape: int32", InputUse::kHost);
  AddUser(ops, "TensorListSetItem", "output_handle: variant", SetItemShape)
      .Input("index: int32")
      .Input("item: element_dtype")
      .Attr("resize_if_index_out_of_bounds: bool = false");
  AddUser(ops, "TensorListPushBack", "output_handle: variant", PushBackShape)
      .Input("tensor: element_dtype");
  AddUser(ops, "TensorListStack", "tensor: element_dtype", StackShape)
      .Input("element_shape: int32", InputUse::kHost)
      .Attr("num_elements: int = -1");
  AddUser(ops, "TensorListGather", "values: element_dtype", GatherShape)
      .Input("indices: int32")
      .Input("element_shape: int32", InputUse::kHost);
  ops.Add("TensorListLength")
      .Input("input_handle: variant")
      .Output("length: int32")
      .Infer(LengthShape)
      .NotDifferentiable();
}

const OpFamily kFamily(DefineOps);

}  // namespace

Shape ElementShape(const Tensor& sizes) {
  if (sizes.shape().rank() == 1) return Shape(sizes.ToInts());
  if (sizes.shape().is_scalar() && sizes.ToInts()[0] == kUnknownDim) return Shape::Unknown();
  throw InvalidArgument("The shape of a list's elements must be a vector, or else -1");
}

}  // namespace headrace
