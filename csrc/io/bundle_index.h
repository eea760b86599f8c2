// The table PREFIX.index of a bundle, which says where each tensor lies in the data files.
#pragma once

#include <cstdint>
#include <string>

#include "io/checkpoint.h"
#include "io/table.h"

namespace headrace {

// Fills `index`, and returns the number of shards.
int64_t ReadBundleIndex(const Table& table, CheckpointIndex& index);
void WriteBundleIndex(const std::string& path, const CheckpointIndex& index, int64_t num_shards);

}  // namespace headrace
