// The fused LSTM cell and block that graphs built with tf.contrib.rnn carry.
#include <array>
#include <tuple>
#include <utility>
#include <vector>

#include "graph/expansion.h"
#include "ops/cell_support.h"

namespace headrace::cells {
namespace {

using array::Concat;

constexpr DTypeSet kCellTypes = {DType::kFloat16, DType::kFloat32};

// The inputs of an LSTM op, counted from x.
enum LstmInput : uint8_t { kX, kCsPrev, kHPrev, kW, kWci, kWcf, kWco, kB, kLstmInputs };
enum LstmResult : uint8_t { kI, kCs, kF, kO, kCi, kCo, kH, kLstmResults };

// A cell takes one step. A block takes a sequence of them, whose length is its first input.
bool IsBlock(const NodeInfo& node) { return node.op->inputs()[0].name == "seq_len_max"; }

// Checks the inputs up to the bias, and returns the shape of the results.
Shape CheckLstm(const ShapeContext& c) {
  const int first = IsBlock(c.node()) ? 1 : 0;
  if (first == 1) c.input(0).WithRank(0);
  const auto input = [&](int i) { return c.input(first + i); };
  const Shape x = input(kX).WithRank(2 + first);
  const Shape state = input(kCsPrev).Merge(input(kHPrev)).Merge({x.dim(-2), kUnknownDim});
  const int64_t gates = MergeDims(input(kB).WithRank(1).dim(0), MultiplyDims(4, state.dim(1)));
  input(kW).Merge({AddDims(x.dim(-1), state.dim(1)), gates});
  const int64_t units = gates == kUnknownDim ? gates : gates / 4;
  for (const int i : {kWci, kWcf, kWco}) {
    if (c.attr("use_peephole").AsBool()) input(i).Merge({units});
  }
  return x.Slice(0, first).Concat({state.dim(0), units});
}

void LstmShape(ShapeContext& c) {
  const Shape result = CheckLstm(c);
  for (int i = 0; i < c.num_outputs(); ++i) c.set_output(i, result);
}

void LstmGradShape(ShapeContext& c) {
  const Shape result = CheckLstm(c);
  const int first = IsBlock(c.node()) ? 1 : 0;
  for (int i = first + kLstmInputs; i < c.num_inputs(); ++i) c.input(i).Merge(result);
  if (first == 1) {
    for (int i = 0; i < kLstmInputs; ++i) c.set_output(i, c.input(1 + i));
    return;
  }
  c.set_output(0, result);
  c.set_output(1, result.WithDim(1, MultiplyDims(4, result.dim(1))));
  for (int i = 0; i < 3; ++i) c.set_output(2 + i, c.input(kWci + i));
}

// As in TensorFlow, only the gradients of cs and h count, and the clipping of cs is passed over.
Node* AddLstmGrad(const GradientContext& c, std::string_view op, int forward_outputs) {
  std::vector<Output> inputs(c.num_inputs());
  for (int i = 0; i < c.num_inputs(); ++i) inputs[i] = c.input(i);
  for (int i = 0; i < forward_outputs; ++i) inputs.push_back(c.output(i));
  inputs.push_back(c.grad(kCs));
  inputs.push_back(c.grad(kH));
  return c.AddNode(op, std::move(inputs), {{"use_peephole", c.attr("use_peephole")}});
}

void BlockGradient(GradientContext& c) {
  Node* gradients = AddLstmGrad(
      c, c.node()->type() == "BlockLSTM" ? "BlockLSTMGrad" : "BlockLSTMGradV2", kLstmResults);
  for (int i = 0; i < kLstmInputs; ++i) c.set(1 + i, gradients->output(i));
}

void CellGradient(GradientContext& c) {
  Node* gradients = AddLstmGrad(c, "LSTMBlockCellGrad", kH);
  const Term gates(c, gradients->output(1));
  const auto [dx, dh] = Unjoin(Product(gates, InputTerm(c, kW), "transpose_b"), c.input(kX));
  c.set(kX, dx.value());
  c.set(kHPrev, dh.value());
  c.set(kCsPrev, gradients->output(0));
  for (int i = 0; i < 3; ++i) c.set(kWci + i, gradients->output(2 + i));
  SetDenseGradients(c, kW, kB, Join(InputTerm(c, kX), InputTerm(c, kHPrev)), gates);
}

// Expands an LSTM op. A block is unrolled, and everything is computed in float32.
class Lstm {
 public:
  explicit Lstm(ExpansionContext& c)
      : c_(c),
        first_(IsBlock(c.node()) ? 1 : 0),
        has_peepholes_(c.attr("use_peephole").AsBool()),
        forget_gate_(c.node().op->name().ends_with("V2") ? 1 : 2) {
    for (int i = first_; i < c.num_inputs(); ++i) {
      inputs_.emplace_back(c, CastTo(c, c.input(i), DType::kFloat32));
    }
    if (first_ == 0) return;
    length_ = c.graph().StaticValue(c.input(0)).ToInts()[0];
    steps_ = c.input(1).shape().dim(0);
    if (length_ < 0 || length_ > steps_) {
      throw InvalidArgument("seq_len_max is ", length_, ", but there are ", steps_, " steps");
    }
  }

  void Forward() {
    std::array<std::vector<Output>, kLstmResults> results;
    Term cs = inputs_[kCsPrev];
    Term h = inputs_[kHPrev];
    for (int t = 0; t < length_; ++t) {
      const auto step = Step(At(kX, t), cs, h);
      for (int i = 0; i < kLstmResults; ++i) results[i].push_back(step[i]);
      cs = step[kCs];
      h = step[kH];
    }
    for (int i = 0; i < kLstmResults; ++i) Set(i, Sequence(results[i], inputs_[kCsPrev]));
  }

  void BackwardCell() {
    const int last = std::ssize(inputs_) - 1;
    const auto gradients = StepBack(0, inputs_[kCsPrev], inputs_[last - 1], inputs_[last]);
    for (int i = 0; i < std::ssize(gradients); ++i) Set(i, gradients[i]);
  }

  void BackwardBlock() {
    const int last = std::ssize(inputs_) - 1;
    std::vector<Term> totals;
    totals.reserve(kLstmInputs);
    for (int i = 0; i < kLstmInputs; ++i) totals.emplace_back(c_, ZerosLike(c_, inputs_[i]));
    std::vector<Output> dx(length_);
    for (int t = length_ - 1; t >= 0; --t) {
      const Term cs_prev = t == 0 ? inputs_[kCsPrev] : ResultAt(kCs, t - 1);
      const Term h_prev = t == 0 ? inputs_[kHPrev] : ResultAt(kH, t - 1);
      const auto [dcs, d_gates, d_wci, d_wcf, d_wco] =
          StepBack(t, cs_prev, totals[kCsPrev] + At(last - 1, t), totals[kHPrev] + At(last, t));
      const Term x = At(kX, t);
      std::tie(dx[t], totals[kHPrev]) = Unjoin(Product(d_gates, inputs_[kW], "transpose_b"), x);
      totals[kCsPrev] = dcs;
      totals[kW] = totals[kW] + Product(Join(x, h_prev), d_gates, "transpose_a");
      totals[kWci] = totals[kWci] + d_wci;
      totals[kWcf] = totals[kWcf] + d_wcf;
      totals[kWco] = totals[kWco] + d_wco;
      totals[kB] = totals[kB] + SumOfRows(d_gates);
    }
    Set(kX, length_ == 0 ? totals[kX] : Sequence(dx, {c_, dx[0]}));
    for (int i = kCsPrev; i < kLstmInputs; ++i) Set(i, totals[i]);
  }

 private:
  std::array<Term, kLstmResults> Step(const Term& x, const Term& cs_prev,
                                      const Term& h_prev) const {
    const Term sums = Call("MatMul", {Join(x, h_prev), inputs_[kW]}) + inputs_[kB];
    Node* parts = c_.AddNode("Split", {c_.Int(1), sums}, {{"num_split", 4}});
    const auto part = [&](int i) { return Term(c_, parts->output(i)); };
    const auto gate = [&](const Term& sum, int peephole, const Term& cs) {
      return Call("Sigmoid", {has_peepholes_ ? sum + cs * inputs_[peephole] : sum});
    };
    const AttrValue* forget_bias = c_.node().attrs.Find("forget_bias");
    const Term i = gate(part(0), kWci, cs_prev);
    const Term f = gate(part(forget_gate_) + (forget_bias == nullptr ? 0 : forget_bias->AsFloat()),
                        kWcf, cs_prev);
    const Term ci = Call("Tanh", {part(3 - forget_gate_)});
    Term cs = ci * i + cs_prev * f;
    if (const float clip = c_.attr("cell_clip").AsFloat(); clip > 0) {
      cs = Call("Maximum", {Call("Minimum", {cs, cs.Constant(clip)}), cs.Constant(-clip)});
    }
    const Term o = gate(part(3), kWco, cs);
    const Term co = Call("Tanh", {cs});
    return {i, cs, f, o, ci, co, co * o};
  }

  // The gradients of the previous cs, of the gates' sums, and of the three peepholes.
  std::array<Term, 5> StepBack(int t, const Term& cs_prev, const Term& cs_grad,
                               const Term& dh) const {
    const auto result = [&](int i) { return ResultAt(i, t); };
    const auto with_peephole = [&](const Term& dcs, const Term& d_gate, int peephole) {
      return has_peepholes_ ? dcs + d_gate * inputs_[peephole] : dcs;
    };
    const auto d_peephole = [&](const Term& d_gate, int peephole, const Term& cs) {
      return has_peepholes_ ? SumOfRows(d_gate * cs) : Term(c_, ZerosLike(c_, inputs_[peephole]));
    };
    const Term d_o = Call("SigmoidGrad", {result(kO), dh * result(kCo)});
    const Term dcs =
        with_peephole(Call("TanhGrad", {result(kCo), dh * result(kO)}) + cs_grad, d_o, kWco);
    const Term d_i = Call("SigmoidGrad", {result(kI), dcs * result(kCi)});
    const Term d_f = Call("SigmoidGrad", {result(kF), dcs * cs_prev});
    const Term d_ci = Call("TanhGrad", {result(kCi), dcs * result(kI)});
    std::vector<Output> d_gates = {d_i, d_ci, d_ci, d_o};
    d_gates[forget_gate_] = d_f;
    return {with_peephole(with_peephole(dcs * result(kF), d_i, kWci), d_f, kWcf),
            Term(c_, Concat(c_, std::move(d_gates), 1)), d_peephole(d_i, kWci, cs_prev),
            d_peephole(d_f, kWcf, cs_prev), d_peephole(d_o, kWco, result(kCs))};
  }

  Term SumOfRows(const Term& x) const { return {c_, c_.Op("Sum", {x, c_.Int(0)})}; }
  // An input at one step.
  Term At(int input, int t) const {
    return first_ == 0 ? inputs_[input] : Term(c_, array::Element(c_, inputs_[input], t));
  }
  // For a gradient op, whose inputs go on with the results of the forward one.
  Term ResultAt(int result, int t) const { return At(kLstmInputs + result, t); }
  // The inverse of At. The steps that are not taken are zeros of the shape of `like`.
  Term Sequence(std::vector<Output> parts, const Term& like) const {
    if (first_ == 0) return {c_, parts[0]};
    const Output zeros = ZerosLike(c_, like);
    if (steps_ == 0) return {c_, Filled(c_, Shape{0}.Concat(zeros.shape()), DType::kFloat32, 0)};
    parts.resize(steps_, zeros);
    return {c_, c_.Op("Pack", std::move(parts))};
  }
  void Set(int output, const Term& value) {
    c_.set(output, CastTo(c_, value, c_.attr("T").AsType()));
  }

  ExpansionContext& c_;
  int first_;
  bool has_peepholes_;
  int forget_gate_;  // its place among the four; the cell's input has the other in the middle
  int64_t steps_ = 1;
  int64_t length_ = 1;  // how many of them are taken
  std::vector<Term> inputs_;
};

OpDef& AddLstmInputs(OpRegistry& ops, std::string_view name) {
  OpDef& op = ops.Add(name).TypeAttr("T", kCellTypes);
  if (name.starts_with("Block")) op.Input("seq_len_max: int64", InputUse::kHost);
  return AddTensors(op, {"x", "cs_prev", "h_prev", "w", "wci", "wcf", "wco", "b"}, {});
}

OpDef& AddLstm(OpRegistry& ops, std::string_view name) {
  return AddTensors(AddLstmInputs(ops, name), {}, {"i", "cs", "f", "o", "ci", "co", "h"})
      .Attr("use_peephole: bool = false")
      .Infer(LstmShape)
      .Expand([](ExpansionContext& c) { Lstm(c).Forward(); });
}

OpDef& AddLstmGradInputs(OpRegistry& ops, std::string_view name) {
  return AddTensors(AddLstmInputs(ops, name), {"i", "cs", "f", "o", "ci", "co"}, {})
      .Attr("use_peephole: bool")
      .Infer(LstmGradShape);
}

void DefineOps(OpRegistry& ops) {
  AddLstm(ops, "LSTMBlockCell")
      .Attr("forget_bias: float = 1.0")
      .Attr("cell_clip: float = 3.0")
      .Gradient(CellGradient);
  AddLstm(ops, "BlockLSTM")
      .Attr("forget_bias: float = 1.0")
      .Attr("cell_clip: float = 3.0")
      .Gradient(BlockGradient);
  AddLstm(ops, "BlockLSTMV2").Attr("cell_clip: float = 0.0").Gradient(BlockGradient);
  AddTensors(AddLstmGradInputs(ops, "LSTMBlockCellGrad"), {"cs_grad", "h_grad"},
             {"cs_prev_grad", "dicfo", "wci_grad", "wcf_grad", "wco_grad"})
      .Expand([](ExpansionContext& c) { Lstm(c).BackwardCell(); });
  for (const char* name : {"BlockLSTMGrad", "BlockLSTMGradV2"}) {
    AddTensors(AddLstmGradInputs(ops, name), {"h", "cs_grad", "h_grad"},
               {"x_grad", "cs_prev_grad", "h_prev_grad", "w_grad", "wci_grad", "wcf_grad",
                "wco_grad", "b_grad"})
        .Expand([](ExpansionContext& c) { Lstm(c).BackwardBlock(); });
  }
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace::cells
