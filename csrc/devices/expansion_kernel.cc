#include "devices/expansion_kernel.h"

#include <memory>
#include <vector>

#include "graph/expansion.h"

namespace headrace {

Kernel BindExpansion(BindContext& b) {
  std::vector<Expansion::Input> inputs;
  for (int i = 0; i < b.num_inputs(); ++i) {
    const bool is_host = b.node().input_uses[i] == InputUse::kHost;
    inputs.push_back({b.input(i), is_host ? b.input_value(i).Clone() : Tensor()});
  }
  const auto expansion = std::make_shared<Expansion>(b.node(), inputs);
  return [expansion, inputs](KernelContext& k) {
    std::vector<std::vector<Tensor>> results(expansion->graph.num_nodes());  // by node
    const auto value_of = [&](Output output) { return results[output.node->id()][output.index]; };
    for (int id = 0; id < std::ssize(results); ++id) {
      if (id < std::ssize(inputs)) {
        const TensorType& type = inputs[id].type;
        results[id] = {type.bytes() == 0 ? Tensor(type) : Tensor::Borrow(type, k.input(id))};
        continue;
      }
      const Node& piece = *expansion->graph.node(id);
      std::vector<Tensor> operands;
      for (const Output& input : piece.inputs()) operands.push_back(value_of(input));
      results[id] = EvaluateNode(piece.info(), operands);
    }
    // A copy, because a result may be a view of an input.
    for (int i = 0; i < std::ssize(expansion->outputs); ++i)
      k.SetOutput(i, value_of(expansion->outputs[i]).Clone());
  };
}

}  // namespace headrace
