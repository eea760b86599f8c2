#include "graph/shape_context.h"

#include <utility>

namespace headrace {

Tensor ValueFacts::KnownValue() const {
  if (!elements || std::ssize(*elements) != shape.num_elements()) return {};
  Dims values;
  for (const std::optional<int64_t>& element : *elements) {
    // A size too large for int32 is left for the kernel to report.
    if (!element || (dtype == DType::kInt32 && !std::in_range<int32_t>(*element))) return {};
    values.push_back(*element);
  }
  return Tensor::FromInts(dtype, shape, values);
}

std::vector<ValueFacts> ShapeContext::Infer() {
  outputs_.assign(node_.output_types.size(), {});
  for (size_t i = 0; i < outputs_.size(); ++i) outputs_[i].dtype = node_.output_types[i];
  try {
    if (const ShapeFn infer = node_.op->shape_function()) infer(*this);
  } catch (const Error& error) {
    std::vector<Shape> shapes;
    shapes.reserve(inputs_.size());
    for (const ValueFacts* input : inputs_) shapes.push_back(input->shape);
    throw Blame(error, node_, shapes);
  }
  return std::move(outputs_);
}

std::optional<Dims> ShapeContext::input_ints(int i) {
  const Tensor* value = input_value(i);
  if (value == nullptr) return std::nullopt;
  return value->ToInts();
}

std::optional<int64_t> ShapeContext::input_int(int i) {
  const std::optional<Dims> values = input_ints(i);
  if (!values) return std::nullopt;
  if (values->size() != 1) {
    throw InvalidArgument("Input ", i, " must be a scalar, but has shape ", input(i));
  }
  return (*values)[0];
}

std::optional<PartialInts> ShapeContext::input_elements(int i) {
  // Longer vectors are data rather than shapes, and not worth evaluating.
  constexpr int64_t kLongest = 2 * int64_t{kMaxRank};
  const Shape& shape = input(i);
  if (!kIndexTypes.contains(input_dtype(i)) || !shape.is_known() || shape.rank() > 1 ||
      shape.num_elements() > kLongest) {
    return std::nullopt;
  }
  if (const std::optional<Dims> values = input_ints(i)) {
    return PartialInts(values->begin(), values->end());
  }
  const std::optional<PartialInts>& elements = inputs_[i]->elements;
  if (elements && std::ssize(*elements) == shape.num_elements()) return elements;
  return PartialInts(shape.num_elements());
}

Shape ShapeContext::input_as_shape(int i) {
  const int64_t rank = input(i).WithRank(1).dim(0);
  if (rank == kUnknownDim) return Shape::Unknown();
  const std::optional<PartialInts> elements = input_elements(i);
  if (!elements) return Shape::UnknownOfRank(rank);
  Dims dims;
  for (const std::optional<int64_t>& size : *elements) {
    if (size && *size < 0) throw InvalidArgument("Dimension ", *size, " must be >= 0");
    dims.push_back(size.value_or(kUnknownDim));
  }
  return Shape(std::move(dims));
}

Shape ShapeContext::variable_shape(int i) const {
  const ValueFacts& facts = *inputs_[i];
  if (facts.dtype != DType::kResource) return facts.shape;
  return facts.contents.empty() ? Shape::Unknown() : facts.contents.front().shape;
}

void ShapeContext::set_output_elements(int i, PartialInts elements) {
  ValueFacts& output = outputs_.at(i);
  if (kIndexTypes.contains(output.dtype)) output.elements = std::move(elements);
}

void ShapeContext::set_output_contents(int i, std::vector<TensorType> contents) {
  outputs_.at(i).contents = std::move(contents);
}

void UnchangedShape(ShapeContext& c) {
  c.set_output(0, c.input(0));
  c.set_output_contents(0, c.input_facts(0).contents);
}

void MergedShape(ShapeContext& c) {
  Shape shape = c.input(0);
  for (int i = 1; i < c.num_inputs(); ++i) shape = shape.Merge(c.input(i));
  c.set_output(0, std::move(shape));
}

void BroadcastShape(ShapeContext& c) {
  Shape shape = c.input(0);
  for (int i = 1; i < c.num_inputs(); ++i) shape = shape.Broadcast(c.input(i));
  c.set_output(0, std::move(shape));
}

void ScalarShapes(ShapeContext& c) {
  for (int i = 0; i < c.num_outputs(); ++i) c.set_output(i, {});
}

}  // namespace headrace
