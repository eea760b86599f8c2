// The checksum of checkpoints, tables and records.
#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

namespace headrace {

// CRC-32C of `bytes`, continuing from the checksum of what came `before` them.
uint32_t Crc32c(std::string_view bytes, uint32_t before = 0);
// The checksum of two stretches of bytes in a row, from that of each.
uint32_t JoinCrcs(uint32_t first, uint32_t second, uint64_t second_size);

// The form in which files store a checksum, since that of bytes which hold their own is weak.
constexpr uint32_t MaskCrc(uint32_t crc) { return std::rotr(crc, 15) + 0xa282ead8U; }

}  // namespace headrace
