// The partial runs of the process, by handle. A handle is text, which callers may copy.
#pragma once

#include <memory>

#include "runtime/partial_run.h"

namespace headrace {

// The handle lives until it is dropped.
const char* KeepPartialRun(std::shared_ptr<PartialRun> run);
// Throws InvalidArgument if there is none.
std::shared_ptr<PartialRun> FindPartialRun(const char* handle);
void DropPartialRun(const char* handle);

}  // namespace headrace
