// Ops that draw a few classes to stand for many in a loss.
#include "graph/op_registry.h"
#include "graph/shape_context.h"

namespace headrace {
namespace {

Shape TrueClasses(const ShapeContext& c) {
  return c.input(0).Merge({kUnknownDim, c.attr("num_true").AsInt()});
}

void SamplerShape(ShapeContext& c) {
  const Shape sampled = {c.attr("num_sampled").AsInt()};
  c.set_output(0, sampled);
  c.set_output(1, TrueClasses(c));
  c.set_output(2, sampled);
}

void AccidentalHitsShape(ShapeContext& c) {
  TrueClasses(c);
  c.input(1).WithRank(1);
  for (int i = 0; i < 3; ++i) c.set_output(i, {kUnknownDim});
}

OpDef& AddSampler(OpRegistry& ops, std::string_view kind) {
  return ops.Add(StrCat(kind, "CandidateSampler"))
      .Input("true_classes: int64")
      .Output("sampled_candidates: int64")
      .Output("true_expected_count: float")
      .Output("sampled_expected_count: float")
      .Attr("num_true: int >= 1")
      .Attr("num_sampled: int >= 1")
      .Attr("unique: bool")
      .Attr("seed: int = 0")
      .Attr("seed2: int = 0")
      .Is(Trait::kStateful)
      .Infer(SamplerShape);
}

void DefineOps(OpRegistry& ops) {
  AddSampler(ops, "All");
  for (const char* kind : {"Uniform", "LogUniform", "LearnedUnigram", "ThreadUnsafeUnigram"}) {
    AddSampler(ops, kind).Attr("range_max: int >= 1");
  }
  AddSampler(ops, "FixedUnigram")
      .Attr("range_max: int >= 1")
      .Attr("vocab_file: string = ''")
      .Attr("distortion: float = 1.0")
      .Attr("num_reserved_ids: int = 0")
      .Attr("num_shards: int >= 1 = 1")
      .Attr("shard: int >= 0 = 0")
      .Attr("unigrams: list(float) = []");
  ops.Add("ComputeAccidentalHits")
      .Input("true_classes: int64")
      .Input("sampled_candidates: int64")
      .Output("indices: int32")
      .Output("ids: int64")
      .Output("weights: float")
      .Attr("num_true: int")
      .Attr("seed: int = 0")
      .Attr("seed2: int = 0")
      .Infer(AccidentalHitsShape);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
