// Ops that are built out of other ops, and so need no kernel of their own. The user's graph keeps
// the op itself: it is expanded only once its shape function has accepted exact shapes.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "graph/builder.h"

namespace headrace {

// What an expansion function sees: a Builder over a graph of its own. The inputs have exact shapes,
// and the kHost ones are constants. The function adds stateless nodes only, and sets every output.
class ExpansionContext : public Builder {
 public:
  ExpansionContext(Builder builder, const NodeInfo& node, std::span<const Output> inputs,
                   std::span<Output> outputs)
      : Builder(std::move(builder)), node_(node), inputs_(inputs), outputs_(outputs) {}

  const NodeInfo& node() const { return node_; }
  const AttrValue& attr(std::string_view name) const { return node_.attr(name); }
  int num_inputs() const { return static_cast<int>(inputs_.size()); }
  Output input(int i) const { return inputs_[i]; }
  void set(int output, Output value) { outputs_[output] = value; }

 private:
  const NodeInfo& node_;
  std::span<const Output> inputs_;
  std::span<Output> outputs_;
};

// The graph that stands for one node. Node i is input i, and each node follows its inputs.
struct Expansion {
  struct Input {
    TensorType type;
    Tensor value;  // if it is known
  };

  Expansion(const NodeInfo& node, std::span<const Input> inputs);

  Graph graph;
  std::vector<Output> outputs;
};

}  // namespace headrace
