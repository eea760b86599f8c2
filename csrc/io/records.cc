#include "io/records.h"

#include <algorithm>
#include <cstring>

#include "base/status.h"
#include "io/crc32c.h"

namespace headrace {
namespace {

constexpr size_t kLengthBytes = sizeof(uint64_t);
constexpr size_t kChecksumBytes = sizeof(uint32_t);

template <typename T>
T Load(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

template <typename T>
std::string_view BytesOf(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

bool HasChecksum(std::string_view bytes, const char* checksum) {
  return MaskCrc(Crc32c(bytes)) == Load<uint32_t>(checksum);
}

void WriteWithChecksum(std::string_view bytes, OutputStream& output) {
  output.Write(bytes);
  output.Write(BytesOf(MaskCrc(Crc32c(bytes))));
}

// The usual reasons why a file's first record makes no sense.
std::string_view Advice(std::string_view start) {
  if (start.starts_with("\x1f\x8b")) return ". It looks compressed: give the type GZIP";
  if (start.starts_with('\x78')) return ". If it is compressed, give the type ZLIB";
  return ". Is it a TFRecord file?";
}

}  // namespace

bool RecordReader::Next(std::string& record) {
  if (input_.Peek().empty()) return false;
  const uint64_t start = offset();
  const auto fault = [&](std::string_view kind, std::string_view advice = {}) {
    return DataLoss(kind, " record at ", start, " of ", input_.name(), advice);
  };
  const auto read = [&](uint64_t size, std::string& to) {
    to.clear();
    if (input_.Append(size, to) < size) throw fault("truncated");
  };
  read(kLengthBytes + kChecksumBytes, frame_);
  if (!HasChecksum({frame_.data(), kLengthBytes}, frame_.data() + kLengthBytes)) {
    throw fault("corrupted", start == 0 ? Advice(frame_) : "");
  }
  const auto size = Load<uint64_t>(frame_.data());
  if (size > kMaxItemBytes) throw fault("oversized", ". The limit is 2 GiB");
  read(size, record);
  read(kChecksumBytes, frame_);
  if (!HasChecksum(record, frame_.data())) throw fault("corrupted");
  return true;
}

void WriteRecord(std::string_view record, OutputStream& output) {
  if (record.size() > kMaxItemBytes) {
    throw InvalidArgument("A record must be under 2 GiB, but this has ", record.size(), " bytes");
  }
  WriteWithChecksum(BytesOf(uint64_t{record.size()}), output);
  WriteWithChecksum(record, output);
}

void FixedLengthLayout::Validate() const {
  if (record_bytes <= 0 || std::min({header_bytes, footer_bytes, hop_bytes}) < 0 ||
      std::cmp_greater(std::max(record_bytes, footer_bytes), kMaxItemBytes)) {
    throw InvalidArgument("Cannot read records of ", record_bytes, " bytes, with a header of ",
                          header_bytes, ", a footer of ", footer_bytes, " and a hop of ",
                          hop_bytes);
  }
}

FixedLengthReader::FixedLengthReader(InputStream input, const FixedLengthLayout& layout)
    : input_(std::move(input)), layout_(layout) {
  layout_.Validate();
  if (layout_.hop_bytes == 0) layout_.hop_bytes = layout_.record_bytes;
  input_.Skip(layout_.header_bytes);
}

bool FixedLengthReader::Next(std::string& record) {
  const uint64_t missing = layout_.record_bytes + layout_.footer_bytes - window_.size();
  if (input_.Append(missing, window_) < missing) return false;
  record.assign(window_, 0, layout_.record_bytes);
  const int64_t dropped = std::min(layout_.hop_bytes, std::ssize(window_));
  window_.erase(0, dropped);
  input_.Skip(layout_.hop_bytes - dropped);
  return true;
}

int64_t FixedLengthReader::leftover_bytes() const {
  return std::max<int64_t>(std::ssize(window_) - layout_.footer_bytes, 0);
}

}  // namespace headrace
