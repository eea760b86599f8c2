#pragma once

#include <vector>

#include "compiler/program.h"
#include "runtime/options.h"

namespace headrace {

// The program as one graph for each device, with fused groups taken apart again.
std::vector<RunReport::Partition> DescribePartitions(const Program& program);

}  // namespace headrace
