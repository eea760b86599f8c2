#include "io/crc32c.h"

#include <array>
#include <cstring>

namespace headrace {
namespace {

constexpr uint32_t kPolynomial = 0x82f63b78;  // Castagnoli's, with its bits reversed

uint32_t ByTable(uint32_t crc, std::string_view bytes) {
  static constexpr auto kTable = [] {
    std::array<uint32_t, 256> table = {};
    for (uint32_t byte = 0; byte < table.size(); ++byte) {
      uint32_t rest = byte;
      for (int bit = 0; bit < 8; ++bit) rest = rest >> 1 ^ ((rest & 1) != 0 ? kPolynomial : 0);
      table[byte] = rest;
    }
    return table;
  }();
  for (const char byte : bytes) crc = crc >> 8 ^ kTable[(crc ^ static_cast<uint8_t>(byte)) & 0xff];
  return crc;
}

#ifdef __x86_64__
// Takes the whole words off the front of `bytes`.
[[gnu::target("sse4.2")]] uint32_t ByInstruction(uint64_t crc, std::string_view& bytes) {
  const char* next = bytes.data();
  for (size_t words = bytes.size() / 8; words > 0; --words, next += 8) {
    uint64_t word = 0;
    std::memcpy(&word, next, sizeof(word));
    crc = __builtin_ia32_crc32di(crc, word);
  }
  bytes.remove_prefix(next - bytes.data());
  return static_cast<uint32_t>(crc);
}
#endif

}  // namespace

uint32_t Crc32c(std::string_view bytes, uint32_t before) {
  uint32_t crc = ~before;
#ifdef __x86_64__
  if (__builtin_cpu_supports("sse4.2")) crc = ByInstruction(crc, bytes);
#endif
  return ~ByTable(crc, bytes);
}

}  // namespace headrace
