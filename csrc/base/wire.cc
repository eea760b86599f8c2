#include "base/wire.h"

#include <bit>
#include <cstring>

#include "base/status.h"

namespace headrace {
namespace {

static_assert(std::endian::native == std::endian::little, "Fixed-size numbers are copied as is");

enum WireType { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };
constexpr int kTypeBits = 3;
constexpr uint64_t kLastField = (1U << 29) - 1;

Error Damaged(std::string_view reason) {
  return InvalidArgument("Cannot parse a protocol buffer: ", reason);
}

// Nearly every tag and length takes one byte, and parsing examples is mostly reading those.
inline uint64_t ConsumeSmallVarint(std::string_view& bytes) {
  if (bytes.empty() || static_cast<uint8_t>(bytes.front()) >= 0x80) return ConsumeVarint(bytes);
  const auto value = static_cast<uint8_t>(bytes.front());
  bytes.remove_prefix(1);
  return value;
}

void AppendTag(std::string& bytes, int field, WireType type) {
  AppendVarint(bytes, static_cast<uint64_t>(field) << kTypeBits | type);
}

}  // namespace

void AppendVarint(std::string& bytes, uint64_t value) {
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  bytes += static_cast<char>(value);
}

uint64_t ConsumeVarint(std::string_view& bytes) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const auto byte = static_cast<uint8_t>(ConsumeBytes(bytes, 1).front());
    value |= static_cast<uint64_t>(byte & 0x7f) << shift;
    if (byte < 0x80) return value;
  }
  throw Damaged("a number is too long");
}

std::string_view ConsumeBytes(std::string_view& bytes, uint64_t size) {
  if (size > bytes.size()) throw Damaged("it is cut short");
  const std::string_view front = bytes.substr(0, size);
  bytes.remove_prefix(size);
  return front;
}

WireWriter& WireWriter::Int(int field, int64_t value) {
  AppendTag(bytes_, field, kVarint);
  AppendVarint(bytes_, value);
  return *this;
}

WireWriter& WireWriter::Float(int field, float value) {
  AppendTag(bytes_, field, kFixed32);
  bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
  return *this;
}

WireWriter& WireWriter::Double(int field, double value) {
  AppendTag(bytes_, field, kFixed64);
  bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
  return *this;
}

WireWriter& WireWriter::Bytes(int field, std::string_view value) {
  AppendTag(bytes_, field, kDelimited);
  AppendVarint(bytes_, value.size());
  bytes_ += value;
  return *this;
}

bool WireReader::Next() {
  if (rest_.empty()) return false;
  const uint64_t tag = ConsumeSmallVarint(rest_);
  const uint64_t field = tag >> kTypeBits;
  if (field == 0 || field > kLastField) throw Damaged("a field number is out of range");
  field_ = static_cast<int>(field);
  type_ = static_cast<int>(tag & ((1U << kTypeBits) - 1));
  switch (type_) {
    case kVarint: varint_ = ConsumeVarint(rest_); break;
    case kFixed32: payload_ = ConsumeBytes(rest_, 4); break;
    case kFixed64: payload_ = ConsumeBytes(rest_, 8); break;
    case kDelimited: payload_ = ConsumeBytes(rest_, ConsumeSmallVarint(rest_)); break;
    default: throw Damaged("a field has an unknown type");
  }
  return true;
}

bool WireReader::is_delimited() const { return type_ == kDelimited; }

void WireReader::Expect(int type) const {
  if (type_ != type) throw Damaged(StrCat("field ", field_, " has the wrong type"));
}

int64_t WireReader::Int() const {
  Expect(kVarint);
  return static_cast<int64_t>(varint_);
}

float WireReader::Float() const {
  Expect(kFixed32);
  float value = 0;
  std::memcpy(&value, payload_.data(), sizeof value);
  return value;
}

std::string_view WireReader::Bytes() const {
  Expect(kDelimited);
  return payload_;
}

void WireReader::AppendInts(std::vector<int64_t>& values) const {
  if (type_ != kDelimited) {
    values.push_back(Int());
    return;
  }
  for (std::string_view packed = payload_; !packed.empty();) {
    values.push_back(static_cast<int64_t>(ConsumeVarint(packed)));
  }
}

void WireReader::AppendFixed(size_t element_size, std::string& bytes) const {
  if (type_ != kDelimited) Expect(element_size == 4 ? kFixed32 : kFixed64);
  if (payload_.size() % element_size != 0) throw Damaged("a list ends inside an element");
  bytes += payload_;
}

}  // namespace headrace
