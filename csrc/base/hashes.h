// Hashes whose values programs and saved models depend on. Each reads words little-endian.
#pragma once

#include <cstdint>
#include <string_view>

namespace headrace {

// FarmHash's Fingerprint64, by Pike and Alakuijala.
uint64_t Fingerprint64(std::string_view bytes);
// MurmurHash64A, by Appleby.
uint64_t MurmurHash64(std::string_view bytes, uint64_t seed);
// SipHash-2-4, by Aumasson and Bernstein.
uint64_t SipHash(std::string_view bytes, uint64_t key0, uint64_t key1);

}  // namespace headrace
