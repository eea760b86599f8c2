// Comma-separated values, as in RFC 4180. A malformed row throws InvalidArgument, and is quoted.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/tensor.h"
#include "io/lines.h"

namespace headrace {

struct CsvDialect {
  char delimiter = ',';
  bool has_quotes = true;  // or else '"' is a character like any other
};

// Reads a line, and more while a quoted field is open. False at the end.
bool NextCsvRow(LineReader& lines, const CsvDialect& dialect, std::string& row);

// Splits rows into fields. One splitter serves many rows without allocating.
class CsvSplitter {
 public:
  explicit CsvSplitter(const CsvDialect& dialect) : dialect_(dialect) {}

  // One or more fields, without their quotes. They last as long as `row`, until the next call.
  // The row may still have its line ending, or a byte order mark.
  std::span<const std::string_view> Split(std::string_view row);

 private:
  // These remove a field from the front of `rest`, up to its delimiter.
  std::string_view TakePlain(std::string_view& rest, std::string_view row) const;
  std::string_view TakeQuoted(std::string_view& rest, std::string_view row);

  CsvDialect dialect_;
  std::vector<std::string_view> fields_;
  std::string unquoted_;
};

// Turns rows into typed values.
class CsvParser {
 public:
  // A column has the dtype of its default, which stands in for a field that is empty or equals
  // `missing`. A default with no element makes its column required. `selected` gives the
  // positions of the columns in rising order, or is empty if the rows have no others.
  CsvParser(const CsvDialect& dialect, std::vector<Tensor> defaults, std::string missing = {},
            std::vector<int64_t> selected = {});

  // Sets element `i` of each column's array.
  void Parse(std::string_view row, std::span<void* const> columns, int64_t i);

 private:
  CsvSplitter splitter_;
  std::vector<Tensor> defaults_;
  std::string missing_;
  std::vector<int64_t> selected_;
};

}  // namespace headrace
