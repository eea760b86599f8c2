#include "io/bundle.h"

#include <algorithm>
#include <utility>

#include "base/status.h"
#include "io/bundle_data.h"
#include "io/bundle_index.h"
#include "io/staging.h"

namespace headrace {
namespace {

std::string DataSuffix(int64_t shard, int64_t num_shards) {
  return StrCat(kDataSuffix, ShardSuffix(shard, num_shards));
}

class Bundle final : public Checkpoint {
 public:
  explicit Bundle(const std::string& prefix)
      : Checkpoint(prefix), table_(OpenPublished(prefix, kIndexSuffix)) {
    constexpr int64_t kMostOpenShards = 64;  // since a process may have as few as 1024 open files
    num_shards_ = ReadBundleIndex(table_, index_);
    for (int64_t shard = 0; shard < std::min(num_shards_, kMostOpenShards); ++shard) {
      try {
        shards_.push_back(Shard(shard));
      } catch (const Error&) {
        shards_.emplace_back();  // It is an error only for the tensors in it.
      }
    }
  }

  int64_t num_shards() const { return num_shards_; }

  bool IsCurrent() const override {
    return StatusOf(PublishedPath(prefix_, kIndexSuffix)) == table_.file().Status();
  }
  std::string ShardPath(int64_t shard) const override {
    return prefix_ + DataSuffix(shard, num_shards_);
  }
  uint64_t Capacity(int64_t shard) const override { return Shard(shard)->Size(); }
  void Read(std::string_view /*name*/, DType dtype, const Part& part, void* all, Sink sink,
            ThreadPool& pool) const override {
    ReadBundleData(*Shard(part.shard), dtype, part, all, sink, pool);
  }

 private:
  std::shared_ptr<const InputFile> Shard(int64_t shard) const {
    if (shard < std::ssize(shards_) && shards_[shard]) return shards_[shard];
    return OpenPublished(prefix_, DataSuffix(shard, num_shards_));
  }

  Table table_;
  int64_t num_shards_ = 0;
  std::vector<std::shared_ptr<const InputFile>> shards_;
};

void Publish(Staging& staging, const CheckpointIndex& index, int64_t num_shards) {
  WriteBundleIndex(StrCat(staging.path(), kIndexSuffix), index, num_shards);
  staging.PublishGroup();
}

}  // namespace

std::shared_ptr<const Checkpoint> OpenBundle(const std::string& prefix) {
  // A save that lands between opening the index and opening the data would leave us some of each.
  constexpr int kMostAttempts = 100;
  for (int attempt = 1;; ++attempt) {
    auto bundle = std::make_shared<const Bundle>(prefix);
    if (bundle->IsCurrent() || attempt == kMostAttempts) return bundle;
  }
}

void WriteBundle(const std::string& prefix, std::span<const SavedTensor> tensors,
                 ThreadPool& pool) {
  Staging staging(prefix);
  OutputFile data(staging.path() + DataSuffix(0, 1));
  const std::vector<Checkpoint::Part> parts = WriteBundleData(data, tensors, pool);
  CheckpointIndex index;
  for (size_t i = 0; i < parts.size(); ++i)
    index.Add(tensors[i].name, tensors[i].value.dtype(), parts[i]);
  index.CheckDisjoint();
  data.Sync();
  data.Close();
  Publish(staging, index, 1);
}

void MergeBundles(std::span<const std::string> sources, const std::string& prefix) {
  CheckpointIndex index;
  std::vector<std::string> shards;
  for (const std::string& source : sources) {
    RollForward(source);
    const Bundle bundle(source);
    // Its files would be gone from their place before the new ones were published.
    if (StatusOf(StrCat(source, kIndexSuffix)) == StatusOf(StrCat(prefix, kIndexSuffix)))
      throw InvalidArgument("Checkpoint ", source, " cannot be merged into itself");
    for (const auto& [name, entry] : bundle.index().entries()) {
      for (Checkpoint::Part part : entry.parts) {
        part.shard += std::ssize(shards);
        index.Add(name, entry.type.dtype, std::move(part));
      }
    }
    for (int64_t shard = 0; shard < bundle.num_shards(); ++shard)
      InputFile(shards.emplace_back(bundle.ShardPath(shard))).Sync();
  }
  index.CheckDisjoint();
  const int64_t num_shards = std::ssize(shards);
  if (num_shards == 0 || num_shards > kMostShards)
    throw InvalidArgument("A checkpoint cannot have ", num_shards, " shards");
  Staging staging(prefix);
  for (int64_t shard = 0; shard < num_shards; ++shard)
    Rename(shards[shard], staging.path() + DataSuffix(shard, num_shards));
  Publish(staging, index, num_shards);
  for (const std::string& source : sources) Remove(StrCat(source, kIndexSuffix));
}

void RemoveBundle(const std::string& prefix) {
  RollForward(prefix);
  Remove(StrCat(prefix, kIndexSuffix));
  const std::string shards = StrCat(EscapePattern(prefix), kDataSuffix, "-?????", "-of-?????");
  for (const std::string& shard : MatchingFiles(shards)) Remove(shard);
}

}  // namespace headrace
