// What a gradient function sees.
#pragma once

#include <string_view>
#include <vector>

#include "graph/builder.h"

namespace headrace {

// A gradient: none, a dense tensor, or some rows of one (Python's IndexedSlices).
struct GradientValue {
  Output values;
  Output indices;      // set if sparse
  Output dense_shape;  // may be set if sparse

  explicit operator bool() const { return static_cast<bool>(values); }
  bool is_sparse() const { return static_cast<bool>(indices); }
};

// A Builder in the name scope of one node's gradient. A gradient function adds exactly as many
// nodes as TensorFlow 1.15's does, because the seeds of later random ops depend on the count.
class GradientContext : public Builder {
 public:
  GradientContext(Builder builder, Node* node, std::vector<GradientValue> output_gradients);

  Node* node() const { return node_; }
  const AttrValue& attr(std::string_view name) const { return node_->attr(name); }
  int num_inputs() const { return static_cast<int>(node_->inputs().size()); }
  Output input(int i) const { return node_->inputs().at(i); }
  Output output(int i = 0) const { return node_->output(i); }

  // The gradient of an output. If it is sparse, each call adds the nodes that make it dense.
  Output grad(int i = 0) const;
  const GradientValue& raw_grad(int i = 0) const { return output_gradients_.at(i); }

  // An input that is given no gradient has none.
  void set(int input, Output gradient) { input_gradients_.at(input) = {gradient, {}, {}}; }
  void set(int input, const GradientValue& gradient) { input_gradients_.at(input) = gradient; }
  const std::vector<GradientValue>& input_gradients() const { return input_gradients_; }

 private:
  Node* node_;
  std::vector<GradientValue> output_gradients_;
  std::vector<GradientValue> input_gradients_;
};

}  // namespace headrace
