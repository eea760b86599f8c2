// A graph, and short ways to build on it.
#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <vector>

#include "base/function_ref.h"
#include "graph/builder.h"

namespace headrace {

// The code of the Error that `action` throws, or kOk.
inline Code CodeOf(FunctionRef<void()> action) {
  try {
    action();
  } catch (const Error& error) {
    return error.code();
  }
  return Code::kOk;
}

inline Tensor Floats(Shape shape, double value) {
  return Tensor::Filled(DType::kFloat32, std::move(shape), value);
}

class GraphFixture : public testing::Test {
 public:
  Output Input(Shape shape = Shape::Unknown(), DType dtype = DType::kFloat32) const {
    return b.Op("Placeholder", {}, {{"dtype", dtype}, {"shape", std::move(shape)}});
  }

  Output Var(Shape shape) const {
    return b.Op("VariableV2", {}, {{"dtype", DType::kFloat32}, {"shape", std::move(shape)}});
  }

  Output Queue() const {
    return b.Op("FIFOQueueV2", {},
                {{"component_types", std::vector{DType::kFloat32}}, {"capacity", 4}});
  }

  Output Dequeue(Output queue) const {
    return b.Op("QueueDequeueV2", {queue}, {{"component_types", std::vector{DType::kFloat32}}});
  }

  Builder On(std::string device) const { return Builder(*graph, {.device = std::move(device)}); }

  std::shared_ptr<Graph> graph = std::make_shared<Graph>();
  Builder b{*graph};
};

}  // namespace headrace
