#include "io/v1_checkpoint.h"

#include <algorithm>
#include <limits>
#include <map>

#include "base/status.h"
#include "base/wire.h"
#include "graph/tensor_proto.h"
#include "io/snappy.h"
#include "io/staging.h"
#include "io/table.h"

namespace headrace {
namespace {

// The empty key has the list of tensors, and the key of each slice has its data.
enum ValueField { kList = 1, kData = 2 };
enum ListField { kTensor = 1, kVersion = 2 };
enum TensorField { kTensorName = 1, kShape = 2, kDType = 3, kTensorSlice = 4 };
enum DataField { kDataName = 1, kDataSlice = 2, kElements = 3 };
enum VersionField { kProducer = 1 };

std::string_view RequiredField(std::string_view message, int field) {
  for (WireReader reader(message); reader.Next();) {
    if (reader.field() == field) return reader.Bytes();
  }
  throw InvalidArgument("a message lacks its field ", field);
}

class V1Checkpoint final : public Checkpoint {
 public:
  V1Checkpoint(const std::string& pattern, std::span<const std::string> files)
      : Checkpoint(pattern) {
    for (const std::string& path : files) {
      tables_.emplace_back(OpenPublished(path, "")).Get("", [&](std::string_view value) {
        for (WireReader list(RequiredField(value, kList)); list.Next();) {
          if (list.field() == kTensor) AddTensor(list.Bytes());
        }
      });
    }
  }

  bool IsCurrent() const override {
    return std::ranges::all_of(tables_, [](const Table& table) {
      return StatusOf(table.file().path()) == table.file().Status();
    });
  }
  std::string ShardPath(int64_t shard) const override { return tables_[shard].file().path(); }
  uint64_t Capacity(int64_t shard) const override {
    return tables_[shard].file().Size() * kMostSnappyExpansion;
  }

  void Read(std::string_view name, DType dtype, const Part& part, void* all, Sink sink,
            ThreadPool& /*pool*/) const override {
    tables_[part.shard].Get(part.slice.Key(name), [&](std::string_view value) {
      const std::string_view elements = RequiredField(RequiredField(value, kData), kElements);
      if (elements.size() < part.size) throw InvalidArgument("a tensor is cut short");
      const Tensor tensor = DecodeElements({dtype, part.slice.shape()}, elements);
      if (all == nullptr) return sink(tensor.data(), 0, tensor.num_elements());
      CopyElements(dtype, tensor.data(), all, tensor.num_elements());
    });
  }

 private:
  void AddTensor(std::string_view message) {
    std::string name;
    Shape shape;
    int64_t dtype = 0;
    std::vector<std::string_view> slices;
    for (WireReader reader(message); reader.Next();) {
      if (reader.field() == kTensorName) name = reader.Bytes();
      if (reader.field() == kShape) shape = DecodeShape(reader.Bytes());
      if (reader.field() == kDType) dtype = reader.Int();
      if (reader.field() == kTensorSlice) slices.push_back(reader.Bytes());
    }
    for (const std::string_view slice : slices) {
      Part part{TensorSlice::Decode(slice, shape), std::ssize(tables_) - 1};
      part.size = part.slice.shape().num_elements();  // at least, since each takes a byte
      index_.Add(name, BaseType(DTypeFromEnum(dtype)), std::move(part));
    }
  }

  std::vector<Table> tables_;
};

std::string EncodeList(const CheckpointIndex& index) {
  WireWriter list;
  for (const auto& [name, entry] : index.entries()) {
    WireWriter tensor;
    tensor.Bytes(kTensorName, name)
        .Bytes(kShape, EncodeShape(entry.type.shape))
        .Int(kDType, static_cast<int>(entry.type.dtype));
    for (const Checkpoint::Part& part : entry.parts)
      tensor.Bytes(kTensorSlice, part.slice.Encode());
    list.Bytes(kTensor, tensor.Finish());
  }
  list.Bytes(kVersion, WireWriter().Int(kProducer, 1).Finish());
  return WireWriter().Bytes(kList, list.Finish()).Finish();
}

std::string EncodeData(const SavedTensor& tensor) {
  WireWriter data;
  data.Bytes(kDataName, tensor.name).Bytes(kDataSlice, tensor.slice.Encode());
  data.Bytes(kElements, EncodeElements(tensor.value));
  std::string value = WireWriter().Bytes(kData, data.Finish()).Finish();
  if (value.size() > std::numeric_limits<int32_t>::max())
    throw InvalidArgument("Tensor ", tensor.name, " is too large for a V1 checkpoint: use V2");
  return value;
}

}  // namespace

std::shared_ptr<const Checkpoint> OpenV1Checkpoint(const std::string& pattern,
                                                   std::span<const std::string> files) {
  return std::make_shared<V1Checkpoint>(pattern, files);
}

void WriteV1Checkpoint(const std::string& path, std::span<const SavedTensor> tensors) {
  CheckpointIndex index;
  std::map<std::string, const SavedTensor*> by_key;
  for (const SavedTensor& tensor : tensors) {
    index.Add(tensor.name, tensor.value.dtype(), {tensor.slice});
    by_key[tensor.slice.Key(tensor.name)] = &tensor;
  }
  index.CheckDisjoint();
  Staging staging(path);
  TableWriter table(staging.path());
  table.Add("", EncodeList(index));
  for (const auto& [key, tensor] : by_key) table.Add(key, EncodeData(*tensor));
  table.Finish();
  staging.PublishFile();
}

}  // namespace headrace
