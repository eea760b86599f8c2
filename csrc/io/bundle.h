// Checkpoints of the second version: PREFIX.index, and a file PREFIX.data-* for each shard.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "io/checkpoint.h"

namespace headrace {

inline constexpr std::string_view kIndexSuffix = ".index";
inline constexpr std::string_view kDataSuffix = ".data";

// The result keeps reading the same files, even if a later save replaces them.
std::shared_ptr<const Checkpoint> OpenBundle(const std::string& prefix);

// Both replace the bundle at `prefix` as a whole, or not at all.
void WriteBundle(const std::string& prefix, std::span<const SavedTensor> tensors, ThreadPool& pool);
// The sources' data files move, and their indices are removed.
void MergeBundles(std::span<const std::string> sources, const std::string& prefix);

// The index goes first, so that what is left is never taken for a checkpoint.
void RemoveBundle(const std::string& prefix);

}  // namespace headrace
