// Ops that turn strings into tensors: Example messages, CSV rows and compressed bytes.
#include <string>
#include <vector>

#include "graph/op_registry.h"
#include "graph/shape_context.h"
#include "ops/host_kernels.h"

namespace headrace {
namespace {

// Goes through the outputs of an op that parses examples. They come in groups, each with the
// indices, the values and the shapes of its sparse features, and then its dense features.
class FeatureOutputs {
 public:
  FeatureOutputs(ShapeContext& c, int batch_rank)
      : c_(c), batch_(c.input(0).WithRank(batch_rank)) {}

  void Sparse(std::string_view count_attr, std::string_view types_attr, int step_axes) {
    const size_t count = c_.attr(types_attr).list_size();
    CheckCount(count_attr, count);
    const int64_t rank = batch_.rank() + step_axes + 1;
    for (const Shape& shape : {Shape{kUnknownDim, rank}, Shape{kUnknownDim}, Shape{rank}}) {
      for (size_t i = 0; i < count; ++i) c_.set_output(next_++, shape);
    }
  }

  // An unknown first size makes a feature padded, and its default is then the padding.
  void Dense(std::string_view count_attr, std::string_view types_attr, std::string_view shapes_attr,
             int first_default) {
    for (const Shape& shape : Shapes(count_attr, types_attr, shapes_attr)) {
      const bool is_padded = shape.rank() > 0 && shape.dim(0) == kUnknownDim;
      RequireKnown(is_padded ? shape.Slice(1) : shape);
      const Shape& fallback = c_.input(first_default++);
      const int64_t size = fallback.num_elements();
      if (size >= 0 && (is_padded ? size != 1 : size != 0 && size != shape.num_elements())) {
        throw InvalidArgument("A feature of shape ", shape, " cannot have a default of shape ",
                              fallback);
      }
      c_.set_output(next_++, batch_.Concat(shape));
    }
  }

  void FeatureLists() {
    Sparse("Nfeature_list_sparse", "feature_list_sparse_types", 1);
    for (const Shape& shape :
         Shapes("Nfeature_list_dense", "feature_list_dense_types", "feature_list_dense_shapes")) {
      RequireKnown(shape);
      c_.set_output(next_++, batch_.Concat({kUnknownDim}).Concat(shape));
    }
    while (next_ < c_.num_outputs()) c_.set_output(next_++, batch_);  // the lengths
  }

 private:
  static void RequireKnown(const Shape& shape) {
    if (!shape.is_known()) throw InvalidArgument("A feature's shape must be known, got ", shape);
  }

  // `attr` is a number or a list.
  void CheckCount(std::string_view attr, size_t count) const {
    const AttrValue& value = c_.attr(attr);
    if (count != (value.is_list() ? value.list_size() : static_cast<size_t>(value.AsInt()))) {
      throw InvalidArgument(attr, " does not agree with the number of dtypes, ", count);
    }
  }

  const std::vector<Shape>& Shapes(std::string_view count_attr, std::string_view types_attr,
                                   std::string_view shapes_attr) const {
    for (const std::string_view attr : {count_attr, shapes_attr})
      CheckCount(attr, c_.attr(types_attr).list_size());
    return c_.attr(shapes_attr).AsShapes();
  }

  ShapeContext& c_;
  Shape batch_;
  int next_ = 0;
};

int NumDefaults(const ShapeContext& c, std::string_view types_attr) {
  return static_cast<int>(c.attr(types_attr).list_size());
}

void ExampleShape(ShapeContext& c) {
  c.input(1).WithRank(1);
  FeatureOutputs outputs(c, 1);
  outputs.Sparse("Nsparse", "sparse_types", 0);
  outputs.Dense("Ndense", "Tdense", "dense_shapes", c.num_inputs() - NumDefaults(c, "Tdense"));
}

// TensorFlow 2's form, which takes one example or a batch, and its keys as vectors.
void ExampleV2Shape(ShapeContext& c) {
  if (c.attr("ragged_value_types").list_size() + c.attr("ragged_split_types").list_size() > 0) {
    throw Unimplemented("Ragged features are not supported");
  }
  const Shape batch = c.input(0).WithRankAtMost(1);
  if (!batch.has_rank()) {
    for (int i = 0; i < c.num_outputs(); ++i) c.set_output(i, Shape::Unknown());
    return;
  }
  FeatureOutputs outputs(c, batch.rank());
  outputs.Sparse("num_sparse", "sparse_types", 0);
  outputs.Dense("Tdense", "Tdense", "dense_shapes", c.num_inputs() - NumDefaults(c, "Tdense"));
}

void SingleExampleShape(ShapeContext& c) {
  FeatureOutputs outputs(c, 0);
  outputs.Sparse("num_sparse", "sparse_types", 0);
  outputs.Dense("dense_keys", "Tdense", "dense_shapes", 1);
}

void SetSequenceShapes(ShapeContext& c, int batch_rank, int end_of_defaults) {
  FeatureOutputs outputs(c, batch_rank);
  outputs.Sparse("Ncontext_sparse", "context_sparse_types", 0);
  outputs.Dense("Ncontext_dense", "Tcontext_dense", "context_dense_shapes",
                end_of_defaults - NumDefaults(c, "Tcontext_dense"));
  outputs.FeatureLists();
}

void SequenceShape(ShapeContext& c) { SetSequenceShapes(c, 1, c.num_inputs()); }
void SingleSequenceShape(ShapeContext& c) { SetSequenceShapes(c, 0, c.num_inputs() - 1); }

void CsvShape(ShapeContext& c) {
  for (int i = 0; i < c.num_outputs(); ++i) {
    if (c.input(i + 1).WithRankAtMost(1).num_elements() > 1) {
      throw InvalidArgument("A default must have one element or none, got the shape ",
                            c.input(i + 1));
    }
    c.set_output(i, c.input(0));
  }
}

std::string TypesAttr(std::string_view name, std::string_view fallback = "") {
  return StrCat(name, ": list({float, int64, string}) >= 0", fallback);
}

OpDef& WithSparseOutputs(OpDef& op, std::string_view prefix, std::string_view count) {
  return op.Output(StrCat(prefix, "sparse_indices: ", count, " * int64"))
      .Output(StrCat(prefix, "sparse_values: ", prefix, "sparse_types"))
      .Output(StrCat(prefix, "sparse_shapes: ", count, " * int64"));
}

OpDef& AddExampleOp(OpRegistry& ops, std::string_view name, std::string_view num_sparse) {
  return WithSparseOutputs(ops.Add(name), "", num_sparse)
      .Input("serialized: string")
      .Output("dense_values: Tdense")
      .Attr(StrCat(num_sparse, ": int >= 0"))
      .Attr(TypesAttr("sparse_types"))
      .Attr(TypesAttr("Tdense"))
      .Attr("dense_shapes: list(shape) >= 0")
      .NotDifferentiable();
}

OpDef& AddSequenceOp(OpRegistry& ops, std::string_view name) {
  OpDef& op = ops.Add(name).Input("serialized: string").NotDifferentiable();
  for (const std::string_view part : {"context", "feature_list"}) {
    const char* dense_types = part == "context" ? "Tcontext_dense" : "feature_list_dense_types";
    WithSparseOutputs(op, StrCat(part, "_"), StrCat("N", part, "_sparse"))
        .Output(StrCat(part, "_dense_values: ", dense_types))
        .Attr(StrCat("N", part, "_sparse: int >= 0 = 0"))
        .Attr(StrCat("N", part, "_dense: int >= 0 = 0"))
        .Attr(TypesAttr(StrCat(part, "_sparse_types"), " = []"))
        .Attr(TypesAttr(dense_types, " = []"))
        .Attr(StrCat(part, "_dense_shapes: list(shape) >= 0 = []"));
  }
  return op;
}

void DefineExampleOps(OpRegistry& ops) {
  AddExampleOp(ops, "ParseExample", "Nsparse")
      .Input("names: string")
      .Input("sparse_keys: Nsparse * string", InputUse::kHost)
      .Input("dense_keys: Ndense * string", InputUse::kHost)
      .Input("dense_defaults: Tdense")
      .Attr("Ndense: int >= 0")
      .Infer(ExampleShape);
  AddExampleOp(ops, "ParseExampleV2", "num_sparse")
      .Input("names: string")
      .Input("sparse_keys: string", InputUse::kHost)
      .Input("dense_keys: string", InputUse::kHost)
      .Input("ragged_keys: string")
      .Input("dense_defaults: Tdense")
      .Output("ragged_values: ragged_value_types")
      .Output("ragged_row_splits: ragged_split_types")
      .Attr(TypesAttr("ragged_value_types"))
      .Attr("ragged_split_types: list({int32, int64}) >= 0")
      .Infer(ExampleV2Shape);
  AddExampleOp(ops, "ParseSingleExample", "num_sparse")
      .Input("dense_defaults: Tdense")
      .Attr("sparse_keys: list(string) >= 0")
      .Attr("dense_keys: list(string) >= 0")
      .Infer(SingleExampleShape);
  OpDef& batch = AddSequenceOp(ops, "ParseSequenceExample")
                     .Input("debug_name: string")
                     .Attr("feature_list_dense_missing_assumed_empty: list(string) >= 0")
                     .Output("feature_list_dense_lengths: Nfeature_list_dense * int64")
                     .Infer(SequenceShape);
  OpDef& single = AddSequenceOp(ops, "ParseSingleSequenceExample")
                      .Input("feature_list_dense_missing_assumed_empty: string", InputUse::kHost)
                      .Infer(SingleSequenceShape);
  for (const char* group :
       {"context_sparse", "context_dense", "feature_list_sparse", "feature_list_dense"}) {
    batch.Attr(StrCat(group, "_keys: list(string) >= 0"));
    single.Input(StrCat(group, "_keys: N", group, " * string"), InputUse::kHost);
  }
  batch.Input("context_dense_defaults: Tcontext_dense");
  single.Input("context_dense_defaults: Tcontext_dense").Input("debug_name: string");
}

void DefineOps(OpRegistry& ops) {
  DefineExampleOps(ops);
  ops.Add("DecodeCSV")
      .Input("records: string")
      .Input("record_defaults: OUT_TYPE")
      .Output("output: OUT_TYPE")
      .Attr("OUT_TYPE: list({float, double, int32, int64, string}) >= 1")
      .Attr("field_delim: string = ','")
      .Attr("use_quote_delim: bool = true")
      .Attr("na_value: string = ''")
      .Attr("select_cols: list(int) = []")
      .Infer(CsvShape)
      .NotDifferentiable();
  ops.Add("DecodeCompressed")
      .Input("bytes: string")
      .Output("output: string")
      .Attr("compression_type: string = ''")
      .Infer(UnchangedShape);
  AddHostOp(ops, "DecodeJSONExample")
      .Input("json_examples: string")
      .Output("binary_examples: string")
      .Infer(UnchangedShape);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
