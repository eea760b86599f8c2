#include "io/csv.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "base/status.h"
#include "base/text.h"

namespace headrace {
namespace {

template <typename... Parts>
Error Malformed(std::string_view row, const Parts&... fault) {
  return InvalidArgument(fault..., " in the row ", QuoteLine(row));
}

// Whether a quoted field is open after `line`. A quote inside a plain field opens nothing, so that
// one stray quote spoils one row.
bool EndsInQuotes(std::string_view line, char delimiter, bool in_quotes) {
  bool may_open = true;
  for (const char c : line) {
    const bool is_mark = c == '"' && (in_quotes || may_open);
    if (is_mark) in_quotes = !in_quotes;
    may_open = is_mark || c == delimiter;
  }
  return in_quotes;
}

}  // namespace

bool NextCsvRow(LineReader& lines, const CsvDialect& dialect, std::string& row) {
  if (!lines.Next(row)) return false;
  if (!dialect.has_quotes || row.find('"') == std::string::npos) return true;
  bool in_quotes = EndsInQuotes(row, dialect.delimiter, false);
  for (std::string line; in_quotes && row.size() <= kMaxItemBytes && lines.Next(line);) {
    row += '\n';
    row += line;
    in_quotes = EndsInQuotes(line, dialect.delimiter, true);
  }
  return true;
}

std::span<const std::string_view> CsvSplitter::Split(std::string_view row) {
  std::string_view rest = row;
  if (rest.starts_with(kByteOrderMark)) rest.remove_prefix(kByteOrderMark.size());
  for (const char ending : {'\n', '\r'}) {
    if (rest.ends_with(ending) && ending != dialect_.delimiter) rest.remove_suffix(1);
  }
  fields_.clear();
  unquoted_.clear();
  while (true) {
    const bool is_quoted = dialect_.has_quotes && rest.starts_with('"');
    fields_.push_back(is_quoted ? TakeQuoted(rest, row) : TakePlain(rest, row));
    if (rest.empty()) return fields_;
    rest.remove_prefix(1);
  }
}

std::string_view CsvSplitter::TakePlain(std::string_view& rest, std::string_view row) const {
  size_t size = 0;
  for (; size < rest.size() && rest[size] != dialect_.delimiter; ++size) {
    const char c = rest[size];
    if (c == '\n' || c == '\r' || (c == '"' && dialect_.has_quotes)) {
      throw Malformed(row, "Unquoted field ", fields_.size(), " holds a quote or a line break");
    }
  }
  const std::string_view field = rest.substr(0, size);
  rest.remove_prefix(size);
  return field;
}

std::string_view CsvSplitter::TakeQuoted(std::string_view& rest, std::string_view row) {
  unquoted_.reserve(row.size());  // so the earlier fields stay where they are
  const size_t start = unquoted_.size();
  while (true) {
    const size_t close = rest.find('"', 1);
    if (close == std::string_view::npos) {
      throw Malformed(row, "Quoted field ", fields_.size(), " never ends");
    }
    unquoted_ += rest.substr(1, close - 1);
    rest.remove_prefix(close + 1);
    if (!rest.starts_with('"')) break;
    unquoted_ += '"';
  }
  if (!rest.empty() && rest.front() != dialect_.delimiter) {
    throw Malformed(row, "A quote inside field ", fields_.size(), " is not doubled");
  }
  return std::string_view(unquoted_).substr(start);
}

CsvParser::CsvParser(const CsvDialect& dialect, std::vector<Tensor> defaults, std::string missing,
                     std::vector<int64_t> selected)
    : splitter_(dialect),
      defaults_(std::move(defaults)),
      missing_(std::move(missing)),
      selected_(std::move(selected)) {
  if (std::ranges::any_of(defaults_, [](const Tensor& d) { return d.num_elements() > 1; })) {
    throw InvalidArgument("The default of a column must have one element or none");
  }
  if (selected_.empty()) return;
  if (selected_.size() != defaults_.size() || selected_.front() < 0 ||
      std::ranges::adjacent_find(selected_, std::greater_equal()) != selected_.end()) {
    throw InvalidArgument("select_cols must give a position for each of the ", defaults_.size(),
                          " defaults, in rising order, but is [", StrJoin(selected_, ", "), "]");
  }
}

void CsvParser::Parse(std::string_view row, std::span<void* const> columns, int64_t i) {
  const std::span<const std::string_view> fields = splitter_.Split(row);
  if (selected_.empty() && fields.size() != defaults_.size()) {
    throw Malformed(row, "Expect ", defaults_.size(), " fields but have ", fields.size());
  }
  if (!selected_.empty() && std::ssize(fields) <= selected_.back()) {
    throw Malformed(row, "Expect a field ", selected_.back(), " but have only ", fields.size());
  }
  for (size_t c = 0; c < defaults_.size(); ++c) {
    const size_t position = selected_.empty() ? c : selected_[c];
    const std::string_view field = fields[position];
    const Tensor& fallback = defaults_[c];
    if (field.empty() || field == missing_) {
      if (fallback.num_elements() == 0) {
        throw Malformed(row, "Field ", position, " is required but missing");
      }
      CopyElements(fallback.dtype(), fallback.data(),
                   static_cast<std::byte*>(columns[c]) + i * fallback.bytes(), 1);
    } else if (fallback.dtype() == DType::kString) {
      static_cast<std::string*>(columns[c])[i] = field;
    } else {
      try {
        ParseNumber(field, fallback.dtype(), columns[c], i);
      } catch (const Error&) {
        throw Malformed(row, "Field ", position, " is not a valid ", fallback.dtype(), ": ",
                        QuoteLine(field));
      }
    }
  }
}

}  // namespace headrace
