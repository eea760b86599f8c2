// Combining and ordering gradients, any of which may be sparse.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "graph/gradient_context.h"

namespace headrace {

// How dense gradients are summed. The values are those of Python's AggregationMethod.
enum class Aggregation : uint8_t {
  kAddN = 0,        // one AddN for each device, and one over those
  kTree = 1,        // a chain of pairs
  kAccumulate = 2,  // one AddN where the shape is known, and otherwise a chain
};

// The sum of the gradients that reach `of`. It is sparse if they all are.
GradientValue SumGradients(const Builder& b, Output of, std::span<const GradientValue> terms,
                           Aggregation aggregation);

// tf.tuple: makes each of the gradients wait until all have been computed.
void GateGradients(const Builder& outer, std::span<GradientValue> gradients);

// The shape of a tensor or, for a handle, of its variable.
Output DynamicShape(const Builder& b, Output x);

// The gradient of an output that nothing differentiable consumes.
Output ZeroGradient(const Builder& b, Output of);

// Switch and Merge for gradients. The first returns the parts for false and for true.
std::vector<GradientValue> SwitchGradients(const Builder& b, const GradientValue& gradient,
                                           Output predicate, std::string_view name = "Switch");
GradientValue MergeGradients(const Builder& outer, std::vector<GradientValue> alternatives);

}  // namespace headrace
