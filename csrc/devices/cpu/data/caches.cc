// A dataset that remembers its elements, in memory or in a file, once a pass has seen them all.
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <utility>

#include "base/fork.h"
#include "devices/cpu/data/arguments.h"
#include "graph/tensor_proto.h"
#include "io/records.h"

namespace headrace::data {
namespace {

DatasetPtr CachedInMemory(const DatasetPtr& input) {
  struct Memory {
    std::mutex mutex;
    DatasetPtr complete;
  };
  return MakeDataset(
      input->count, [input, memory = std::make_shared<Memory>()](const Scope& scope) {
        const DatasetPtr complete = [&] {
          const ForkSafeLock lock(memory->mutex);
          return memory->complete;
        }();
        if (complete) return complete->open(scope);
        return Cursor::Of([memory, cursor = input->open(scope), seen = std::vector<Element>()](
                              Caller& caller, Element& element) mutable {
          if (cursor.Next(caller, element)) {
            seen.push_back(element);
            return true;
          }
          DatasetPtr all = DatasetOf(std::move(seen));
          const ForkSafeLock lock(memory->mutex);
          memory->complete.swap(all);
          return false;
        });
      });
}

// A cache file has a record with a TensorProto for each component. It gets its name once it is
// whole.
class CacheWriter {
 public:
  explicit CacheWriter(std::string path)
      : path_(std::move(path)), draft_(DraftOf(path_)), output_(draft_) {}
  CacheWriter(const CacheWriter&) = delete;
  CacheWriter& operator=(const CacheWriter&) = delete;
  ~CacheWriter() {
    if (fork_depth_ == ForkDepth()) (void)std::remove(draft_.c_str());
  }

  void Write(const Element& element) {
    for (const Tensor& component : element) WriteRecord(EncodeTensor(component), output_);
  }

  void Publish() {
    output_.Close();
    InputFile(draft_).Sync();
    Rename(draft_, path_);
  }

 private:
  static std::string DraftOf(const std::string& path) {
    static std::atomic<uint64_t> drafts = 0;
    return StrCat(path, ".draft-", getpid(), "-", drafts++);
  }

  const uint64_t fork_depth_ = ForkDepth();
  std::string path_;
  std::string draft_;
  OutputStream output_;
};

Cursor ReadCache(const std::string& path, size_t components) {
  return Cursor::Of([reader = RecordReader(InputStream::Open(path)), components,
                     record = std::string()](Caller&, Element& element) mutable {
    while (element.size() < components && reader.Next(record))
      element.push_back(DecodeTensor(record));
    return !element.empty();
  });
}

DatasetPtr Cache(const Arguments& a) {
  const DatasetPtr input = a.Input();
  const auto prefix = a.Scalar<std::string>("filename");
  if (prefix.empty()) return CachedInMemory(input);
  return MakeDataset(input->count, [input, path = prefix + ".elements",
                                    components = a.node().attr("output_types").list_size()](
                                       const Scope& scope) {
    if (StatusOf(path).kind != FileStatus::Kind::kAbsent) return ReadCache(path, components);
    return Cursor::Of([cursor = input->open(scope), writer = std::make_unique<CacheWriter>(path)](
                          Caller& caller, Element& element) mutable {
      const bool found = cursor.Next(caller, element);
      found ? writer->Write(element) : writer->Publish();
      return found;
    });
  });
}

void AddKernels(KernelRegistry& kernels) { AddDataset<Cache>(kernels, "CacheDataset"); }

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace::data
