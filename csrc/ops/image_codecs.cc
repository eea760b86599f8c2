// Ops between images and the bytes of their files. The host supplies the kernels.
#include "graph/shape_context.h"
#include "ops/host_kernels.h"

namespace headrace {
namespace {

int64_t DecodedChannels(const ShapeContext& c) {
  c.input(0).WithRank(0);
  const int64_t channels = c.attr("channels").AsInt();
  if (channels < 0) throw InvalidArgument("channels must not be negative, but is ", channels);
  return channels == 0 ? kUnknownDim : channels;
}

void DecodeShape(ShapeContext& c) {
  c.set_output(0, {kUnknownDim, kUnknownDim, DecodedChannels(c)});
}

void DecodeAndCropShape(ShapeContext& c) {
  c.input(1).Merge({4});
  const Dims window = c.input_ints(1).value_or(Dims(4, kUnknownDim));
  c.set_output(0, {window[2], window[3], DecodedChannels(c)});
}

void DecodeGifShape(ShapeContext& c) {
  c.input(0).WithRank(0);
  c.set_output(0, {kUnknownDim, kUnknownDim, kUnknownDim, 3});
}

void JpegShapeShape(ShapeContext& c) {
  c.input(0).WithRank(0);
  c.set_output(0, {3});
}

void EncodeShape(ShapeContext& c) {
  c.input(0).WithRank(3);
  if (c.num_inputs() > 1) c.input(1).WithRank(0);
  c.set_output(0, {});
}

OpDef& AddDecoder(OpRegistry& ops, std::string_view name, std::string_view output, ShapeFn shape) {
  return AddHostOp(ops, name).Input("contents: string").Output(output).Infer(shape);
}

OpDef& AddJpegDecoder(OpRegistry& ops, std::string_view name, ShapeFn shape) {
  return AddDecoder(ops, name, "image: uint8", shape)
      .Attr("channels: int = 0")
      .Attr("ratio: int = 1")
      .Attr("fancy_upscaling: bool = true")
      .Attr("try_recover_truncated: bool = false")
      .Attr("acceptable_fraction: float = 1")
      .Attr("dct_method: string = ''");
}

OpDef& AddEncoder(OpRegistry& ops, std::string_view name, std::string_view input) {
  return AddHostOp(ops, name).Input(input).Output("contents: string").Infer(EncodeShape);
}

void DefineOps(OpRegistry& ops) {
  AddJpegDecoder(ops, "DecodeJpeg", DecodeShape);
  AddJpegDecoder(ops, "DecodeAndCropJpeg", DecodeAndCropShape).Input("crop_window: int32");
  AddDecoder(ops, "DecodePng", "image: dtype", DecodeShape)
      .Attr("channels: int = 0")
      .Attr("dtype: {uint8, uint16} = uint8");
  AddDecoder(ops, "DecodeBmp", "image: uint8", DecodeShape).Attr("channels: int = 0");
  AddDecoder(ops, "DecodeGif", "image: uint8", DecodeGifShape);
  AddDecoder(ops, "ExtractJpegShape", "image_shape: output_type", JpegShapeShape)
      .Attr("output_type: {int32, int64} = int32");
  AddEncoder(ops, "EncodeJpeg", "image: uint8")
      .Attr("format: {'', 'grayscale', 'rgb'} = ''")
      .Attr("quality: int = 95")
      .Attr("progressive: bool = false")
      .Attr("optimize_size: bool = false")
      .Attr("chroma_downsampling: bool = true")
      .Attr("density_unit: {'in', 'cm'} = 'in'")
      .Attr("x_density: int = 300")
      .Attr("y_density: int = 300")
      .Attr("xmp_metadata: string = ''");
  AddEncoder(ops, "EncodeJpegVariableQuality", "images: uint8").Input("quality: int32");
  AddEncoder(ops, "EncodePng", "image: T")
      .Attr("compression: int = -1")
      .Attr("T: {uint8, uint16} = uint8");
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
