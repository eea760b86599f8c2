#include "io/checkpoint.h"

#include <sys/mman.h>

#include <algorithm>
#include <utility>

#include "base/status.h"

namespace headrace {
namespace {

bool Overlap(const std::vector<const CheckpointIndex::Part*>& parts) {
  for (size_t i = 0; i < parts.size(); ++i) {
    for (size_t j = 0; j < i; ++j) {
      const TensorSlice& slice = parts[i]->slice;
      if (slice.CountShared(parts[j]->slice) > 0 || slice == parts[j]->slice) return true;
    }
  }
  return false;
}

// Filling new memory takes longer for its page faults than for the reading, unless pages are huge.
void PreferHugePages(const Tensor& tensor) {
  constexpr size_t kHugePage = size_t{2} << 20;
  void* start = tensor.data();
  size_t size = tensor.bytes();
  if (std::align(kHugePage, kHugePage, start, size) != nullptr)
    madvise(start, size / kHugePage * kHugePage, MADV_HUGEPAGE);
}

}  // namespace

std::string ShardSuffix(int64_t shard, int64_t num_shards) {
  const auto padded = [](int64_t number) {
    const std::string digits = std::to_string(number);
    return std::string(5 - std::min<size_t>(digits.size(), 5), '0') + digits;
  };
  return StrCat('-', padded(shard), "-of-", padded(num_shards));
}

void CheckpointIndex::Add(const std::string& name, DType dtype, Part part) {
  if (name.empty() || name.front() == '\0')
    throw InvalidArgument("a tensor's name cannot be empty or start with a zero byte");
  const TensorType type{dtype, part.slice.whole()};
  Entry& entry = entries_.try_emplace(name, Entry{type}).first->second;
  if (entry.type != type) throw InvalidArgument(name, " is both ", entry.type, " and ", type);
  if (entry.parts.size() == kMostPartsOfTensor)
    throw InvalidArgument(name, " has more than ", kMostPartsOfTensor, " parts");
  if (++num_parts_ > kMostCheckpointParts)
    throw InvalidArgument("there are more than ", kMostCheckpointParts, " tensors and parts");
  entry.parts.push_back(std::move(part));
}

void CheckpointIndex::CheckDisjoint() const {
  for (const auto& [name, entry] : entries_) {
    std::vector<const Part*> parts;
    parts.reserve(entry.parts.size());
    for (const Part& part : entry.parts) parts.push_back(&part);
    if (Overlap(parts)) throw InvalidArgument("Adding duplicate key: ", name);
  }
}

StoredTensor::StoredTensor(std::shared_ptr<const Checkpoint> checkpoint, std::string name,
                           const std::optional<TensorSlice>& slice)
    : checkpoint_(std::move(checkpoint)), name_(std::move(name)) {
  const auto found = checkpoint_->index().entries().find(name_);
  if (found == checkpoint_->index().entries().end())
    throw NotFound("Key ", name_, " not found in checkpoint ", checkpoint_->prefix());
  const auto& [whole, parts] = found->second;
  slice_ = slice.value_or(TensorSlice(whole.shape));
  type_ = {whole.dtype, slice_.shape()};
  NamingErrors([&] {
    if (!IsPlain(whole.dtype) && whole.dtype != DType::kString)
      throw Unimplemented("tensors of ", whole.dtype, " are not supported");
    if (slice_.whole() != whole.shape)
      throw InvalidArgument("its shape is ", whole.shape, ", and not ", slice_.whole());
    for (const Checkpoint::Part& part : parts) {
      if (part.slice.CountShared(slice_) > 0) parts_.push_back(&part);
    }
    CheckCovered();
    CheckSizes();
  });
}

void StoredTensor::CheckCovered() const {
  if (Overlap(parts_)) throw DataLoss("its parts overlap");
  int64_t covered = 0;
  for (const Checkpoint::Part* part : parts_) covered += part->slice.CountShared(slice_);
  if (covered != type_.shape.num_elements()) throw NotFound("some of its parts were not saved");
}

void StoredTensor::CheckSizes() const {
  std::map<int64_t, uint64_t> claimed;  // by shard
  for (const Checkpoint::Part* part : parts_) {
    const uint64_t capacity = checkpoint_->Capacity(part->shard);
    uint64_t& total = claimed[part->shard];
    if (part->size > capacity - total || part->offset > capacity - part->size)
      throw DataLoss(checkpoint_->ShardPath(part->shard), " is cut short");
    total += part->size;
  }
}

void StoredTensor::ReadInto(void* elements, ThreadPool& pool) const {
  NamingErrors([&] {
    for (const Checkpoint::Part* part : parts_) {
      const auto copy = [&](const void* from, int64_t first, int64_t count) {
        if (elements != nullptr)
          part->slice.CopyShared(type_.dtype, from, first, count, slice_, elements);
      };
      void* all = part->slice == slice_ ? elements : nullptr;
      checkpoint_->Read(name_, type_.dtype, *part, all, copy, pool);
    }
  });
}

Tensor StoredTensor::Read(ThreadPool& pool) const {
  Tensor tensor(type_);
  PreferHugePages(tensor);
  ReadInto(tensor.data(), pool);
  return tensor;
}

void StoredTensor::NamingErrors(FunctionRef<void()> body) const {
  try {
    body();
  } catch (const Error& error) {
    throw Error(error.code(), StrCat("Cannot read tensor '", name_, "' of checkpoint ",
                                     checkpoint_->prefix(), ": ", error.message()));
  }
}

}  // namespace headrace
