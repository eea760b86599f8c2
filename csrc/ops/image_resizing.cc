// Ops that sample a batch of images, [batch, height, width, channels], on another grid.
#include "ops/array_support.h"

namespace headrace::array {
namespace {

// The batch of `count` images, whose height and width are the value of an input.
Shape ImagesOfSize(ShapeContext& c, int64_t count, int size_input, int64_t channels) {
  c.input(size_input).Merge({2});
  if (c.input_value(size_input) == nullptr) return {count, kUnknownDim, kUnknownDim, channels};
  return Shape{count}.Concat(c.input_as_shape(size_input)).Concat({channels});
}

void ResizeShape(ShapeContext& c) {
  const Shape images = c.input(0).WithRank(4);
  c.set_output(0, ImagesOfSize(c, images.dim(0), 1, images.dim(3)));
}

void ResizeGradShape(ShapeContext& c) {
  const Shape grads = c.input(0).WithRank(4);
  c.set_output(0, c.input(1).Merge({grads.dim(0), kUnknownDim, kUnknownDim, grads.dim(3)}));
}

Attrs GridAttrs(const GradientContext& c) {
  return {{"align_corners", c.attr("align_corners")},
          {"half_pixel_centers", c.attr("half_pixel_centers")}};
}

void InterpolationGradient(GradientContext& c) {
  c.set(0, c.Op(c.node()->type() + "Grad", {c.grad(), c.input(0)}, GridAttrs(c)));
}

void NearestGradient(GradientContext& c) {
  const Shape known = c.input(0).facts().shape.WithRank(4).Slice(1, 3);
  const Output size =
      known.is_known() ? c.Ints(known.dims()) : Elements(c, ShapeOf(c, c.input(0)), 1, 3);
  c.set(0, c.Op("ResizeNearestNeighborGrad", {c.grad(), size}, GridAttrs(c)));
}

// How many boxes there are, if input `first` has their corners and the next their images' numbers.
int64_t BoxCount(const ShapeContext& c, int first) {
  return MergeDims(c.input(first).Merge({kUnknownDim, 4}).dim(0),
                   c.input(first + 1).WithRank(1).dim(0));
}

void CropShape(ShapeContext& c) {
  c.set_output(0, ImagesOfSize(c, BoxCount(c, 1), 3, c.input(0).WithRank(4).dim(3)));
}

void CropGradImageShape(ShapeContext& c) {
  c.input(3).Merge({4});
  const Shape images = c.input_as_shape(3).WithRank(4);
  c.input(0).Merge({BoxCount(c, 1), kUnknownDim, kUnknownDim, images.dim(3)});
  c.set_output(0, images);
}

void CropGradBoxesShape(ShapeContext& c) {
  c.input(0).Merge({BoxCount(c, 2), kUnknownDim, kUnknownDim, c.input(1).WithRank(4).dim(3)});
  c.set_output(0, c.input(2));
}

void CropGradient(GradientContext& c) {
  const Output images = c.input(0);
  const DType dtype = BaseType(images.dtype());
  if (kFloatTypes.contains(dtype)) {
    c.set(0, c.Op("CropAndResizeGradImage", {c.grad(), c.input(1), c.input(2), ShapeOf(c, images)},
                  {{"T", dtype}, {"method", c.attr("method")}}));
  }
  c.set(1, c.Op("CropAndResizeGradBoxes", {c.grad(), images, c.input(1), c.input(2)}));
}

void GlimpseShape(ShapeContext& c) {
  const Shape images = c.input(0).WithRank(4);
  const int64_t count = c.input(2).Merge({images.dim(0), 2}).dim(0);
  if (c.attr("uniform_noise").AsBool() && !c.attr("noise").AsString().empty() &&
      c.attr("noise").AsString() != "uniform") {
    throw InvalidArgument("uniform_noise contradicts noise='", c.attr("noise").AsString(), "'");
  }
  c.set_output(0, ImagesOfSize(c, count, 1, images.dim(3)));
}

OpDef& WithGrid(OpDef& op) {
  return op.Attr("align_corners: bool = false").Attr("half_pixel_centers: bool = false");
}

OpDef& AddResize(OpRegistry& ops, std::string_view name, std::string_view output) {
  return ops.Add(name)
      .Input("images: T")
      .Input("size: int32", InputUse::kHost)
      .Output(output)
      .TypeAttr("T", kRealTypes)
      .Infer(ResizeShape);
}

void DefineResizes(OpRegistry& ops) {
  for (const std::string name : {"ResizeBilinear", "ResizeBicubic"}) {
    WithGrid(AddResize(ops, name, "resized_images: float")).Gradient(InterpolationGradient);
    WithGrid(ops.Add(name + "Grad"))
        .Input("grads: float")
        .Input("original_image: T")
        .Output("output: T")
        .TypeAttr("T", kFloatTypes)
        .Infer(ResizeGradShape);
  }
  AddResize(ops, "ResizeArea", "resized_images: float").Attr("align_corners: bool = false");
  WithGrid(AddResize(ops, "ResizeNearestNeighbor", "resized_images: T")).Gradient(NearestGradient);
  WithGrid(ops.Add("ResizeNearestNeighborGrad"))
      .Input("grads: T")
      .Input("size: int32", InputUse::kHost)
      .Output("output: T")
      .TypeAttr("T", kFloatTypes | DTypeSet{DType::kUInt8, DType::kInt8, DType::kInt32})
      .Infer(ResizeShape);
}

void DefineOps(OpRegistry& ops) {
  DefineResizes(ops);
  constexpr std::string_view kMethod = "method: {'bilinear', 'nearest'} = 'bilinear'";
  ops.Add("CropAndResize")
      .Input("image: T")
      .Input("boxes: float")
      .Input("box_ind: int32")
      .Input("crop_size: int32", InputUse::kHost)
      .Output("crops: float")
      .TypeAttr("T", kRealTypes)
      .Attr(kMethod)
      .Attr("extrapolation_value: float = 0")
      .Infer(CropShape)
      .Gradient(CropGradient);
  ops.Add("CropAndResizeGradImage")
      .Input("grads: float")
      .Input("boxes: float")
      .Input("box_ind: int32")
      .Input("image_size: int32", InputUse::kHost)
      .Output("output: T")
      .TypeAttr("T", kFloatTypes)
      .Attr(kMethod)
      .Infer(CropGradImageShape);
  ops.Add("CropAndResizeGradBoxes")
      .Input("grads: float")
      .Input("image: T")
      .Input("boxes: float")
      .Input("box_ind: int32")
      .Output("output: float")
      .TypeAttr("T", kRealTypes)
      .Attr("method: {'bilinear'} = 'bilinear'")
      .Infer(CropGradBoxesShape);
  ops.Add("ExtractGlimpse")
      .Input("input: float")
      .Input("size: int32", InputUse::kHost)
      .Input("offsets: float")
      .Output("glimpse: float")
      .Attr("centered: bool = true")
      .Attr("normalized: bool = true")
      .Attr("uniform_noise: bool = true")
      .Attr("noise: {'', 'uniform', 'gaussian', 'zero'} = 'uniform'")
      .Infer(GlimpseShape)
      .NotDifferentiable();
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace::array
