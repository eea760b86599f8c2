// What the two formats of checkpoints have in common: named tensors, each stored in some parts.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/function_ref.h"
#include "base/thread_pool.h"
#include "io/tensor_slice.h"

namespace headrace {

// The limits that docs/files.md states. Writers keep to them too.
inline constexpr size_t kMostCheckpointParts = size_t{1} << 20;
inline constexpr size_t kMostPartsOfTensor = size_t{1} << 14;
inline constexpr int64_t kMostShards = 99'999;

// "-00001-of-00003"
std::string ShardSuffix(int64_t shard, int64_t num_shards);

struct SavedTensor {
  std::string name;
  TensorSlice slice;
  Tensor value;
};

class CheckpointIndex {
 public:
  struct Part {
    TensorSlice slice;
    int64_t shard = 0;
    uint64_t offset = 0;
    uint64_t size = 0;
    uint32_t checksum = 0;
  };
  struct Entry {
    TensorType type;
    std::vector<Part> parts;
  };
  using Entries = std::map<std::string, Entry, std::less<>>;

  const Entries& entries() const { return entries_; }
  // Throws InvalidArgument at a limit, or if the tensor has another type already.
  void Add(const std::string& name, DType dtype, Part part);
  // Throws InvalidArgument if any element is in two parts, which no reader would accept.
  void CheckDisjoint() const;

 private:
  Entries entries_;
  size_t num_parts_ = 0;
};

// An open checkpoint. Threads may share it.
class Checkpoint {
 public:
  using Part = CheckpointIndex::Part;
  // Receives the elements [first, first + count) of a part, perhaps on several threads at once.
  using Sink = FunctionRef<void(const void* elements, int64_t first, int64_t count)>;

  explicit Checkpoint(std::string prefix) : prefix_(std::move(prefix)) {}
  virtual ~Checkpoint() = default;

  const std::string& prefix() const { return prefix_; }
  const CheckpointIndex& index() const { return index_; }

  // Whether the prefix still leads to the files that were opened.
  virtual bool IsCurrent() const = 0;
  virtual std::string ShardPath(int64_t shard) const = 0;
  // What the sizes of a shard's parts can add up to, given the size of its file.
  virtual uint64_t Capacity(int64_t shard) const = 0;
  // Reads and checks a part. Its elements go to `all`, unless that is null, and else to `sink`.
  virtual void Read(std::string_view name, DType dtype, const Part& part, void* all, Sink sink,
                    ThreadPool& pool) const = 0;

 protected:
  std::string prefix_;
  CheckpointIndex index_;
};

// A tensor of a checkpoint, or a slice of one. Errors name the file and the tensor.
class StoredTensor {
 public:
  // Checks that the files hold all of it, so that its size is safe to allocate.
  StoredTensor(std::shared_ptr<const Checkpoint> checkpoint, std::string name,
               const std::optional<TensorSlice>& slice = std::nullopt);

  const TensorType& type() const { return type_; }
  // Reads it and keeps nothing.
  void Verify(ThreadPool& pool) const { ReadInto(nullptr, pool); }
  void ReadInto(void* elements, ThreadPool& pool) const;
  Tensor Read(ThreadPool& pool) const;

 private:
  void CheckCovered() const;
  void CheckSizes() const;
  void NamingErrors(FunctionRef<void()> body) const;

  std::shared_ptr<const Checkpoint> checkpoint_;
  std::string name_;
  TensorSlice slice_;
  TensorType type_;
  std::vector<const Checkpoint::Part*> parts_;  // that it shares elements with
};

}  // namespace headrace
