// The wire format of protocol buffers, without their schemas.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace headrace {

void AppendVarint(std::string& bytes, uint64_t value);
// Removes a varint from the front of `bytes`. Throws InvalidArgument.
uint64_t ConsumeVarint(std::string_view& bytes);
// Removes `size` bytes likewise.
std::string_view ConsumeBytes(std::string_view& bytes, uint64_t size);

class WireWriter {
 public:
  // Any integer, bool or enum.
  WireWriter& Int(int field, int64_t value);
  WireWriter& Float(int field, float value);
  WireWriter& Double(int field, double value);
  // A string, a message, or a packed list of fixed-size numbers.
  WireWriter& Bytes(int field, std::string_view value);
  // A packed list of integers, bools or enums.
  template <typename Range>
  WireWriter& Ints(int field, const Range& values) {
    std::string packed;
    for (const auto value : values) AppendVarint(packed, static_cast<int64_t>(value));
    return packed.empty() ? *this : Bytes(field, packed);
  }

  std::string Finish() { return std::move(bytes_); }

 private:
  std::string bytes_;
};

// Visits the fields of a message, which it borrows:
//
//   for (WireReader reader(bytes); reader.Next();) {
//     if (reader.field() == kSize) size = reader.Int();
//   }
//
// Damaged input, or a field of another type than the one asked for, throws InvalidArgument.
class WireReader {
 public:
  explicit WireReader(std::string_view message) : rest_(message) {}

  bool Next();
  int field() const { return field_; }
  // Whether the field is a string, a message or a packed list.
  bool is_delimited() const;

  int64_t Int() const;
  float Float() const;
  std::string_view Bytes() const;
  // A repeated field may come packed, or one element at a time.
  void AppendInts(std::vector<int64_t>& values) const;
  void AppendFixed(size_t element_size, std::string& bytes) const;

 private:
  void Expect(int type) const;

  std::string_view rest_;
  int field_ = 0;
  int type_ = 0;
  uint64_t varint_ = 0;
  std::string_view payload_;  // of any other type
};

}  // namespace headrace
