// What a shape function sees.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "graph/node_info.h"

namespace headrace {

// The elements of an integer scalar or vector, some of which may be unknown. This is how the 784
// of `reshape(x, [shape(x)[0], 784])` reaches the result's static shape.
using PartialInts = std::vector<std::optional<int64_t>>;

// What is known of a tensor before it is computed.
struct ValueFacts {
  DType dtype = DType::kInvalid;
  Shape shape = Shape::Unknown();
  std::optional<PartialInts> elements;
  // For a resource: the value of its variable, or the components of its queue.
  std::vector<TensorType> contents;

  // The value, if `elements` gives all of it. Otherwise absent.
  Tensor KnownValue() const;
};

class ShapeContext {
 public:
  ShapeContext(const NodeInfo& node, std::span<const ValueFacts* const> inputs)
      : node_(node), inputs_(inputs) {}
  virtual ~ShapeContext() = default;

  // Runs the node's shape function. An output that it does not set has an unknown shape.
  std::vector<ValueFacts> Infer();

  const NodeInfo& node() const { return node_; }
  const AttrValue& attr(std::string_view name) const { return node_.attr(name); }
  int num_inputs() const { return static_cast<int>(inputs_.size()); }
  int num_outputs() const { return static_cast<int>(outputs_.size()); }

  const Shape& input(int i) const { return inputs_[i]->shape; }
  DType input_dtype(int i) const { return BaseType(inputs_[i]->dtype); }
  const ValueFacts& input_facts(int i) const { return *inputs_[i]; }
  // The input's value, or null if it is not a constant.
  virtual const Tensor* input_value(int i) = 0;
  // All the elements of an int32 or int64 input, or its only one, if it is a constant.
  std::optional<Dims> input_ints(int i);
  std::optional<int64_t> input_int(int i);
  // What is known of the elements of an integer scalar or vector; nothing if its length is not.
  std::optional<PartialInts> input_elements(int i);
  // The shape that an integer vector describes. A size known to be negative is an error.
  Shape input_as_shape(int i);
  // The shape of the variable behind an input that is a ref or a handle.
  Shape variable_shape(int i) const;

  void set_output(int i, Shape shape) { outputs_.at(i).shape = std::move(shape); }
  // An output whose elements all become known this way is a constant, as Shape's often is.
  void set_output_elements(int i, PartialInts elements);
  void set_output_contents(int i, std::vector<TensorType> contents);

 private:
  const NodeInfo& node_;
  std::span<const ValueFacts* const> inputs_;
  std::vector<ValueFacts> outputs_;
};

// Shape functions that many ops share.
void UnchangedShape(ShapeContext& c);  // output 0 is like input 0
void MergedShape(ShapeContext& c);     // all inputs and output 0 have one shape
void BroadcastShape(ShapeContext& c);  // output 0 is the broadcast of all inputs
void ScalarShapes(ShapeContext& c);    // every output is a scalar

}  // namespace headrace
