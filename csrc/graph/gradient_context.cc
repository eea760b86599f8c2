#include "graph/gradient_context.h"

#include <utility>

#include "graph/idioms.h"

namespace headrace {

GradientContext::GradientContext(Builder builder, Node* node,
                                 std::vector<GradientValue> output_gradients)
    : Builder(std::move(builder)),
      node_(node),
      output_gradients_(std::move(output_gradients)),
      input_gradients_(node->inputs().size()) {}

Output GradientContext::grad(int i) const {
  const GradientValue& gradient = raw_grad(i);
  return gradient.is_sparse() ? ToDense(*this, gradient) : gradient.values;
}

}  // namespace headrace
