#include "io/snappy.h"

#include <cstring>

#include "base/status.h"
#include "base/wire.h"

namespace headrace {
namespace {

// The low two bits of an element's first byte.
enum Element { kLiteral, kNearCopy, kCopy, kFarCopy };

uint64_t ConsumeNumber(std::string_view& bytes, size_t size) {
  uint64_t number = 0;
  std::memcpy(&number, ConsumeBytes(bytes, size).data(), size);
  return number;
}

Error Damaged() { return InvalidArgument("a compressed block cannot be expanded"); }

}  // namespace

std::string Unsnappy(std::string_view compressed) {
  constexpr uint64_t kLongestShortLiteral = 60;
  const uint64_t size = ConsumeVarint(compressed);
  if (size > compressed.size() * kMostSnappyExpansion) throw Damaged();
  std::string bytes;
  bytes.reserve(size);
  while (!compressed.empty()) {
    const uint64_t tag = ConsumeNumber(compressed, 1);
    const auto element = static_cast<Element>(tag & 3);
    uint64_t length = element == kNearCopy ? (tag >> 2 & 7) + 4 : (tag >> 2) + 1;
    if (element == kLiteral && length > kLongestShortLiteral)
      length = ConsumeNumber(compressed, length - kLongestShortLiteral) + 1;
    if (length > size - bytes.size()) throw Damaged();
    if (element == kLiteral) {
      bytes += ConsumeBytes(compressed, length);
      continue;
    }
    const uint64_t distance = element == kNearCopy
                                  ? tag >> 5 << 8 | ConsumeNumber(compressed, 1)
                                  : ConsumeNumber(compressed, element == kCopy ? 2 : 4);
    if (distance == 0 || distance > bytes.size()) throw Damaged();
    for (; length > 0; --length) bytes += bytes[bytes.size() - distance];  // It may overlap itself.
  }
  if (bytes.size() != size) throw Damaged();
  return bytes;
}

}  // namespace headrace
