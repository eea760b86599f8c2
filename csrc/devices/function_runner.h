// How a kernel runs the functions of its graph, and threads of its own. The runtime implements it.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "devices/kernel.h"
#include "devices/resource_store.h"

namespace headrace {

// The run or the task that some work is being done for.
class Caller {
 public:
  // Throws if the work is no longer wanted, as after a timeout, Ctrl-C or the session's end.
  virtual void Check() = 0;

 protected:
  ~Caller() = default;
};

// The run that is calling a stateful kernel.
Caller& CallerOf(KernelContext& k);

// Whether the error comes from outside, as those of Caller::Check do, and is no fault of the data.
inline bool IsInterruption(const Error& error) {
  return error.code() == Code::kCancelled || error.code() == Code::kDeadlineExceeded ||
         error.code() == Code::kAborted;
}

// Whether an op hands its input on to one of its functions, which TensorFlow's signatures tell by
// the input's name. For a variable the kernel then gets a Handle to the Variable, not its value.
bool IsCaptured(const NodeInfo& node, int input);

// A function, compiled once. It has random streams of its own. Safe to share between threads.
class CompiledFunction {
 public:
  virtual ~CompiledFunction() = default;

  // The arguments are only borrowed. Without a caller nothing cancels the call.
  virtual std::vector<Tensor> Call(Caller* caller, std::span<const Tensor> arguments) = 0;
  // Whether it draws repeatable random numbers, so that the order of the calls matters.
  virtual bool is_seeded() const = 0;
};

// Some threads. Destroying it cancels their Callers and waits for them to end, though not for
// long: the host's code may be holding one up. So their body must own all that it uses.
class Task {
 public:
  virtual ~Task() = default;
};

// It may outlive its session, whose end cancels the tasks.
class FunctionRunner : public Resource {
 public:
  static std::shared_ptr<FunctionRunner> Of(const Device& device);
  // Makes this the runner of the devices that have `resources`.
  static void Install(std::shared_ptr<FunctionRunner> runner, ResourceStore& resources);

  // `captured` has a value for each of the function's last arguments. Those that are variables
  // are bound now, and what a call gives for them is ignored.
  virtual std::shared_ptr<CompiledFunction> Compile(const NamedFunction& function,
                                                    std::span<const Tensor> captured) = 0;
  // `body` must not throw. `wake` is called when the task is cancelled, to end a wait in it.
  virtual std::unique_ptr<Task> Start(int64_t threads, const std::function<void(Caller&)>& body,
                                      std::function<void()> wake) = 0;
};

// The variable that a captured input stands for, or null.
std::shared_ptr<Variable> CapturedVariable(const Tensor& captured);

}  // namespace headrace
