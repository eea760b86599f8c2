#include "graph/loop_gradient.h"

#include <array>

#include "graph/gradient_values.h"
#include "graph/idioms.h"

namespace headrace {
namespace {

// Whether zeros like `x` can be spelled out in a Const.
bool HasConstantZeros(Output x) { return x.shape().is_known() && kPlainTypes.contains(x.dtype()); }

Output ConstantZeros(const Builder& b, DType dtype, const Shape& shape,
                     std::string_view name = {}) {
  return b.Const(Tensor::Filled(BaseType(dtype), shape, 0), name);
}

// What is known of the shape of a tensor or, for a handle, of its variable.
Shape ValueShape(Output x) {
  if (x.dtype() != DType::kResource) return x.shape();
  const std::vector<TensorType>& contents = x.facts().contents;
  return contents.empty() ? Shape::Unknown() : contents[0].shape;
}

Output DenseShape(const Builder& b, Output x, DType dtype) {
  if (ValueShape(x).is_known()) return b.Ints(ValueShape(x).dims(), dtype);
  return CastTo(b, DynamicShape(b, x), dtype);
}

Output RowShape(const Builder& b, Output x) {
  if (x.dtype() == DType::kResource && ValueShape(x).is_known()) {
    return b.Ints(ValueShape(x).Slice(1).dims());
  }
  return b.Op("StridedSlice", {DynamicShape(b, x), b.Ints({1}), b.Ints({0}), b.Ints({1})},
              {{"end_mask", 1}});
}

Shape WithAnyRows(const Shape& shape) {
  return shape.has_rank() ? shape.WithDim(0, kUnknownDim) : shape;
}

}  // namespace

LoopGradient::LoopGradient(const Builder& b, WhileContext* forward, const LoopGradient* around)
    : backward_(around == nullptr
                    ? BackwardLoop::Add(b, forward, nullptr)
                    : BackwardLoop::Add(around->Inside(b), forward, around->backward_)),
      outside_(b.WithoutControlInputs().InContext(backward_->outer())) {}

Output LoopGradient::FinalZeros(const LoopVariable& variable) const {
  const Output last = variable.exit->output(0);
  if (HasConstantZeros(last)) return Filled(outside_, last.shape(), last.dtype(), 0);
  if (backward_->around() == nullptr || !kPlainTypes.contains(last.dtype())) {
    return ZeroGradient(outside_, last);
  }
  const Output shape = outside_.InContext(last.node->context()).Op("Shape", {last});
  return Filled(outside_, shape, last.dtype(), 0);
}

Output LoopGradient::Zeros(const Builder& b, Output of) const {
  // Zeros for the unused side of a Switch must exist only when the other branch is taken.
  const CondContext* cond = IsFormOf(of.node, "Switch") ? CondContext::Of(of.node) : nullptr;
  const auto when_unused = [&](Output value) {
    return cond == nullptr ? value : AddSwitch(b, value, cond->predicate())[of.index];
  };
  if (HasConstantZeros(of)) return when_unused(ConstantZeros(b, of.dtype(), of.shape()));
  if (!kPlainTypes.contains(of.dtype())) {
    return when_unused(ZeroGradient(b, cond == nullptr ? of : of.node->inputs()[0]));
  }
  if (cond == nullptr) return Filled(b, b.Op("Shape", {of}), of.dtype(), 0);
  const Builder before = b.InContext(cond->outer());
  const Output unused = AddSwitch(before, of.node->inputs()[0], cond->predicate())[of.index];
  const Output shape = before.Op("Shape", {unused});
  const Output zeros =
      Filled(b, backward_->SaveUnlessTaken(shape, *cond, b.scope().prefix), of.dtype(), 0);
  b.graph().RefineShape(zeros, of.shape());
  return zeros;
}

Output LoopGradient::Enter(const LoopVariable& variable,
                           const GradientValue& final_gradient) const {
  const Output value = variable.in_condition();
  const Shape shape = value.dtype() == DType::kResource ? Shape::Unknown() : value.shape();
  return backward_->Enter(outside_, ToDense(outside_, final_gradient), shape, "b_exit");
}

Output LoopGradient::Open(const LoopVariable& variable, Output entered, bool gate) {
  LoopVariable& gradient = backward_->AddVariable(outside_, entered);
  open_[&variable] = &gradient;
  if (gate) {
    // Only one side of a Switch is ever live, so nothing reads these. They are there to be counted.
    std::array<GradientValue, 2> sides = {{{gradient.fork->output(0)}, {gradient.in_body()}}};
    GateGradients(Inside(outside_), sides);
  }
  return gradient.in_body();
}

Output LoopGradient::Close(const LoopVariable& variable, const GradientValue& gradient) {
  LoopVariable& open = *open_.at(&variable);
  const Output entered = open.enter->output(0);
  Output next;
  if (gradient) {
    next = ToDense(Inside(outside_), gradient);
  } else if (HasConstantZeros(entered)) {
    next = ConstantZeros(Inside(outside_), entered.dtype(), entered.shape());
  } else {
    next = Filled(outside_, outside_.Op("Shape", {open.enter->inputs()[0]}), entered.dtype(), 0);
  }
  backward_->Continue(outside_, open, next);
  return backward_->Exit(outside_, open);
}

LoopVariable& LoopGradient::AddAccumulator(Output initial, const Shape& invariant) {
  return backward_->AddVariable(outside_, backward_->Enter(outside_, initial, invariant, "b_acc"));
}

Output LoopGradient::Finish(LoopVariable& accumulator, Output next_value) {
  backward_->Continue(outside_, accumulator, next_value);
  return backward_->Exit(outside_, accumulator, "b_acc");
}

GradientValue LoopGradient::Accumulate(const Builder& b, const Node* enter,
                                       const GradientValue& gradient) {
  const Output source = enter->inputs()[0];
  if (gradient.is_sparse()) return AccumulateRows(b, source, gradient);
  const Output term = gradient.values;
  Output zeros;
  if (HasConstantZeros(term)) {
    zeros = ConstantZeros(outside_, term.dtype(), term.shape(), "b_acc");
  } else {
    const Builder before = outside_.InContext(backward_->forward()->outer());
    zeros = Filled(outside_, DynamicShape(before, source), term.dtype(), 0);
  }
  LoopVariable& sum = AddAccumulator(zeros, zeros.shape());
  return {Finish(sum, b.Op("Add", {sum.in_body(), term})), {}, {}};
}

// The rows of all iterations, one after another. The first is a row of zeros at index 0.
GradientValue LoopGradient::AccumulateRows(const Builder& b, Output source,
                                           const GradientValue& gradient) {
  const auto appended = [&](Output first, Output rows) {
    LoopVariable& all = AddAccumulator(first, WithAnyRows(first.shape()));
    return Finish(all, b.Op("ConcatV2", {all.in_body(), rows, b.Int(0)}, {}, "concat"));
  };
  const Builder& o = outside_;
  const Output values = gradient.values;
  Output first_row;
  if (HasConstantZeros(values)) {
    first_row = ConstantZeros(o, values.dtype(), values.shape().WithDim(0, 1), "b_acc");
  } else {
    const Output row_shape = RowShape(o, source);
    first_row = Filled(o, o.Op("ConcatV2", {o.Ints({1}), row_shape, o.Int(0)}), values.dtype(), 0);
  }
  GradientValue sum;
  sum.indices = appended(o.Ints({0}, gradient.indices.dtype()), gradient.indices);
  sum.values = appended(first_row, values);
  if (const Output shape = gradient.dense_shape) {
    const Output first = DenseShape(o, source, shape.dtype());
    LoopVariable& largest = AddAccumulator(first, first.shape());
    sum.dense_shape = Finish(largest, b.Op("Maximum", {shape, largest.in_body()}));
  }
  return sum;
}

}  // namespace headrace
