// What a traced run records of each step.
#pragma once

#include <chrono>
#include <span>
#include <vector>

#include "compiler/plan.h"
#include "runtime/options.h"

namespace headrace {

// One timing for each node of a step that has just taken `duration`. `producers` is the program's.
std::vector<RunReport::NodeTiming> TimingsOf(const Plan& plan, std::span<const int> producers,
                                             const Instruction& instruction,
                                             std::span<const Tensor> outputs,
                                             std::chrono::nanoseconds duration);

}  // namespace headrace
