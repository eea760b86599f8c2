#include "io/lines.h"

#include "base/status.h"

namespace headrace {

bool LineReader::Next(std::string& line) {
  line.clear();
  bool has_newline = false;
  while (!has_newline) {
    const std::string_view block = input_.Peek();
    if (block.empty()) break;
    const std::string_view piece = block.substr(0, block.find('\n'));
    if (line.size() + piece.size() > kMaxItemBytes) {
      throw ResourceExhausted("Line ", count_ + 1, " of ", name(), " is longer than 2 GiB");
    }
    line += piece;
    has_newline = piece.size() < block.size();
    input_.Consume(piece.size() + (has_newline ? 1 : 0));
  }
  if (count_ == 0 && line.starts_with(kByteOrderMark)) line.erase(0, kByteOrderMark.size());
  if (line.empty() && !has_newline) return false;
  if (line.ends_with('\r')) line.pop_back();
  ++count_;
  return true;
}

std::string QuoteLine(std::string_view line) {
  constexpr size_t kShown = 300;
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string quoted = "'";
  for (const char c : line.substr(0, kShown)) {
    const auto byte = static_cast<uint8_t>(c);
    if ((byte < ' ' && c != '\t') || byte == 0x7f) {
      quoted += StrCat("\\x", kDigits[byte / 16], kDigits[byte % 16]);
    } else {
      quoted += c;
    }
  }
  return quoted + (line.size() > kShown ? "'..." : "'");
}

}  // namespace headrace
