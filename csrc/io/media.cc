#include "io/media.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <string_view>

#include "base/status.h"
#include "io/compression.h"

namespace headrace {
namespace {

constexpr size_t kLargestFile = std::numeric_limits<int32_t>::max();

void AppendBigEndian(std::string& bytes, uint32_t value) {
  for (int shift = 24; shift >= 0; shift -= 8) bytes += static_cast<char>(value >> shift);
}

void AppendLittleEndian(std::string& bytes, uint64_t value, int size) {
  for (int i = 0; i < size; ++i) bytes += static_cast<char>(value >> (8 * i));
}

// PNG's checksum, whose polynomial is not that of crc32c.h.
uint32_t Crc32(std::string_view bytes) {
  static constexpr std::array<uint32_t, 256> kTable = [] {
    std::array<uint32_t, 256> table{};
    for (uint32_t i = 0; i < table.size(); ++i) {
      table[i] = i;
      for (int bit = 0; bit < 8; ++bit) table[i] = (table[i] >> 1) ^ ((table[i] & 1) * 0xEDB88320);
    }
    return table;
  }();
  uint32_t crc = ~0U;
  for (const char byte : bytes) crc = kTable[(crc ^ static_cast<uint8_t>(byte)) & 255] ^ (crc >> 8);
  return ~crc;
}

void AppendChunk(std::string& png, std::string_view type, std::string_view contents) {
  AppendBigEndian(png, contents.size());
  const size_t start = png.size();
  png.append(type).append(contents);
  AppendBigEndian(png, Crc32(std::string_view(png).substr(start)));
}

// Each byte less the one of the pixel to its left, which packs far better than the pixels do.
std::string FilteredRows(std::span<const uint8_t> pixels, size_t row_size, size_t channels) {
  constexpr char kSubFilter = 1;
  std::string rows;
  rows.reserve(pixels.size() + pixels.size() / row_size);
  for (; !pixels.empty(); pixels = pixels.subspan(row_size)) {
    rows += kSubFilter;
    for (size_t i = 0; i < row_size; ++i) {
      rows += static_cast<char>(pixels[i] - (i < channels ? 0 : pixels[i - channels]));
    }
  }
  return rows;
}

}  // namespace

std::string EncodePng(std::span<const uint8_t> pixels, int64_t width, int64_t channels) {
  if (pixels.size() > kLargestFile / 4) throw InvalidArgument("The image is too large for a PNG");
  constexpr char kBitDepth = 8;
  constexpr std::array<char, 5> kColorTypeByChannels = {0, 0, 4, 2, 6};
  std::string header;
  AppendBigEndian(header, width);
  AppendBigEndian(header, pixels.size() / (width * channels));
  header += {kBitDepth, kColorTypeByChannels.at(channels), 0, 0, 0};

  std::string packed;
  Deflater(Compression::kZlib, {.level = 1})
      .Deflate(FilteredRows(pixels, width * channels, channels), Deflater::Flush::kFinish, packed);

  std::string png = "\x89PNG\r\n\x1a\n";
  AppendChunk(png, "IHDR", header);
  AppendChunk(png, "IDAT", packed);
  AppendChunk(png, "IEND", "");
  return png;
}

std::string EncodeWav(std::span<const float> samples, int64_t channels, uint32_t sample_rate) {
  constexpr int64_t kSampleSize = 2;
  constexpr size_t kHeaderSize = 44;
  constexpr int kPcm = 1;
  const size_t data_size = samples.size() * kSampleSize;
  if (data_size > kLargestFile || channels > std::numeric_limits<int16_t>::max()) {
    throw InvalidArgument("The sound is too large for a WAV file");
  }
  std::string wav = "RIFF";
  wav.reserve(kHeaderSize + data_size);
  AppendLittleEndian(wav, kHeaderSize + data_size - 8, 4);
  wav += "WAVEfmt ";
  AppendLittleEndian(wav, 16, 4);  // the size of the fields up to "data"
  AppendLittleEndian(wav, kPcm, 2);
  AppendLittleEndian(wav, channels, 2);
  AppendLittleEndian(wav, sample_rate, 4);
  AppendLittleEndian(wav, sample_rate * channels * kSampleSize, 4);
  AppendLittleEndian(wav, channels * kSampleSize, 2);
  AppendLittleEndian(wav, 8 * kSampleSize, 2);
  wav += "data";
  AppendLittleEndian(wav, data_size, 4);
  for (const float sample : samples) {
    const float level = std::isnan(sample) ? 0 : std::clamp(sample * 32768, -32768.0F, 32767.0F);
    AppendLittleEndian(wav, std::lround(level), kSampleSize);
  }
  return wav;
}

}  // namespace headrace
