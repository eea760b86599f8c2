// Writes the image and sound files that summaries hold.
#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace headrace {

// `pixels` has whole rows, of 1 (grey), 3 (RGB) or 4 (RGBA) channels, and at least one.
std::string EncodePng(std::span<const uint8_t> pixels, int64_t width, int64_t channels);

// 16-bit PCM, of frames of `channels` samples each. Samples beyond [-1, 1] are clipped.
std::string EncodeWav(std::span<const float> samples, int64_t channels, uint32_t sample_rate);

}  // namespace headrace
