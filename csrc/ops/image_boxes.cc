// Ops on boxes, each of which is [top, left, bottom, right].
#include <algorithm>

#include "ops/array_support.h"

namespace headrace::array {
namespace {

constexpr DTypeSet kBoxTypes = {DType::kFloat16, DType::kFloat32};

// Sets the outputs of a suppression, and returns how many scores there are.
int64_t SetSelectionShapes(ShapeContext& c) {
  for (int i = 2; i < c.num_inputs(); ++i) c.input(i).WithRank(0);
  const AttrValue* padded = c.node().attrs.Find("pad_to_max_output_size");
  const int64_t limit = SizeInput(c, 2, "max_output_size");
  for (int i = 0; i < c.num_outputs(); ++i) {
    c.set_output(i, {padded != nullptr && padded->AsBool() ? limit : kUnknownDim});
  }
  if (padded != nullptr) c.set_output(c.num_outputs() - 1, {});
  return c.input(1).WithRank(1).dim(0);
}

void SuppressionShape(ShapeContext& c) { c.input(0).Merge({SetSelectionShapes(c), 4}); }

void OverlapsShape(ShapeContext& c) {
  const int64_t count = SetSelectionShapes(c);
  c.input(0).Merge({count, count});
}

void CombinedSuppressionShape(ShapeContext& c) {
  const Shape scores = c.input(1).WithRank(3);
  const Shape boxes = c.input(0).Merge({scores.dim(0), scores.dim(1), kUnknownDim, 4});
  const int64_t classes = scores.dim(2);
  if (boxes.dim(2) != 1) MergeDims(boxes.dim(2), classes);
  for (int i = 4; i < 6; ++i) c.input(i).WithRank(0);
  const int64_t per_class = SizeInput(c, 2, "max_output_size_per_class");
  int64_t size = SizeInput(c, 3, "max_total_size");
  if (size == 0 || per_class == 0) throw InvalidArgument("The limits on boxes must be positive");
  // kUnknownDim is less than any size.
  if (c.attr("pad_per_class").AsBool()) size = std::min(size, MultiplyDims(per_class, classes));
  c.set_output(0, {boxes.dim(0), size, 4});
  for (int i = 1; i < 3; ++i) c.set_output(i, {boxes.dim(0), size});
  c.set_output(3, {boxes.dim(0)});
}

void DrawShape(ShapeContext& c) {
  const Shape images = c.input(0).WithRank(4);
  const int64_t channels = images.dim(3);
  if (channels == 0 || channels == 2 || channels > 4) {
    throw InvalidArgument("Boxes are drawn on 1, 3 or 4 channels, not ", channels);
  }
  c.input(1).Merge({images.dim(0), kUnknownDim, 4});
  if (c.num_inputs() > 2) {
    const Shape colors = c.input(2).WithRank(2);
    if (colors.num_elements() > 0 && colors.dim(1) < channels) {
      throw InvalidArgument("The colors need ", channels, " channels, but have ", colors.dim(1));
    }
  }
  c.set_output(0, images);
}

void DistortedBoxShape(ShapeContext& c) {
  c.input(0).Merge({3});
  c.input(1).Merge({kUnknownDim, kUnknownDim, 4});
  if (c.num_inputs() > 2) c.input(2).WithRank(0);
  for (int i = 0; i < 2; ++i) c.set_output(i, {3});
  c.set_output(2, {1, 1, 4});
}

// Each version after the second takes the inputs of the one before, and perhaps one more.
OpDef& AddSuppression(OpRegistry& ops, int version) {
  const std::string threshold = version == 5 ? "T" : "T_threshold";
  OpDef& op = ops.Add(StrCat("NonMaxSuppressionV", version))
                  .Input("boxes: T")
                  .Input("scores: T")
                  .Input("max_output_size: int32", InputUse::kHost)
                  .Input("iou_threshold: " + threshold)
                  .Output("selected_indices: int32")
                  .TypeAttr("T", kBoxTypes, DType::kFloat32);
  if (version < 5) op.TypeAttr(threshold, kBoxTypes, DType::kFloat32);
  if (version >= 3) op.Input("score_threshold: " + threshold);
  if (version == 5) op.Input("soft_nms_sigma: T").Output("selected_scores: T");
  if (version >= 4) op.Output("valid_outputs: int32").Attr("pad_to_max_output_size: bool = false");
  return op.Infer(SuppressionShape);
}

void DefineSuppressions(OpRegistry& ops) {
  ops.Add("NonMaxSuppression")
      .Input("boxes: float")
      .Input("scores: float")
      .Input("max_output_size: int32", InputUse::kHost)
      .Output("selected_indices: int32")
      .Attr("iou_threshold: float = 0.5")
      .Infer(SuppressionShape)
      .NotDifferentiable();
  AddSuppression(ops, 2).NotDifferentiable();
  for (const int version : {3, 4, 5}) AddSuppression(ops, version);
  ops.Add("NonMaxSuppressionWithOverlaps")
      .Input("overlaps: float")
      .Input("scores: float")
      .Input("max_output_size: int32", InputUse::kHost)
      .Input("overlap_threshold: float")
      .Input("score_threshold: float")
      .Output("selected_indices: int32")
      .Infer(OverlapsShape)
      .NotDifferentiable();
  ops.Add("CombinedNonMaxSuppression")
      .Input("boxes: float")
      .Input("scores: float")
      .Input("max_output_size_per_class: int32", InputUse::kHost)
      .Input("max_total_size: int32", InputUse::kHost)
      .Input("iou_threshold: float")
      .Input("score_threshold: float")
      .Output("nmsed_boxes: float")
      .Output("nmsed_scores: float")
      .Output("nmsed_classes: float")
      .Output("valid_detections: int32")
      .Attr("pad_per_class: bool = false")
      .Attr("clip_boxes: bool = true")
      .Infer(CombinedSuppressionShape);
}

OpDef& AddDraw(OpRegistry& ops, std::string_view name) {
  return ops.Add(name)
      .Input("images: T")
      .Input("boxes: float")
      .Output("output: T")
      .TypeAttr("T", kBoxTypes, DType::kFloat32)
      .Infer(DrawShape);
}

OpDef& AddDistortedBox(OpRegistry& ops, std::string_view name) {
  return ops.Add(name)
      .Input("image_size: T")
      .Input("bounding_boxes: float")
      .Output("begin: T")
      .Output("size: T")
      .Output("bboxes: float")
      .TypeAttr("T", kSignedTypes | DTypeSet{DType::kUInt8})
      .Attr("seed: int = 0")
      .Attr("seed2: int = 0")
      .Attr("aspect_ratio_range: list(float) = [0.75, 1.33]")
      .Attr("area_range: list(float) = [0.05, 1]")
      .Attr("max_attempts: int = 100")
      .Attr("use_image_if_no_bounding_boxes: bool = false")
      .Is(Trait::kStateful)
      .Infer(DistortedBoxShape)
      .NotDifferentiable();
}

void DefineOps(OpRegistry& ops) {
  DefineSuppressions(ops);
  AddDraw(ops, "DrawBoundingBoxes").NotDifferentiable();
  AddDraw(ops, "DrawBoundingBoxesV2").Input("colors: float");
  AddDistortedBox(ops, "SampleDistortedBoundingBox").Attr("min_object_covered: float = 0.1");
  AddDistortedBox(ops, "SampleDistortedBoundingBoxV2").Input("min_object_covered: float");
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace::array
