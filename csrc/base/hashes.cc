#include "base/hashes.h"

#include <array>
#include <bit>
#include <cstring>
#include <utility>

namespace headrace {
namespace {

using std::rotl;
using std::rotr;

static_assert(std::endian::native == std::endian::little);

// The `count` bytes from position `at`, extended with zeros.
uint64_t Word(std::string_view bytes, size_t at, size_t count = 8) {
  uint64_t word = 0;
  if (count > 0) std::memcpy(&word, bytes.data() + at, count);
  return word;
}

uint64_t Fold(uint64_t x) { return x ^ (x >> 47); }

constexpr uint64_t kPrime0 = 0xc3a5c85c97cb3127;
constexpr uint64_t kPrime1 = 0xb492b66fbe98f273;
constexpr uint64_t kPrime2 = 0x9ae16a3b2f90404f;

uint64_t Combine(uint64_t u, uint64_t v, uint64_t multiplier) {
  return Fold((v ^ Fold((u ^ v) * multiplier)) * multiplier) * multiplier;
}

uint64_t FingerprintUpTo16(std::string_view bytes) {
  const uint64_t size = bytes.size();
  const uint64_t multiplier = kPrime2 + 2 * size;
  if (size >= 8) {
    const uint64_t first = Word(bytes, 0) + kPrime2;
    const uint64_t last = Word(bytes, size - 8);
    return Combine(rotr(last, 37) * multiplier + first, (rotr(first, 25) + last) * multiplier,
                   multiplier);
  }
  if (size >= 4) {
    return Combine(size + (Word(bytes, 0, 4) << 3), Word(bytes, size - 4, 4), multiplier);
  }
  if (size == 0) return kPrime2;
  const uint64_t front = Word(bytes, 0, 1) + (Word(bytes, size / 2, 1) << 8);
  const uint64_t back = size + (Word(bytes, size - 1, 1) << 2);
  return Fold((front * kPrime2) ^ (back * kPrime0)) * kPrime2;
}

// Mixes the first two words with the last two, and then, past 32 bytes, the next two from each end.
uint64_t FingerprintUpTo64(std::string_view bytes) {
  const uint64_t size = bytes.size();
  const uint64_t multiplier = kPrime2 + 2 * size;
  const auto sum = [](uint64_t a, uint64_t b, uint64_t c, uint64_t d) {
    return rotr(a + b, 43) + rotr(c, 30) + d;
  };
  const uint64_t a = Word(bytes, 0) * (size <= 32 ? kPrime1 : kPrime2);
  const uint64_t b = Word(bytes, 8);
  const uint64_t c = Word(bytes, size - 8) * multiplier;
  const uint64_t outer_sum = sum(a, b, c, Word(bytes, size - 16) * kPrime2);
  const uint64_t outer = Combine(outer_sum, a + rotr(b + kPrime2, 18) + c, multiplier);
  if (size <= 32) return outer;
  const uint64_t e = Word(bytes, 16) * multiplier;
  const uint64_t f = Word(bytes, 24);
  const uint64_t g = (outer_sum + Word(bytes, size - 32)) * multiplier;
  const uint64_t h = (outer + Word(bytes, size - 24)) * multiplier;
  return Combine(sum(e, f, g, h), e + rotr(f + a, 18) + g, multiplier);
}

// The state of a fingerprint of more than 64 bytes, which takes them 64 at a time.
struct LongFingerprint {
  using Pair = std::array<uint64_t, 2>;

  static Pair MixHalf(std::string_view half, uint64_t a, uint64_t b) {
    const uint64_t start = a + Word(half, 0);
    const uint64_t sum = start + Word(half, 8) + Word(half, 16);
    const uint64_t last = Word(half, 24);
    return {sum + last, rotr(b + start + last, 21) + rotr(sum, 44) + start};
  }

  void Add(std::string_view block, uint64_t multiplier, uint64_t weight) {
    x = (rotr(x + y + v[0] + Word(block, 8), 37) * multiplier) ^ (w[1] * weight);
    y = rotr(y + v[1] + Word(block, 48), 42) * multiplier + v[0] * weight + Word(block, 40);
    z = rotr(z + w[0], 33) * multiplier;
    v = MixHalf(block, v[1] * multiplier, x + w[0]);
    w = MixHalf(block.substr(32), z + w[1], y + Word(block, 16));
    std::swap(x, z);
  }

  static constexpr uint64_t kSeed = 81;
  uint64_t x = kSeed * kPrime2;
  uint64_t y = kSeed * kPrime1 + 113;
  uint64_t z = Fold(y * kPrime2 + 113) * kPrime2;
  Pair v{};
  Pair w{};
};

}  // namespace

uint64_t Fingerprint64(std::string_view bytes) {
  if (bytes.size() <= 16) return FingerprintUpTo16(bytes);
  if (bytes.size() <= 64) return FingerprintUpTo64(bytes);
  LongFingerprint s;
  s.x += Word(bytes, 0);
  for (size_t at = 0; at + 64 < bytes.size(); at += 64) s.Add(bytes.substr(at), kPrime1, 1);
  // The last block ends with the input, and so may overlap the one before.
  const uint64_t multiplier = kPrime1 + 2 * (s.z & 0xff);
  s.w[0] += (bytes.size() - 1) % 64;
  s.v[0] += s.w[0];
  s.w[0] += s.v[0];
  s.Add(bytes.substr(bytes.size() - 64), multiplier, 9);
  return Combine(Combine(s.v[0], s.w[0], multiplier) + Fold(s.y) * kPrime0 + s.z,
                 Combine(s.v[1], s.w[1], multiplier) + s.x, multiplier);
}

uint64_t MurmurHash64(std::string_view bytes, uint64_t seed) {
  constexpr uint64_t kMultiplier = 0xc6a4a7935bd1e995;
  uint64_t hash = seed ^ (bytes.size() * kMultiplier);
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    hash = (hash ^ (Fold(Word(bytes, 0) * kMultiplier) * kMultiplier)) * kMultiplier;
  }
  if (!bytes.empty()) hash = (hash ^ Word(bytes, 0, bytes.size())) * kMultiplier;
  return Fold(Fold(hash) * kMultiplier);
}

uint64_t SipHash(std::string_view bytes, uint64_t key0, uint64_t key1) {
  std::array<uint64_t, 4> v = {key0 ^ 0x736f6d6570736575, key1 ^ 0x646f72616e646f6d,
                               key0 ^ 0x6c7967656e657261, key1 ^ 0x7465646279746573};
  const auto half_round = [&v](int first_turn, int second_turn) {
    v[0] += v[1];
    v[2] += v[3];
    v = {v[2], rotl(v[1], first_turn) ^ v[0], rotl(v[0], 32), rotl(v[3], second_turn) ^ v[2]};
  };
  const auto rounds = [&](int count) {
    for (int i = 0; i < count; ++i) {
      half_round(13, 16);
      half_round(17, 21);
    }
  };
  const auto absorb = [&](uint64_t word) {
    v[3] ^= word;
    rounds(2);
    v[0] ^= word;
  };
  const uint64_t length_tag = uint64_t{bytes.size()} << 56;
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) absorb(Word(bytes, 0));
  absorb(length_tag | Word(bytes, 0, bytes.size()));
  v[2] ^= 0xff;
  rounds(4);
  return v[0] ^ v[1] ^ v[2] ^ v[3];
}

}  // namespace headrace
