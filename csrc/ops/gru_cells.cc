// The fused GRU cell that graphs built with tf.contrib.rnn carry.
#include "graph/expansion.h"
#include "ops/cell_support.h"

namespace headrace::cells {
namespace {

// Checks the inputs, and returns the shape of the state.
Shape CheckGru(const ShapeContext& c) {
  const Shape x = c.input(0).WithRank(2);
  Shape state = c.input(1).Merge({x.dim(0), c.input(5).WithRank(1).dim(0)});
  const int64_t joined = AddDims(x.dim(1), state.dim(1));
  c.input(2).Merge(
      {joined, MergeDims(c.input(4).WithRank(1).dim(0), MultiplyDims(2, state.dim(1)))});
  c.input(3).Merge({joined, state.dim(1)});
  for (int i = 6; i < c.num_inputs(); ++i) c.input(i).Merge(state);
  return state;
}

void GruShape(ShapeContext& c) {
  const Shape state = CheckGru(c);
  for (int i = 0; i < 4; ++i) c.set_output(i, state);
}

void GruGradShape(ShapeContext& c) {
  const Shape state = CheckGru(c);
  c.set_output(0, c.input(0));
  c.set_output(1, state);
  c.set_output(2, state);
  c.set_output(3, state.WithDim(1, MultiplyDims(2, state.dim(1))));
}

void ExpandGru(ExpansionContext& c) {
  const auto input = [&](int i) { return Term(c, c.input(i)); };
  const Term x = input(0);
  const Term h = input(1);
  const Term gates = Call("Sigmoid", {Call("MatMul", {Join(x, h), input(2)}) + input(4)});
  Node* halves = c.AddNode("Split", {c.Int(1), gates}, {{"num_split", 2}});
  const Term reset(c, halves->output(0));
  const Term update(c, halves->output(1));
  const Term candidate = Call("Tanh", {Call("MatMul", {Join(x, h * reset), input(3)}) + input(5)});
  c.set(0, reset);
  c.set(1, update);
  c.set(2, candidate);
  c.set(3, update * (h - candidate) + candidate);
}

void ExpandGruGrad(ExpansionContext& c) {
  const auto input = [&](int i) { return Term(c, c.input(i)); };
  const Term h = input(1);
  const Term reset = input(6);
  const Term update = input(7);
  const Term candidate = input(8);
  const Term dh = input(9);
  const Term d_candidate = Call("TanhGrad", {candidate, dh * (1 - update)});
  const auto [dx, d_reset_h] = Unjoin(Product(d_candidate, input(3), "transpose_b"), c.input(0));
  const Term d_gates = Join(Call("SigmoidGrad", {reset, d_reset_h * h}),
                            Call("SigmoidGrad", {update, dh * (h - candidate)}));
  const auto [dx_of_gates, dh_of_gates] =
      Unjoin(Product(d_gates, input(2), "transpose_b"), c.input(0));
  c.set(0, dx + dx_of_gates);
  c.set(1, dh_of_gates + d_reset_h * reset + dh * update);
  c.set(2, d_candidate);
  c.set(3, d_gates);
}

// As in TensorFlow, only the gradient of h counts.
void GruGradient(GradientContext& c) {
  Node* gradients =
      c.AddNode("GRUBlockCellGrad", {c.input(0), c.input(1), c.input(2), c.input(3), c.input(4),
                                     c.input(5), c.output(0), c.output(1), c.output(2), c.grad(3)});
  const Term x = InputTerm(c, 0);
  const Term h = InputTerm(c, 1);
  c.set(0, gradients->output(0));
  c.set(1, gradients->output(1));
  SetDenseGradients(c, 2, 4, Join(x, h), {c, gradients->output(3)});
  SetDenseGradients(c, 3, 5, Join(x, h * OutputTerm(c)), {c, gradients->output(2)});
}

OpDef& AddGruInputs(OpRegistry& ops, std::string_view name) {
  return AddTensors(ops.Add(name).Attr("T: {float}"), {"x", "h_prev", "w_ru", "w_c", "b_ru", "b_c"},
                    {});
}

void DefineOps(OpRegistry& ops) {
  AddTensors(AddGruInputs(ops, "GRUBlockCell"), {}, {"r", "u", "c", "h"})
      .Infer(GruShape)
      .Expand(ExpandGru)
      .Gradient(GruGradient);
  AddTensors(AddGruInputs(ops, "GRUBlockCellGrad"), {"r", "u", "c", "d_h"},
             {"d_x", "d_h_prev", "d_c_bar", "d_r_bar_u_bar"})
      .Infer(GruGradShape)
      .Expand(ExpandGruGrad);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace::cells
