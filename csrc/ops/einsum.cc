// The op Einsum, for one operand or two. tf.einsum does not use it, but later graphs do.
#include <algorithm>
#include <iterator>
#include <map>
#include <string>
#include <vector>

#include "graph/expansion.h"
#include "graph/op_registry.h"
#include "ops/math_types.h"

namespace headrace {
namespace {

// A label is a character, or for an axis within an ellipsis its negative position from the end.
using Labels = Dims;

constexpr std::string_view kEllipsis = "...";

bool Has(const Labels& labels, int64_t label) { return std::ranges::count(labels, label) > 0; }

// The labels of one term, whose ellipsis stands for `hidden` axes.
Labels ParseTerm(std::string_view term, int64_t hidden) {
  Labels labels;
  const size_t ellipsis = term.find(kEllipsis);
  for (size_t i = 0; i < term.size(); ++i) {
    if (i == ellipsis) {
      for (int64_t position = -hidden; position < 0; ++position) labels.push_back(position);
      i += kEllipsis.size() - 1;
    } else if (std::string_view(".,->").find(term[i]) == std::string_view::npos) {
      labels.push_back(static_cast<unsigned char>(term[i]));
    } else {
      throw InvalidArgument("'", term, "' is not a list of subscripts");
    }
  }
  return labels;
}

struct Equation {
  Equation(std::string_view text, const std::vector<Shape>& shapes) {
    const size_t arrow = text.find("->");
    std::vector<std::string_view> terms = {text.substr(0, arrow)};
    if (const size_t comma = terms[0].find(','); comma != std::string_view::npos) {
      terms = {terms[0].substr(0, comma), terms[0].substr(comma + 1)};
    }
    if (arrow == std::string_view::npos || terms.size() != shapes.size()) {
      throw InvalidArgument("'", text, "' is not an equation for ", shapes.size(), " operands");
    }
    int64_t widest = 0;
    for (size_t i = 0; i < terms.size(); ++i) {
      const int64_t hidden = shapes[i].rank() - std::ssize(ParseTerm(terms[i], 0));
      widest = std::max(widest, hidden);
      inputs.push_back(ParseTerm(terms[i], hidden));
      AddSizes(inputs[i], shapes[i].WithRank(std::ssize(inputs[i])));
    }
    output = ParseTerm(text.substr(arrow + 2), widest);
    const bool drops_ellipsis = widest > 0 && !Has(output, -1);
    if (drops_ellipsis || std::ranges::any_of(output, [&](int64_t label) {
          return !sizes.contains(label) || std::ranges::count(output, label) > 1;
        })) {
      throw InvalidArgument("The result's subscripts in '", text, "' do not fit the operands");
    }
  }

  // Only the axes within an ellipsis broadcast.
  void AddSizes(const Labels& labels, const Shape& shape) {
    for (int axis = 0; axis < shape.rank(); ++axis) {
      const int64_t size = shape.dim(axis);
      int64_t& known = sizes.try_emplace(labels[axis], size).first->second;
      known = labels[axis] < 0 ? Shape{known}.Broadcast({size}).dim(0) : MergeDims(known, size);
    }
  }

  Shape ShapeOf(const Labels& labels) const {
    Dims dims;
    for (const int64_t label : labels) dims.push_back(sizes.at(label));
    return Shape(dims);
  }

  std::vector<Labels> inputs;
  Labels output;
  std::map<int64_t, int64_t> sizes;
};

void EinsumShape(ShapeContext& c) {
  std::vector<Shape> shapes;
  for (int i = 0; i < c.num_inputs(); ++i) {
    if (!c.input(i).has_rank()) return;
    shapes.push_back(c.input(i));
  }
  const Equation equation(c.attr("equation").AsString(), shapes);
  c.set_output(0, equation.ShapeOf(equation.output));
}

Labels Joined(Labels first, const Labels& second) {
  first.append(second);
  return first;
}

struct Operand {
  // With its axes in the given order, which has each label as often as `labels` does.
  Output Arranged(const Builder& b, const Labels& order) const {
    Dims axes;
    for (const int64_t label : order) {
      int64_t axis = 0;
      while (labels[axis] != label || Has(axes, axis)) ++axis;
      axes.push_back(axis);
    }
    return b.Op("Transpose", {value, b.Ints(axes)});
  }

  // Takes the diagonal of each repeated label, and sums over those that are not needed.
  void Reduce(const Builder& b, const Labels& needed) {
    for (const int64_t label : Labels(labels)) {
      Labels others;
      std::ranges::remove_copy(labels, std::back_inserter(others), label);
      if (others.size() + 1 == labels.size() && Has(needed, label)) continue;
      if (others.size() == labels.size()) continue;
      value = Arranged(b, Joined(others, Labels(labels.size() - others.size(), label)));
      for (size_t rank = labels.size(); rank > others.size() + 1; --rank) {
        value = b.Op("MatrixDiagPart", {value});
      }
      if (!Has(needed, label)) value = b.Op("Sum", {value, b.Int(-1)});
      labels = Has(needed, label) ? Joined(others, {label}) : others;
    }
  }

  // As a batch of matrices.
  Output Flattened(const Builder& b, const Equation& equation, const Labels& batch,
                   const Labels& rows, const Labels& columns) const {
    const Output arranged = Arranged(b, Joined(Joined(batch, rows), columns));
    const Shape matrix = {equation.ShapeOf(rows).num_elements(),
                          equation.ShapeOf(columns).num_elements()};
    const Shape shape = arranged.shape().Slice(0, std::ssize(batch)).Concat(matrix);
    return b.Op("Reshape", {arranged, b.Ints(shape.dims(), DType::kInt64)});
  }

  Output value;
  Labels labels;
};

Operand Contract(const Builder& b, const Equation& equation, const Operand& x, const Operand& y) {
  Labels batch;
  Labels summed;
  Labels rows;
  Labels columns;
  for (const int64_t label : x.labels) {
    (!Has(y.labels, label) ? rows : Has(equation.output, label) ? batch : summed).push_back(label);
  }
  for (const int64_t label : y.labels) {
    if (!Has(x.labels, label)) columns.push_back(label);
  }
  const Output product = b.Op("BatchMatMulV2", {x.Flattened(b, equation, batch, rows, summed),
                                                y.Flattened(b, equation, batch, summed, columns)});
  const Labels labels = Joined(Joined(batch, rows), columns);
  return {b.Op("Reshape", {product, b.Ints(equation.ShapeOf(labels).dims(), DType::kInt64)}),
          labels};
}

void ExpandEinsum(ExpansionContext& c) {
  std::vector<Shape> shapes = {c.input(0).shape()};
  if (c.num_inputs() == 2) shapes.push_back(c.input(1).shape());
  const Equation equation(c.attr("equation").AsString(), shapes);
  Operand result = {c.input(0), equation.inputs[0]};
  if (c.num_inputs() == 1) {
    result.Reduce(c, equation.output);
  } else {
    Operand other = {c.input(1), equation.inputs[1]};
    result.Reduce(c, Joined(equation.output, other.labels));
    other.Reduce(c, Joined(equation.output, result.labels));
    result = Contract(c, equation, result, other);
  }
  c.set(0, result.Arranged(c, equation.output));
}

void DefineOps(OpRegistry& ops) {
  ops.Add("Einsum")
      .Input("inputs: N * T")
      .Output("output: T")
      .Attr("equation: string")
      .Attr("N: int >= 1")
      .TypeAttr("T", kWideNumberTypes)
      .Infer(EinsumShape)
      .Expand(ExpandEinsum);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
