// Checkpoints of the first version: a table for each shard, which holds its tensors as messages.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "io/checkpoint.h"

namespace headrace {

// `files` are those that match `pattern`.
std::shared_ptr<const Checkpoint> OpenV1Checkpoint(const std::string& pattern,
                                                   std::span<const std::string> files);

// Replaces one file as a whole, or not at all.
void WriteV1Checkpoint(const std::string& path, std::span<const SavedTensor> tensors);

}  // namespace headrace
