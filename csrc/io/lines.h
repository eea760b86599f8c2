#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "io/streams.h"

namespace headrace {

// The lines of a text file. It reads the same with LF or CRLF, with or without a UTF-8 byte order
// mark, and with or without a final newline.
class LineReader {
 public:
  explicit LineReader(InputStream input) : input_(std::move(input)) {}

  const std::string& name() const { return input_.name(); }
  // How many lines have been read.
  int64_t count() const { return count_; }
  // False at the end. The line comes without its ending.
  bool Next(std::string& line);

 private:
  InputStream input_;
  int64_t count_ = 0;
};

inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

// A line as messages show it: in quotes, with control bytes as escapes, and cut if it is long.
std::string QuoteLine(std::string_view line);

}  // namespace headrace
