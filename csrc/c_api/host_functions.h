#pragma once

#include "devices/host_function.h"
#include "headrace/c_api.h"

namespace headrace {

// `release`, unless null, is called when the last copy of the result goes, or at once if it throws.
HostFunction ToHostFunction(HR_HostFunction function, void* arg, void (*release)(void*));

}  // namespace headrace
