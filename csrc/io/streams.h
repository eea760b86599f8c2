// Buffered files that are read or written from start to end, and may be compressed. A stream is
// for one thread at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/files.h"
#include "io/compression.h"

namespace headrace {

// The most that a record, a line or a decompressed string may hold, as for a protocol buffer.
inline constexpr size_t kMaxItemBytes = (size_t{1} << 31) - 1;

class InputStream {
 public:
  static InputStream Open(const std::string& path, Compression compression = Compression::kNone);
  // `bytes` must outlive the stream.
  static InputStream Over(std::string_view bytes, Compression compression = Compression::kNone);

  // What messages call it.
  const std::string& name() const { return name_; }
  // The number of bytes consumed, counted after decompression.
  uint64_t offset() const { return offset_; }

  // Some of the next bytes, valid until the next call but Consume. Empty only at the end.
  std::string_view Peek() {
    if (ready_.empty()) ready_ = next_block_();
    return ready_;
  }
  // Passes over bytes that Peek has shown.
  void Consume(size_t size) {
    ready_.remove_prefix(size);
    offset_ += size;
  }
  // These return less than `size` only at the end. `to` grows only as the bytes arrive, so a size
  // that comes from a damaged file costs no memory.
  uint64_t Append(uint64_t size, std::string& to);
  uint64_t Skip(uint64_t size);

 private:
  using Blocks = std::function<std::string_view()>;

  InputStream(std::string name, Blocks blocks, Compression compression);

  std::string name_;
  Blocks next_block_;
  std::string_view ready_;
  uint64_t offset_ = 0;
};

// After a failure every call fails again, since the file then has a gap.
class OutputStream {
 public:
  // Empties the file, if there is one.
  explicit OutputStream(std::string path, Compression compression = Compression::kNone,
                        const DeflateOptions& options = {});
  // Closes the file if it can, but leaves what a parent process buffered for the parent to write.
  ~OutputStream();

  void Write(std::string_view bytes);
  // Lets readers see all that has been written.
  void Flush();
  // It may be called again.
  void Close();

 private:
  void Drain(Deflater::Flush flush, std::string_view more = {});

  std::unique_ptr<Deflater> deflater_;
  OutputFile file_;
  std::string buffer_;
  uint64_t fork_depth_;
  enum class State : uint8_t { kOpen, kFailed, kClosed } state_ = State::kOpen;
};

}  // namespace headrace
