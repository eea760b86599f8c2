#include "io/compression.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <new>

#include "base/status.h"

namespace headrace {

// The layout of z_stream, which has been fixed since zlib 1.0. zlib checks its size.
struct ZlibStream {
  const char* input;
  unsigned input_size;
  unsigned long consumed;
  char* output;
  unsigned output_size;
  unsigned long produced;
  const char* message;
  std::array<void*, 4> state_and_allocator;
  int position;
  unsigned long checksum;
  unsigned long reserved;
};

namespace {

enum ZlibResult { kOk = 0, kStreamEnd = 1, kNoMemory = -4, kNoProgress = -5 };
constexpr int kDeflateMethod = 8;
constexpr int kWidestWindow = 15;
constexpr int kBetweenBlocks = 128;  // a flag in `position`
constexpr size_t kLargestStep = 1 << 30;
constexpr const char* kVersion = "1.2";

class Zlib {
 public:
  static const Zlib& Get() {
    static const Zlib kZlib;
    return kZlib;
  }

  int (*deflate_init)(ZlibStream*, int, int, int, int, int, const char*, int);
  int (*deflate)(ZlibStream*, int);
  int (*deflate_end)(ZlibStream*);
  int (*inflate_init)(ZlibStream*, int, const char*, int);
  int (*inflate)(ZlibStream*, int);
  int (*inflate_reset)(ZlibStream*);
  int (*inflate_end)(ZlibStream*);

 private:
  Zlib() {
    void* library = dlopen("libz.so.1", RTLD_NOW | RTLD_LOCAL);
    const auto find = [&]<typename Function>(Function& function, const char* name) {
      function = reinterpret_cast<Function>(library != nullptr ? dlsym(library, name) : nullptr);
      if (function == nullptr) {
        throw FailedPrecondition("GZIP and ZLIB need the library libz.so.1: install zlib");
      }
    };
    find(deflate_init, "deflateInit2_");
    find(deflate, "deflate");
    find(deflate_end, "deflateEnd");
    find(inflate_init, "inflateInit2_");
    find(inflate, "inflate");
    find(inflate_reset, "inflateReset");
    find(inflate_end, "inflateEnd");
  }
};

// zlib takes the format as part of this number.
int WindowBits(Compression format, int bits) {
  return format == Compression::kGzip && bits <= kWidestWindow ? bits + 16 : bits;
}

// Calls deflate or inflate, and advances both ranges by what it did.
int Step(int (*call)(ZlibStream*, int), ZlibStream& stream, int flush, std::string_view& from,
         std::span<char>& to) {
  stream.input = from.data();
  stream.input_size = std::min(from.size(), kLargestStep);
  stream.output = to.data();
  stream.output_size = std::min(to.size(), kLargestStep);
  const int result = call(&stream, flush);
  if (result == kNoMemory) throw std::bad_alloc();
  from.remove_prefix(stream.input - from.data());
  to = to.subspan(stream.output - to.data());
  return result;
}

}  // namespace

Compression CompressionNamed(std::string_view name) {
  if (name.empty()) return Compression::kNone;
  if (name == "ZLIB") return Compression::kZlib;
  if (name == "GZIP") return Compression::kGzip;
  throw InvalidArgument("The compression type must be '', 'ZLIB' or 'GZIP', not '", name, "'");
}

Deflater::Deflater(Compression format, const DeflateOptions& options)
    : stream_(std::make_unique<ZlibStream>()) {
  const int result = Zlib::Get().deflate_init(
      stream_.get(), options.level, kDeflateMethod, WindowBits(format, options.window_bits),
      options.memory_level, options.strategy, kVersion, sizeof(ZlibStream));
  if (result == kNoMemory) throw std::bad_alloc();
  if (result != kOk || options.window_bits < 0) {
    Zlib::Get().deflate_end(stream_.get());
    throw InvalidArgument("Cannot compress at level ", options.level, " with ", options.window_bits,
                          " window bits, memory level ", options.memory_level, " and strategy ",
                          options.strategy);
  }
}

Deflater::~Deflater() { Zlib::Get().deflate_end(stream_.get()); }

void Deflater::Deflate(std::string_view bytes, Flush flush, std::string& packed) {
  std::array<char, 1 << 14> block;
  std::span<char> room;
  do {
    room = block;
    const Flush now = bytes.size() > kLargestStep ? Flush::kNone : flush;
    const int result = Step(Zlib::Get().deflate, *stream_, static_cast<int>(now), bytes, room);
    if (result < 0 && result != kNoProgress) throw Internal("deflate failed with ", result);
    packed.append(block.data(), room.data());
  } while (room.empty() || !bytes.empty());
}

Inflater::Inflater(Compression format) : stream_(std::make_unique<ZlibStream>()) {
  const int result = Zlib::Get().inflate_init(stream_.get(), WindowBits(format, kWidestWindow),
                                              kVersion, sizeof(ZlibStream));
  if (result != kOk) throw Internal("inflateInit2 failed with ", result);
}

Inflater::~Inflater() { Zlib::Get().inflate_end(stream_.get()); }

size_t Inflater::Inflate(std::string_view& packed, std::span<char> to) {
  std::span<char> room = to;
  const int result = Step(Zlib::Get().inflate, *stream_, 0, packed, room);
  if (result == kStreamEnd) {
    is_whole_ = true;
    Zlib::Get().inflate_reset(stream_.get());
  } else if (result == kOk) {
    is_whole_ = (stream_->position & kBetweenBlocks) != 0;
  } else if (result != kNoProgress) {
    throw DataLoss(stream_->message != nullptr ? stream_->message : "it needs a dictionary");
  }
  return to.size() - room.size();
}

}  // namespace headrace
