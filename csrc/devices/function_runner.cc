#include "devices/function_runner.h"

#include <utility>

#include "devices/device.h"
#include "devices/variable.h"

namespace headrace {
namespace {

// No node can have this name.
NodeInfo RunnerKey() { return {.name = "<function runner>"}; }

}  // namespace

bool IsCaptured(const NodeInfo& node, int input) {
  for (const ArgDef& arg : node.op->inputs()) {
    input -= arg.Count(node.attrs);
    if (input < 0) return arg.name.ends_with("other_arguments") || arg.name.ends_with("other_args");
  }
  return false;
}

std::shared_ptr<FunctionRunner> FunctionRunner::Of(const Device& device) {
  return device.resources().FindOrCreate<FunctionRunner>(
      RunnerKey(), []() -> Handle { throw Cancelled("Session has been closed."); });
}

void FunctionRunner::Install(std::shared_ptr<FunctionRunner> runner, ResourceStore& resources) {
  resources.FindOrCreate<FunctionRunner>(RunnerKey(),
                                         [&]() -> Handle { return std::move(runner); });
}

std::shared_ptr<Variable> CapturedVariable(const Tensor& captured) {
  if (captured.dtype() != DType::kResource || !captured.shape().is_scalar()) return nullptr;
  return std::dynamic_pointer_cast<Variable>(*captured.data<Handle>());
}

}  // namespace headrace
