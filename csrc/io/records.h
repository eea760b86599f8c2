// Files of records. In a TFRecord file each is its length in 8 bytes, a checksum of that, its
// contents, and a checksum of those.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "io/streams.h"

namespace headrace {

class RecordReader {
 public:
  explicit RecordReader(InputStream input) : input_(std::move(input)) {}

  // Where the next record starts.
  uint64_t offset() const { return input_.offset(); }
  // False at the end. Throws DataLoss for a record that is damaged or cut short.
  bool Next(std::string& record);

 private:
  InputStream input_;
  std::string frame_;
};

void WriteRecord(std::string_view record, OutputStream& output);

struct FixedLengthLayout {
  int64_t record_bytes = 0;
  int64_t header_bytes = 0;
  int64_t footer_bytes = 0;
  int64_t hop_bytes = 0;  // from the start of one record to the next, or 0 for `record_bytes`

  // Throws InvalidArgument.
  void Validate() const;
};

// Records of one size, between a header and a footer.
class FixedLengthReader {
 public:
  FixedLengthReader(InputStream input, const FixedLengthLayout& layout);

  // False at the end.
  bool Next(std::string& record);
  // At the end: how many bytes before the footer were too few for another record.
  int64_t leftover_bytes() const;

 private:
  InputStream input_;
  FixedLengthLayout layout_;
  std::string window_;  // the next record, and as much again as would be the footer
};

}  // namespace headrace
