#include "io/bundle_index.h"

#include <bit>
#include <map>
#include <utility>

#include "base/status.h"
#include "base/wire.h"
#include "graph/tensor_proto.h"

namespace headrace {
namespace {

constexpr int kFormatVersion = 1;

enum HeaderField { kNumShards = 1, kEndianness = 2, kVersion = 3 };
enum VersionField { kProducer = 1, kMinConsumer = 2 };
enum EntryField { kDType = 1, kShape, kShard, kOffset, kSize, kChecksum, kSlices };

// The entry of a partitioned tensor only lists its slices, each of which has an entry of its own.
struct Record {
  TensorType type;
  Checkpoint::Part part;
  std::vector<std::string_view> slices;
};

int64_t DecodeHeader(std::string_view message, const std::string& path) {
  int64_t num_shards = 0;
  for (WireReader reader(message); reader.Next();) {
    if (reader.field() == kNumShards) num_shards = reader.Int();
    if (reader.field() == kEndianness && reader.Int() != 0)
      throw Unimplemented(path, " was written on a big-endian machine");
    if (reader.field() != kVersion) continue;
    for (WireReader version(reader.Bytes()); version.Next();) {
      if (version.field() == kMinConsumer && version.Int() > kFormatVersion)
        throw Unimplemented(path, " needs version ", version.Int(), " of the format");
    }
  }
  if (num_shards < 0 || num_shards > kMostShards)
    throw InvalidArgument("it claims ", num_shards, " shards");
  return num_shards;
}

Record DecodeRecord(std::string_view message) {
  Record record;
  int64_t dtype = 0;
  for (WireReader reader(message); reader.Next();) {
    switch (reader.field()) {
      case kDType: dtype = reader.Int(); break;
      case kShape: record.type.shape = DecodeShape(reader.Bytes()); break;
      case kShard: record.part.shard = reader.Int(); break;
      case kOffset: record.part.offset = reader.Int(); break;
      case kSize: record.part.size = reader.Int(); break;
      case kChecksum: record.part.checksum = std::bit_cast<uint32_t>(reader.Float()); break;
      case kSlices: record.slices.push_back(reader.Bytes()); break;
      default: break;
    }
  }
  record.type.dtype = BaseType(DTypeFromEnum(dtype));
  return record;
}

// The part that a record stores, which must be that slice.
Checkpoint::Part CheckedPart(Record record, DType dtype, TensorSlice slice, int64_t num_shards) {
  const auto count = static_cast<uint64_t>(slice.shape().num_elements());
  const uint64_t size = record.part.size;
  const bool fits =
      IsPlain(dtype) ? size % SizeOf(dtype) == 0 && size / SizeOf(dtype) == count : size >= count;
  if (!fits || record.type != TensorType{dtype, slice.shape()})
    throw InvalidArgument("an entry of ", size, " bytes cannot hold ", dtype, slice.shape());
  if (record.part.shard < 0 || record.part.shard >= num_shards)
    throw InvalidArgument("there is no shard ", record.part.shard);
  record.part.slice = std::move(slice);
  return std::move(record.part);
}

WireWriter EncodeType(DType dtype, const Shape& shape) {
  WireWriter writer;
  writer.Int(kDType, static_cast<int>(dtype)).Bytes(kShape, EncodeShape(shape));
  return writer;
}

std::string EncodePart(DType dtype, const Checkpoint::Part& part) {
  WireWriter writer = EncodeType(dtype, part.slice.shape());
  if (part.shard != 0) writer.Int(kShard, part.shard);
  if (part.offset != 0) writer.Int(kOffset, static_cast<int64_t>(part.offset));
  if (part.size != 0) writer.Int(kSize, static_cast<int64_t>(part.size));
  return writer.Float(kChecksum, std::bit_cast<float>(part.checksum)).Finish();
}

}  // namespace

int64_t ReadBundleIndex(const Table& table, CheckpointIndex& index) {
  std::optional<int64_t> num_shards;
  std::map<std::string, std::string> slices;  // whose keys sort after the header and before names
  table.ForEach([&](std::string_view key, std::string_view value) {
    if (key.empty() == num_shards.has_value()) throw InvalidArgument("its header is out of place");
    if (!num_shards) {
      num_shards = DecodeHeader(value, table.file().path());
      return;
    }
    if (key.front() == '\0') {
      if (slices.size() == kMostCheckpointParts) throw InvalidArgument("it has too many slices");
      slices.emplace(key, value);
      return;
    }
    const std::string name(key);
    const Record record = DecodeRecord(value);
    const auto& [dtype, shape] = record.type;
    if (record.slices.empty())
      index.Add(name, dtype, CheckedPart(record, dtype, TensorSlice(shape), *num_shards));
    for (const std::string_view message : record.slices) {
      const TensorSlice slice = TensorSlice::Decode(message, shape);
      const auto stored = slices.extract(slice.Key(name));
      if (stored.empty()) throw InvalidArgument("a slice of ", name, " is missing");
      index.Add(name, dtype, CheckedPart(DecodeRecord(stored.mapped()), dtype, slice, *num_shards));
    }
  });
  if (!num_shards) throw DataLoss(table.file().path(), " has no header");
  return *num_shards;
}

void WriteBundleIndex(const std::string& path, const CheckpointIndex& index, int64_t num_shards) {
  const std::string version = WireWriter().Int(kProducer, kFormatVersion).Finish();
  std::map<std::string, std::string> records;
  records[""] = WireWriter().Int(kNumShards, num_shards).Bytes(kVersion, version).Finish();
  for (const auto& [name, entry] : index.entries()) {
    const auto& [dtype, shape] = entry.type;
    if (entry.parts.size() == 1 && entry.parts[0].slice.is_whole()) {
      records[name] = EncodePart(dtype, entry.parts[0]);
      continue;
    }
    WireWriter whole = EncodeType(dtype, shape);
    for (const Checkpoint::Part& part : entry.parts) {
      whole.Bytes(kSlices, part.slice.Encode());
      records[part.slice.Key(name)] = EncodePart(dtype, part);
    }
    records[name] = whole.Finish();
  }
  TableWriter table(path);
  for (const auto& [key, value] : records) table.Add(key, value);
  table.Finish();
}

}  // namespace headrace
