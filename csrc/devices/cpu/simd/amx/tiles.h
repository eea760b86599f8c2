// AMX's eight tile registers. This is assembly because GCC's intrinsics do not tell the optimizer
// which memory they touch.
#pragma once

#include <cstdint>

namespace headrace::simd {

inline constexpr int kTileRows = 16;
inline constexpr int kTileRowBytes = 64;
inline constexpr int kTileBytes = kTileRows * kTileRowBytes;

// Gives this thread full-sized tiles. Once they are released, a context switch need not save them.
class UsingTiles {
 public:
  UsingTiles() {
    constexpr uint16_t kWide = kTileRowBytes;
    constexpr uint8_t kTall = kTileRows;
    alignas(64) static constexpr struct {
      uint8_t palette[16] = {1};
      uint16_t row_bytes[16] = {kWide, kWide, kWide, kWide, kWide, kWide, kWide, kWide};
      uint8_t rows[16] = {kTall, kTall, kTall, kTall, kTall, kTall, kTall, kTall};
    } kLayout;
    asm volatile("ldtilecfg %0" : : "m"(kLayout));
  }
  UsingTiles(const UsingTiles&) = delete;
  UsingTiles& operator=(const UsingTiles&) = delete;
  ~UsingTiles() { asm volatile("tilerelease"); }
};

template <int kTile>
[[gnu::always_inline]] inline void ZeroTile() {
  asm volatile("tilezero %%tmm%c0" : : "n"(kTile));
}

template <int kTile>
[[gnu::always_inline]] inline void LoadTile(const char* from) {
  asm volatile("tileloadd (%0,%1), %%tmm%c2"
               :
               : "r"(from), "r"(int64_t{kTileRowBytes}), "n"(kTile)
               : "memory");
}

template <int kTile>
[[gnu::always_inline]] inline void StoreTile(void* to, int64_t row_bytes) {
  asm volatile("tilestored %%tmm%c2, (%0,%1)" : : "r"(to), "r"(row_bytes), "n"(kTile) : "memory");
}

// sums[i][j] += a[i][k] . b[k][j] over k, where each of those words is a pair of bfloat16.
template <int kSums, int kA, int kB>
[[gnu::always_inline]] inline void MultiplyTiles() {
  asm volatile("tdpbf16ps %%tmm%c2, %%tmm%c1, %%tmm%c0" : : "n"(kSums), "n"(kA), "n"(kB));
}

}  // namespace headrace::simd
