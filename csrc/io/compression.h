// GZIP and ZLIB, by the system's zlib. It is loaded on first use, so only those who use these
// formats need it. Without it the constructors throw FailedPrecondition.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace headrace {

enum class Compression : uint8_t { kNone, kZlib, kGzip };

// From "", "ZLIB" or "GZIP". Throws InvalidArgument.
Compression CompressionNamed(std::string_view name);

// The parameters of zlib's deflateInit2, with its defaults.
struct DeflateOptions {
  int level = -1;
  int window_bits = 15;
  int memory_level = 9;
  int strategy = 0;
};

struct ZlibStream;

class Deflater {
 public:
  // The values of zlib's flush modes.
  enum class Flush : uint8_t { kNone = 0, kSync = 2, kFinish = 4 };

  Deflater(Compression format, const DeflateOptions& options);
  ~Deflater();

  // Appends to `packed` what is ready of the result.
  void Deflate(std::string_view bytes, Flush flush, std::string& packed);

 private:
  std::unique_ptr<ZlibStream> stream_;
};

// Reads any number of compressed streams that lie end to end.
class Inflater {
 public:
  explicit Inflater(Compression format);
  ~Inflater();

  // Consumes some of `packed`, and returns the number of bytes that it wrote. Throws DataLoss.
  size_t Inflate(std::string_view& packed, std::span<char> to);
  // Whether the input so far ends where a writer closed or flushed it.
  bool is_whole() const { return is_whole_; }

 private:
  std::unique_ptr<ZlibStream> stream_;
  bool is_whole_ = true;
};

}  // namespace headrace
