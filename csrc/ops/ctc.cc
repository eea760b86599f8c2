// Connectionist temporal classification (Graves et al., 2006). The logits are [time, batch, class],
// and the last class is the blank.
#include "ops/array_support.h"

namespace headrace {
namespace {

// Returns the size of the batch.
int64_t CheckLogits(const ShapeContext& c, int lengths) {
  const Shape logits = c.input(0).WithRank(3);
  if (logits.dim(2) == 0) throw InvalidArgument("There must be a class for the blank");
  return MergeDims(logits.dim(1), c.input(lengths).WithRank(1).dim(0));
}

void LossShape(ShapeContext& c) {
  const int64_t batch = CheckLogits(c, 3);
  c.input(1).Merge({c.input(2).WithRank(1).dim(0), 2});
  c.set_output(0, {batch});
  c.set_output(1, c.input(0).WithRank(3).WithDim(1, batch));
}

void LossGradient(GradientContext& c) {
  const Output gradient = c.Op("PreventGradient", {c.output(1)},
                               {{"message", "the CTC loss has no second derivative"}});
  c.set(0, c.Op("Mul", {array::ExpandDims(c, c.grad(), -1), gradient}));
}

void DecoderShape(ShapeContext& c) {
  const int paths = c.num_outputs() / 3;
  for (int i = 0; i < paths; ++i) {
    c.set_output(i, {kUnknownDim, 2});
    c.set_output(paths + i, {kUnknownDim});
    c.set_output(2 * paths + i, {2});
  }
  c.set_output(3 * paths, {CheckLogits(c, 1), paths});
}

OpDef& AddOp(OpRegistry& ops, std::string_view name) {
  return ops.Add(name).Input("inputs: T").Attr("T: {float, double} = float");
}

OpDef& AddDecoder(OpRegistry& ops, std::string_view name, std::string_view dtype) {
  return AddOp(ops, name)
      .Input("sequence_length: int32")
      .Output(StrCat("decoded_indices: ", dtype))
      .Output(StrCat("decoded_values: ", dtype))
      .Output(StrCat("decoded_shape: ", dtype))
      .Output("log_probability: T")
      .Infer(DecoderShape)
      .NotDifferentiable();
}

void DefineOps(OpRegistry& ops) {
  AddOp(ops, "CTCLoss")
      .Input("labels_indices: int64")
      .Input("labels_values: int32")
      .Input("sequence_length: int32")
      .Output("loss: T")
      .Output("gradient: T")
      .Attr("preprocess_collapse_repeated: bool = false")
      .Attr("ctc_merge_repeated: bool = true")
      .Attr("ignore_longer_outputs_than_inputs: bool = false")
      .Infer(LossShape)
      .Gradient(LossGradient);
  AddDecoder(ops, "CTCGreedyDecoder", "int64").Attr("merge_repeated: bool = false");
  AddDecoder(ops, "CTCBeamSearchDecoder", "top_paths * int64")
      .Attr("beam_width: int >= 1")
      .Attr("top_paths: int >= 1")
      .Attr("merge_repeated: bool = true");
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
