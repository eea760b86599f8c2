// Ops that turn tensors into serialized Summary messages, for TensorBoard.
//
// Their kernels check the shapes, and their shape functions do not: programs build summaries of
// unfit tensors, and get away with it by never running them.
#include "graph/op_registry.h"
#include "graph/shape_context.h"

namespace headrace {
namespace {

OpDef& AddSummary(OpRegistry& ops, std::string_view name) {
  return ops.Add(name).Output("summary: string").Infer(ScalarShapes).NotDifferentiable();
}

OpDef& AddTagged(OpRegistry& ops, std::string_view name) {
  return AddSummary(ops, name).Input("tag: string");
}

void DefineOps(OpRegistry& ops) {
  AddSummary(ops, "ScalarSummary")
      .Input("tags: string")
      .Input("values: T")
      .TypeAttr("T", kRealTypes);
  AddTagged(ops, "HistogramSummary").Input("values: T").TypeAttr("T", kRealTypes, DType::kFloat32);
  AddTagged(ops, "ImageSummary")
      .Input("tensor: T")
      .Attr("max_images: int >= 1 = 3")
      .TypeAttr("T", {DType::kUInt8, DType::kFloat16, DType::kFloat32, DType::kFloat64},
                DType::kFloat32)
      .Attr("bad_color: tensor = uint8[255, 0, 0, 255]");
  AddTagged(ops, "AudioSummaryV2")
      .Input("tensor: float")
      .Input("sample_rate: float")
      .Attr("max_outputs: int >= 1 = 3");
  AddSummary(ops, "TensorSummary")
      .Input("tensor: T")
      .Attr("T: type")
      .Attr("description: string = ''")
      .Attr("labels: list(string) = []")
      .Attr("display_name: string = ''");
  AddTagged(ops, "TensorSummaryV2")
      .Input("tensor: T")
      .Input("serialized_summary_metadata: string")
      .Attr("T: type");
  AddSummary(ops, "MergeSummary").Input("inputs: N * string").Attr("N: int >= 1");
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
