// What the fuzzers of input files share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/status.h"
#include "io/streams.h"

namespace headrace {

// A fuzzer's input. Its first bytes choose the settings, and the rest is the file.
class FuzzInput {
 public:
  FuzzInput(const uint8_t* data, size_t size) : rest_(reinterpret_cast<const char*>(data), size) {}

  std::string_view rest() const { return rest_; }

  // A number below `count`.
  int Choose(int count) {
    if (rest_.empty()) return 0;
    const auto byte = static_cast<uint8_t>(rest_.front());
    rest_.remove_prefix(1);
    return byte % count;
  }

  InputStream Stream() {
    const auto compression = static_cast<Compression>(Choose(3));
    return InputStream::Over(rest_, compression);
  }

 private:
  std::string_view rest_;
};

// An Error is the right answer to bad input. Anything else that escapes is a finding.
void AllowingErrors(const auto& body) {
  try {
    body();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
  }
}

}  // namespace headrace
