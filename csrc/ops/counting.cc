// Sorting numbers into bins.
#include "ops/array_support.h"

namespace headrace {
namespace {

constexpr DTypeSet kBinnedTypes = kIndexTypes | DTypeSet{DType::kFloat32, DType::kFloat64};

void BincountShape(ShapeContext& c) {
  const int64_t values = c.input(0).num_elements();
  const int64_t weights = c.input(2).num_elements();
  if (values != kUnknownDim && weights > 0 && weights != values) {
    throw InvalidArgument("Weights of shape ", c.input(2), " do not fit values of shape ",
                          c.input(0));
  }
  c.set_output(0, {array::SizeInput(c, 1, "The number of bins")});
}

void HistogramShape(ShapeContext& c) {
  c.input(1).Merge({2});
  const int64_t bins = array::SizeInput(c, 2, "The number of bins");
  if (bins == 0) throw InvalidArgument("A histogram needs at least one bin");
  c.set_output(0, {bins});
}

void DefineOps(OpRegistry& ops) {
  ops.Add("Bincount")
      .Input("arr: int32")
      .Input("size: int32", InputUse::kHost)
      .Input("weights: T")
      .Output("bins: T")
      .TypeAttr("T", kBinnedTypes)
      .Infer(BincountShape);
  ops.Add("HistogramFixedWidth")
      .Input("values: T")
      .Input("value_range: T")
      .Input("nbins: int32", InputUse::kHost)
      .Output("out: dtype")
      .TypeAttr("T", kBinnedTypes)
      .TypeAttr("dtype", kIndexTypes, DType::kInt32)
      .Infer(HistogramShape);
  ops.Add("Bucketize")
      .Input("input: T")
      .Output("output: int32")
      .TypeAttr("T", kBinnedTypes)
      .Attr("boundaries: list(float)")
      .Infer(UnchangedShape);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
