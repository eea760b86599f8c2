#include "devices/kernel.h"

#include "devices/device.h"

namespace headrace {

ThreadPool& BindContext::pool() const { return device_.pool(); }

}  // namespace headrace
