// Ops between strings and numbers, and between encodings.
#include "ops/array_support.h"
#include "ops/host_kernels.h"

namespace headrace::array {
namespace {

// A new last axis, whose size only the strings tell.
void DecodeRawShape(ShapeContext& c) { c.set_output(0, c.input(0).Concat({kUnknownDim})); }

void DecodePaddedRawShape(ShapeContext& c) {
  const int64_t bytes = SizeInput(c, 1, "fixed_length");
  if (bytes == kUnknownDim) return DecodeRawShape(c);
  const auto element = static_cast<int64_t>(SizeOf(c.attr("out_type").AsType()));
  if (bytes % element != 0) {
    throw InvalidArgument("fixed_length is ", bytes, ", which is no multiple of ", element);
  }
  c.set_output(0, c.input(0).Concat({bytes / element}));
}

void FormatShape(ShapeContext& c) {
  const std::string& text = c.attr("template").AsString();
  const std::string& placeholder = c.attr("placeholder").AsString();
  if (placeholder.empty()) throw InvalidArgument("The placeholder must not be empty");
  int count = 0;
  for (size_t at = 0; (at = text.find(placeholder, at)) != std::string::npos; ++count) {
    at += placeholder.size();
  }
  if (count != c.num_inputs()) {
    throw InvalidArgument("The template has ", count, " placeholders for ", c.num_inputs(),
                          " tensors");
  }
  c.set_output(0, {});
}

void StrongHashShape(ShapeContext& c) {
  if (c.attr("key").list_size() != 2) throw InvalidArgument("The key must be two integers");
  UnchangedShape(c);
}

void UnicodeDecodeShape(ShapeContext& c) {
  c.set_output(0, {AddDims(c.input(0).num_elements(), 1)});
  for (int i = 1; i < c.num_outputs(); ++i) c.set_output(i, {kUnknownDim});
}

void UnicodeEncodeShape(ShapeContext& c) {
  c.input(0).WithRank(1);
  const int64_t splits = c.input(1).WithRank(1).dim(0);
  if (splits == 0) throw InvalidArgument("input_splits must not be empty");
  c.set_output(0, {splits == kUnknownDim ? kUnknownDim : splits - 1});
}

OpDef& AddConversion(OpRegistry& ops, std::string_view name, std::string_view input,
                     std::string_view output) {
  return ops.Add(name).Input(input).Output(output).Infer(UnchangedShape).NotDifferentiable();
}

OpDef& AddHash(OpRegistry& ops, std::string_view name, std::string_view input) {
  return AddConversion(ops, name, input, "output: int64").Attr("num_buckets: int >= 1");
}

OpDef& AddRawDecoder(OpRegistry& ops, std::string_view name, std::string_view input) {
  return AddConversion(ops, name, input, "output: out_type")
      .TypeAttr("out_type", kRealTypes | kComplexTypes | DTypeSet{DType::kBool})
      .Attr("little_endian: bool = true");
}

OpDef& AddUnicodeOp(OpRegistry& ops, std::string_view name) {
  return AddHostOp(ops, name)
      .Attr("errors: {'strict', 'replace', 'ignore'} = 'replace'")
      .Attr("replacement_char: int = 65533");
}

OpDef& AddUnicodeReader(OpRegistry& ops, std::string_view name) {
  return AddUnicodeOp(ops, name)
      .Input("input: string")
      .Attr("input_encoding: string")
      .Attr("replace_control_characters: bool = false");
}

OpDef& AddUnicodeDecoder(OpRegistry& ops, std::string_view name) {
  return AddUnicodeReader(ops, name)
      .Output("row_splits: Tsplits")
      .Output("char_values: int32")
      .TypeAttr("Tsplits", kIndexTypes, DType::kInt64)
      .Infer(UnicodeDecodeShape);
}

void DefineUnicodeOps(OpRegistry& ops) {
  constexpr std::string_view kEncoding = "output_encoding: {'UTF-8', 'UTF-16-BE', 'UTF-32-BE'}";
  AddUnicodeDecoder(ops, "UnicodeDecode");
  AddUnicodeDecoder(ops, "UnicodeDecodeWithOffsets").Output("char_to_byte_starts: int64");
  AddUnicodeReader(ops, "UnicodeTranscode")
      .Output("output: string")
      .Attr(kEncoding)
      .Infer(UnchangedShape);
  AddUnicodeOp(ops, "UnicodeEncode")
      .Input("input_values: int32")
      .Input("input_splits: Tsplits")
      .Output("output: string")
      .Attr(kEncoding)
      .TypeAttr("Tsplits", kIndexTypes, DType::kInt64)
      .Infer(UnicodeEncodeShape);
}

void DefineOps(OpRegistry& ops) {
  DefineUnicodeOps(ops);
  AddConversion(ops, "AsString", "input: T", "output: string")
      .TypeAttr("T", kFloatTypes | kComplexTypes | kSignedTypes |
                         DTypeSet{DType::kUInt8, DType::kUInt16, DType::kUInt32, DType::kBool})
      .Attr("precision: int = -1")
      .Attr("scientific: bool = false")
      .Attr("shortest: bool = false")
      .Attr("width: int = -1")
      .Attr("fill: string = ''");
  AddConversion(ops, "StringToNumber", "string_tensor: string", "output: out_type")
      .Attr("out_type: {float, double, int32, int64} = float");
  AddConversion(ops, "EncodeBase64", "input: string", "output: string").Attr("pad: bool = false");
  AddConversion(ops, "DecodeBase64", "input: string", "output: string");
  AddHash(ops, "StringToHashBucket", "string_tensor: string");
  AddHash(ops, "StringToHashBucketFast", "input: string");
  AddHash(ops, "StringToHashBucketStrong", "input: string")
      .Attr("key: list(int)")
      .Infer(StrongHashShape);
  AddRawDecoder(ops, "DecodeRaw", "bytes: string").Infer(DecodeRawShape);
  AddRawDecoder(ops, "DecodePaddedRaw", "input_bytes: string")
      .Input("fixed_length: int32", InputUse::kHost)
      .Infer(DecodePaddedRawShape);
  ops.Add("StringFormat")
      .Input("inputs: T")
      .Output("output: string")
      .Attr("T: list(type) >= 0")
      .Attr("template: string = '%s'")
      .Attr("placeholder: string = '%s'")
      .Attr("summarize: int = 3")
      .Infer(FormatShape);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace::array
