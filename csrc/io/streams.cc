#include "io/streams.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/fork.h"
#include "base/status.h"

namespace headrace {
namespace {

constexpr size_t kBlockBytes = 1 << 16;
// The most that a size is trusted with before its bytes have been seen.
constexpr size_t kMaxReserve = 1 << 22;

class FileBlocks {
 public:
  explicit FileBlocks(const std::string& path) : file_(path), may_be_pipe_(file_.Size() == 0) {}

  // The offset is our own where it can be, since a forked child would share the system's.
  std::string_view Next() {
    const size_t size = may_be_pipe_ ? file_.Read(block_.data(), block_.size())
                                     : file_.ReadAt(offset_, block_.data(), block_.size());
    offset_ += size;
    return {block_.data(), size};
  }

 private:
  InputFile file_;
  bool may_be_pipe_;
  uint64_t offset_ = 0;
  std::array<char, kBlockBytes> block_;
};

class InflatedBlocks {
 public:
  InflatedBlocks(std::string name, std::function<std::string_view()> source, Compression format)
      : name_(std::move(name)), source_(std::move(source)), inflater_(format) {}

  std::string_view Next() {
    while (true) {
      if (const size_t size = Inflate(); size > 0) return {block_.data(), size};
      if (packed_.empty()) packed_ = source_();
      if (!packed_.empty()) continue;
      if (inflater_.is_whole()) return {};
      throw DataLoss("Cannot decompress ", name_, ": it is truncated");
    }
  }

 private:
  size_t Inflate() {
    try {
      return inflater_.Inflate(packed_, block_);
    } catch (const Error& error) {
      throw DataLoss("Cannot decompress ", name_, ": ", error.message());
    }
  }

  std::string name_;
  std::function<std::string_view()> source_;
  Inflater inflater_;
  std::string_view packed_;
  std::array<char, kBlockBytes> block_;
};

template <typename Source, typename... Arguments>
std::function<std::string_view()> BlocksOf(Arguments&&... arguments) {
  return [source = std::make_shared<Source>(std::forward<Arguments>(arguments)...)] {
    return source->Next();
  };
}

uint64_t Take(InputStream& input, uint64_t size, std::string* to) {
  uint64_t left = size;
  while (left > 0) {
    const std::string_view piece = input.Peek().substr(0, left);
    if (piece.empty()) break;
    if (to != nullptr) *to += piece;
    input.Consume(piece.size());
    left -= piece.size();
  }
  return size - left;
}

}  // namespace

InputStream::InputStream(std::string name, Blocks blocks, Compression compression)
    : name_(std::move(name)),
      next_block_(compression == Compression::kNone
                      ? std::move(blocks)
                      : BlocksOf<InflatedBlocks>(name_, std::move(blocks), compression)) {}

InputStream InputStream::Open(const std::string& path, Compression compression) {
  return {path, BlocksOf<FileBlocks>(path), compression};
}

InputStream InputStream::Over(std::string_view bytes, Compression compression) {
  return {"the input", [bytes]() mutable { return std::exchange(bytes, {}); }, compression};
}

uint64_t InputStream::Append(uint64_t size, std::string& to) {
  if (to.empty()) to.reserve(std::min<uint64_t>(size, kMaxReserve));
  return Take(*this, size, &to);
}

uint64_t InputStream::Skip(uint64_t size) { return Take(*this, size, nullptr); }

// The deflater comes first, so that bad options leave the file as it was.
OutputStream::OutputStream(std::string path, Compression compression, const DeflateOptions& options)
    : deflater_(compression == Compression::kNone
                    ? nullptr
                    : std::make_unique<Deflater>(compression, options)),
      file_(std::move(path)),
      fork_depth_(ForkDepth()) {}

OutputStream::~OutputStream() {
  try {
    if (fork_depth_ == ForkDepth()) Close();
  } catch (...) {  // NOLINT(bugprone-empty-catch): a caller who wants to know calls Close
  }
}

void OutputStream::Write(std::string_view bytes) {
  if (state_ == State::kOpen && buffer_.size() + bytes.size() <= kBlockBytes) {
    buffer_ += bytes;
  } else {
    Drain(Deflater::Flush::kNone, bytes);
  }
}

void OutputStream::Flush() { Drain(Deflater::Flush::kSync); }

void OutputStream::Close() {
  if (state_ == State::kClosed) return;
  Drain(Deflater::Flush::kFinish);
  state_ = State::kClosed;
  file_.Close();
}

void OutputStream::Drain(Deflater::Flush flush, std::string_view more) {
  if (state_ == State::kClosed) throw FailedPrecondition(file_.path(), " has been closed");
  if (state_ == State::kFailed) throw DataLoss("An earlier write to ", file_.path(), " failed");
  state_ = State::kFailed;
  if (deflater_) {
    std::string packed;
    deflater_->Deflate(buffer_, Deflater::Flush::kNone, packed);
    deflater_->Deflate(more, flush, packed);
    file_.Write(packed);
  } else {
    file_.Write(buffer_);
    file_.Write(more);
  }
  buffer_.clear();
  state_ = State::kOpen;
}

}  // namespace headrace
