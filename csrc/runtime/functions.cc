#include "runtime/functions.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "devices/variable.h"
#include "graph/function_body.h"
#include "runtime/tasks.h"

namespace headrace {
namespace {

constexpr size_t kMostExactPlans = 4;

bool IsSeeded(const Instruction& instruction) {
  const auto is_set = [&](std::string_view name) {
    const AttrValue* seed = instruction.node->attrs.Find(name);
    return seed != nullptr && *seed != AttrValue(0);
  };
  return is_set("seed") || is_set("seed2");
}

// Its body is a graph of its own, on a device of its own, so that the names of its nodes and of
// their state cannot meet the session's.
class PlannedFunction final : public CompiledFunction {
 public:
  PlannedFunction(const std::shared_ptr<FunctionRunner>& runner, std::shared_ptr<Executor> executor,
                  const Device& host, const NamedFunction& function,
                  std::span<const Tensor> captured)
      : executor_(std::move(executor)), device_(host.With(resources_)) {
    FunctionRunner::Install(runner, resources_);
    const std::vector<ArgDef>& inputs = DefinitionOf(function).inputs;
    if (captured.size() > inputs.size())
      throw InvalidArgument("Function ", function.name, " is given more inputs than it takes");
    Graph body;
    const Builder b(body);
    Signature signature;
    std::vector<Output> arguments;
    for (const ArgDef& input : inputs) {
      const size_t left = inputs.size() - arguments.size();
      const auto variable =
          left <= captured.size() ? CapturedVariable(captured[captured.size() - left]) : nullptr;
      const DType fed = variable ? DType::kResource : input.dtype;
      signature.feeds.push_back(b.Op("Placeholder", {}, {{"dtype", fed}}));
      arguments.push_back(variable ? Bind(b, variable, input.dtype) : signature.feeds.back());
    }
    Instance instance = Instantiate(b, function, arguments);
    signature.fetches = std::move(instance.results);
    signature.targets = std::move(instance.effects);
    num_results_ = signature.fetches.size();
    // Which plan a call gets depends on the calls before it, so all must give the same bits.
    const Optimization level = std::min(executor_->optimization, Optimization::kExact);
    Program program = Compile(body, signature, {{&device_, 1}, true, level});
    program.is_function = true;
    is_seeded_ = std::ranges::any_of(program.code, IsSeeded);
    prepared_.emplace(PreparedRun::kNoOwner, signature, std::move(program), level);
    prepared_->GeneralizeAfter(kMostExactPlans);
  }

  std::vector<Tensor> Call(Caller* caller, std::span<const Tensor> arguments) override {
    if (caller == nullptr) {
      Cancellation never;
      const RunOptions options;
      RunControl control(never, options, 0, nullptr);
      return Run(control, arguments);
    }
    return Run(static_cast<RunCaller*>(caller)->control(), arguments);
  }

  bool is_seeded() const override { return is_seeded_; }

 private:
  // The variable's handle or, for a ref variable, its value at the time of each call.
  Output Bind(const Builder& b, const std::shared_ptr<Variable>& variable, DType wanted) {
    const Attrs dtype = {{"dtype", variable->dtype()}};
    Attrs attrs = dtype;
    attrs.Set("shape", Shape::Unknown());
    const Output handle = b.Op("VarHandleOp", {}, attrs);
    resources_.FindOrCreate<Variable>(*handle.node->info(), [&]() -> Handle { return variable; });
    return wanted == DType::kResource ? handle : b.Op("ReadVariableOp", {handle}, dtype);
  }

  std::vector<Tensor> Run(RunControl& control, std::span<const Tensor> arguments) {
    std::vector<Tensor> results(num_results_);
    try {
      prepared_->CheckArguments(arguments, num_results_);
      executor_->Replay(*prepared_, arguments, results, control);
    } catch (const Error& error) {
      throw Error(error.code(), error.message());  // the session's graph has no such node to blame
    }
    return results;
  }

  const std::shared_ptr<Executor> executor_;
  ResourceStore resources_;
  const Device device_;
  std::optional<PreparedRun> prepared_;
  size_t num_results_ = 0;
  bool is_seeded_ = false;
};

class Runner final : public FunctionRunner, public std::enable_shared_from_this<Runner> {
 public:
  Runner(std::shared_ptr<Executor> executor, const Device& host)
      : executor_(std::move(executor)), host_(host.With(no_resources_)) {}

  std::shared_ptr<CompiledFunction> Compile(const NamedFunction& function,
                                            std::span<const Tensor> captured) override {
    return std::make_shared<PlannedFunction>(shared_from_this(), executor_, host_, function,
                                             captured);
  }

  std::unique_ptr<Task> Start(int64_t threads, const std::function<void(Caller&)>& body,
                              std::function<void()> wake) override {
    return StartTask(executor_, threads, body, std::move(wake));
  }

 private:
  std::shared_ptr<Executor> executor_;
  ResourceStore no_resources_;  // the runner may outlive those of the session
  Device host_;
};

}  // namespace

std::shared_ptr<FunctionRunner> MakeFunctionRunner(std::shared_ptr<Executor> executor,
                                                   const Device& host) {
  return std::make_shared<Runner>(std::move(executor), host);
}

}  // namespace headrace
