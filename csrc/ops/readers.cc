// Readers, which take the names of files from a queue and give out their records, each with a key.
#include <string>

#include "ops/resources.h"

namespace headrace {
namespace {

void ReadShape(ShapeContext& c) {
  for (const int i : {0, 1}) {
    c.input(i).Merge(HandleShapeOf(c.input_dtype(i)));
    c.set_output(i, {});
  }
}

void ReadUpToShape(ShapeContext& c) {
  ReadShape(c);
  c.input(2).WithRank(0);
  for (const int i : {0, 1}) c.set_output(i, {kUnknownDim});
}

void DefineVersion(OpRegistry& ops, std::string_view version) {
  const std::string reader = HandleArg("reader_handle", !version.empty());
  const std::string queue = HandleArg("queue_handle", !version.empty());
  const auto add_reader = [&](std::string_view name) -> OpDef& {
    return AddResourceOp(ops, StrCat(name, version)).Output(reader).Infer(NewHandleShape);
  };
  const auto add_use = [&](std::string_view name, ShapeFn shape = HandleAndScalarShapes) -> OpDef& {
    return ops.Add(StrCat(name, version))
        .Input(reader)
        .Is(Trait::kStateful)
        .Infer(shape)
        .NotDifferentiable();
  };
  add_reader("WholeFileReader");
  add_reader("IdentityReader");
  add_reader("TextLineReader").Attr("skip_header_lines: int = 0");
  add_reader("TFRecordReader").Attr("compression_type: string = ''");
  add_reader("FixedLengthRecordReader")
      .Attr("header_bytes: int = 0")
      .Attr("record_bytes: int")
      .Attr("footer_bytes: int = 0")
      .Attr("hop_bytes: int = 0")
      .Attr("encoding: string = ''");
  add_use("ReaderRead", ReadShape)
      .Input(queue)
      .Output("key: string")
      .Output("value: string")
      .Is(Trait::kBlocking);
  add_use("ReaderReadUpTo", ReadUpToShape)
      .Input(queue)
      .Input("num_records: int64")
      .Output("keys: string")
      .Output("values: string")
      .Is(Trait::kBlocking);
  add_use("ReaderNumRecordsProduced").Output("records_produced: int64");
  add_use("ReaderNumWorkUnitsCompleted").Output("units_completed: int64");
  add_use("ReaderSerializeState").Output("state: string");
  add_use("ReaderRestoreState").Input("state: string");
  add_use("ReaderReset");
}

void DefineOps(OpRegistry& ops) {
  DefineVersion(ops, "");
  DefineVersion(ops, "V2");
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
