// Tensors in the data files of a bundle.
#pragma once

#include <span>
#include <vector>

#include "base/files.h"
#include "io/checkpoint.h"

namespace headrace {

// Writes the tensors end to end, and returns where each went. Other threads may be changing their
// numbers meanwhile, as training does: the checksums are those of the bytes that were written.
std::vector<Checkpoint::Part> WriteBundleData(OutputFile& file,
                                              std::span<const SavedTensor> tensors,
                                              ThreadPool& pool);

// As Checkpoint::Read, for a part whose size has been checked against its type and the file's size.
void ReadBundleData(const InputFile& file, DType dtype, const Checkpoint::Part& part, void* all,
                    Checkpoint::Sink sink, ThreadPool& pool);

}  // namespace headrace
