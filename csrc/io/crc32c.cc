#include "io/crc32c.h"

#include <array>
#include <bit>
#include <cstring>

namespace headrace {
namespace {

constexpr uint32_t kPolynomial = 0x82f63b78;  // Castagnoli's, with its bits reversed

// A checksum is a polynomial over two elements, whose constant term is the highest bit.
constexpr uint32_t TimesX(uint32_t a) { return a >> 1 ^ ((a & 1) != 0 ? kPolynomial : 0); }

constexpr uint32_t Multiply(uint32_t a, uint32_t b) {
  uint32_t product = 0;
  for (; a != 0; a <<= 1, b = TimesX(b)) product ^= (a >> 31) * b;
  return product;
}

uint32_t ByTable(uint32_t crc, std::string_view bytes) {
  static constexpr auto kTable = [] {
    std::array<uint32_t, 256> table = {};
    for (uint32_t byte = 0; byte < table.size(); ++byte) {
      uint32_t rest = byte;
      for (int bit = 0; bit < 8; ++bit) rest = TimesX(rest);
      table[byte] = rest;
    }
    return table;
  }();
  for (const char byte : bytes) crc = crc >> 8 ^ kTable[(crc ^ static_cast<uint8_t>(byte)) & 0xff];
  return crc;
}

#ifdef __x86_64__
[[gnu::target("sse4.2")]] uint64_t AddWord(uint64_t crc, const char* bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof(word));
  return __builtin_ia32_crc32di(crc, word);
}

// Takes the whole words off the front of `bytes`.
[[gnu::target("sse4.2")]] uint32_t ByInstruction(uint64_t crc, std::string_view& bytes) {
  constexpr size_t kWorthJoining = 16 << 10;
  const char* next = bytes.data();
  if (bytes.size() >= kWorthJoining) {
    // The instruction takes three cycles, and one can start in each.
    const size_t third = bytes.size() / 24 * 8;
    uint64_t second = 0;
    uint64_t last = 0;
    for (const char* end = next + third; next != end; next += 8) {
      crc = AddWord(crc, next);
      second = AddWord(second, next + third);
      last = AddWord(last, next + 2 * third);
    }
    crc = JoinCrcs(JoinCrcs(crc, second, third), last, third);
    next += 2 * third;
  }
  for (const char* end = bytes.data() + bytes.size() / 8 * 8; next != end; next += 8)
    crc = AddWord(crc, next);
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

uint32_t JoinCrcs(uint32_t first, uint32_t second, uint64_t second_size) {
  // Entry n moves a checksum past 2^n bytes.
  static constexpr auto kShifts = [] {
    std::array<uint32_t, 64> shifts = {1U << (31 - 8)};
    for (size_t n = 1; n < shifts.size(); ++n) shifts[n] = Multiply(shifts[n - 1], shifts[n - 1]);
    return shifts;
  }();
  for (; second_size != 0; second_size &= second_size - 1)
    first = Multiply(first, kShifts[std::countr_zero(second_size)]);
  return first ^ second;
}

}  // namespace headrace
