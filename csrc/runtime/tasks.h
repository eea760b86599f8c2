#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "devices/function_runner.h"
#include "runtime/executor.h"

namespace headrace {

// See FunctionRunner::Start.
std::unique_ptr<Task> StartTask(std::shared_ptr<Executor> executor, int64_t threads,
                                const std::function<void(Caller&)>& body,
                                std::function<void()> wake);

}  // namespace headrace
