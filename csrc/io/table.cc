#include "io/table.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/status.h"
#include "base/wire.h"
#include "io/crc32c.h"
#include "io/snappy.h"

namespace headrace {
namespace {

constexpr std::string_view kMagic = "\x57\xfb\x80\x8b\x24\x75\x47\xdb";
constexpr size_t kHandlesSize = 40;
constexpr size_t kFooterSize = kHandlesSize + kMagic.size();
constexpr size_t kTrailerSize = 5;  // of a block: its compression and its checksum
constexpr size_t kBlockSize = size_t{256} << 10;
constexpr int kRestartInterval = 16;

constexpr char kUncompressed = 0;
constexpr char kSnappy = 1;

void AppendWord(std::string& bytes, uint32_t word) {
  bytes.append(reinterpret_cast<const char*>(&word), sizeof word);
}

uint32_t ConsumeLastWord(std::string_view& bytes) {
  uint32_t word = 0;
  if (bytes.size() < sizeof word) throw InvalidArgument("a block is cut short");
  bytes.remove_suffix(sizeof word);
  std::memcpy(&word, bytes.data() + bytes.size(), sizeof word);
  return word;
}

void ForEachEntry(std::string_view block,
                  FunctionRef<void(std::string_view, std::string_view)> visit) {
  // Keys share their beginnings, which must not let a small block stand for a great deal.
  const uint64_t most_key_bytes = block.size() * 4 * kRestartInterval;
  for (uint32_t restarts = ConsumeLastWord(block); restarts > 0; --restarts) ConsumeLastWord(block);
  std::string key;
  for (uint64_t key_bytes = 0; !block.empty();) {
    const uint64_t shared = ConsumeVarint(block);
    const uint64_t unshared = ConsumeVarint(block);
    const uint64_t value_size = ConsumeVarint(block);
    if (shared > key.size()) throw InvalidArgument("a key shares more than the last one has");
    key.resize(shared);
    key += ConsumeBytes(block, unshared);
    key_bytes += key.size();
    if (key_bytes > most_key_bytes) throw InvalidArgument("a block's keys are too long for it");
    visit(key, ConsumeBytes(block, value_size));
  }
}

}  // namespace

void ParseFileContents(std::string_view source, FunctionRef<void()> parse) {
  try {
    parse();
  } catch (const Error& error) {
    if (error.code() != Code::kInvalidArgument) throw;
    throw DataLoss(source, " is damaged, or is not a checkpoint: ", error.message());
  }
}

Table::Table(std::shared_ptr<const InputFile> file) : file_(std::move(file)), size_(file_->Size()) {
  ParseFileContents(file_->path(), [&] {
    std::string footer(kFooterSize, '\0');
    if (size_ >= kFooterSize) file_->ReadAt(size_ - kFooterSize, footer.data(), kFooterSize);
    if (!footer.ends_with(kMagic)) throw InvalidArgument("not an sstable (bad magic number)");
    std::string_view handles = footer;
    ParseHandle(handles);  // of the metadata, which checkpoints have none of
    ForEachEntry(Read(ParseHandle(handles)), [&](std::string_view bound, std::string_view handle) {
      Block block = ParseHandle(handle);
      block.bound = bound;
      if (!blocks_.empty() && (block.offset <= blocks_.back().offset + blocks_.back().size ||
                               block.bound <= blocks_.back().bound)) {
        throw InvalidArgument("its blocks are out of order");
      }
      blocks_.push_back(std::move(block));
    });
  });
}

Table::Block Table::ParseHandle(std::string_view& bytes) const {
  const uint64_t offset = ConsumeVarint(bytes);
  const uint64_t size = ConsumeVarint(bytes);
  if (offset > size_ || size > size_ - offset) throw InvalidArgument("a block lies past its end");
  return {offset, size};
}

std::string Table::Read(const Block& block) const {
  std::string bytes(block.size + kTrailerSize, '\0');
  bytes.resize(file_->ReadAt(block.offset, bytes.data(), bytes.size()));
  std::string_view checked = bytes;
  const uint32_t checksum = ConsumeLastWord(checked);
  if (checked.size() != block.size + 1 || checksum != MaskCrc(Crc32c(checked)))
    throw InvalidArgument("block checksum mismatch");
  const char compression = checked.back();
  bytes.resize(block.size);
  if (compression == kSnappy) return Unsnappy(bytes);
  if (compression != kUncompressed) throw InvalidArgument("a block has an unknown compression");
  return bytes;
}

void Table::ForEach(FunctionRef<void(std::string_view, std::string_view)> visit) const {
  ParseFileContents(file_->path(), [&] {
    for (const Block& block : blocks_) ForEachEntry(Read(block), visit);
  });
}

void Table::Get(std::string_view key, FunctionRef<void(std::string_view)> visit) const {
  ParseFileContents(file_->path(), [&] {
    const auto block =
        std::ranges::partition_point(blocks_, [&](const Block& b) { return b.bound < key; });
    bool found = false;
    if (block != blocks_.end()) {
      ForEachEntry(Read(*block), [&](std::string_view candidate, std::string_view value) {
        if (candidate == key && !std::exchange(found, true)) visit(value);
      });
    }
    if (!found) throw InvalidArgument("an entry is missing");
  });
}

void TableWriter::Block::Add(std::string_view key, std::string_view value) {
  if (since_restart == kRestartInterval) {
    restarts.push_back(static_cast<uint32_t>(bytes.size()));
    since_restart = 0;
    last_key.clear();
  }
  const size_t shared = std::ranges::mismatch(key, last_key).in1 - key.begin();
  for (const size_t size : {shared, key.size() - shared, value.size()}) AppendVarint(bytes, size);
  bytes.append(key.substr(shared)).append(value);
  last_key = key;
  ++since_restart;
}

std::string TableWriter::Write(Block block) {
  std::string& bytes = block.bytes;
  for (const uint32_t restart : block.restarts) AppendWord(bytes, restart);
  AppendWord(bytes, static_cast<uint32_t>(block.restarts.size()));
  std::string handle;
  AppendVarint(handle, size_);
  AppendVarint(handle, bytes.size());
  bytes += kUncompressed;
  AppendWord(bytes, MaskCrc(Crc32c(bytes)));
  file_.Write(bytes);
  size_ += bytes.size();
  return handle;
}

void TableWriter::EndDataBlock() {
  if (data_.bytes.empty()) return;
  const std::string bound = data_.last_key;
  index_.Add(bound, Write(std::exchange(data_, {})));
}

void TableWriter::Add(std::string_view key, std::string_view value) {
  data_.Add(key, value);
  if (data_.bytes.size() >= kBlockSize) EndDataBlock();
}

void TableWriter::Finish() {
  EndDataBlock();
  std::string footer = Write({});
  footer += Write(std::move(index_));
  footer.resize(kHandlesSize);
  file_.Write(footer.append(kMagic));
  file_.Sync();
  file_.Close();
}

}  // namespace headrace
