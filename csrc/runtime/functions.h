#pragma once

#include <memory>

#include "devices/device.h"
#include "devices/function_runner.h"
#include "runtime/executor.h"

namespace headrace {

// Its functions run on a device like `host`.
std::shared_ptr<FunctionRunner> MakeFunctionRunner(std::shared_ptr<Executor> executor,
                                                   const Device& host);

}  // namespace headrace
