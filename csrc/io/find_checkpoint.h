// From what a user calls a checkpoint to its files, in either format.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "io/checkpoint.h"

namespace headrace {

// The index of the bundle at `prefix`, or else what it matches as the name of a V1 checkpoint, in
// which only ? and * are wildcards. First completes a save that was cut short, if it may.
std::vector<std::string> FindCheckpoint(const std::string& prefix);

// If there is none, the error suggests the prefix that was likely meant.
std::shared_ptr<const Checkpoint> OpenCheckpoint(const std::string& prefix);

}  // namespace headrace
