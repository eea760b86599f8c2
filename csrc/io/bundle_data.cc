#include "io/bundle_data.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>

#include "base/status.h"
#include "base/wire.h"
#include "io/crc32c.h"
#include "io/table.h"

namespace headrace {
namespace {

// Numbers move in pieces that stay in cache between their checksum and their copy.
constexpr uint64_t kPieceSize = uint64_t{512} << 10;
constexpr double kNanosPerByte = 0.3;

// Calls process(offset, size, buffer) on each piece of `total` bytes, on several threads, and joins
// the checksums that it returns. Each thread has a buffer of its own.
uint32_t ChecksumPieces(uint64_t total, ThreadPool& pool,
                        FunctionRef<uint32_t(uint64_t, size_t, char*)> process) {
  const auto size_of = [&](uint64_t piece) {
    return std::min(kPieceSize, total - piece * kPieceSize);
  };
  std::vector<uint32_t> checksums((total + kPieceSize - 1) / kPieceSize);
  std::vector<std::shared_ptr<void>> buffers(pool.intra_op_threads());
  // The pool would give each thread a half of its own, but a disk is fastest from start to end.
  std::atomic<uint64_t> next = 0;
  pool.ParallelFor(std::ssize(checksums), kPieceSize * kNanosPerByte, [&](int64_t, int thread) {
    const uint64_t i = next++;
    if (!buffers[thread]) buffers[thread] = AllocateBytes(size_of(0));
    checksums[i] = process(i * kPieceSize, size_of(i), static_cast<char*>(buffers[thread].get()));
  });
  uint32_t joined = 0;
  for (size_t i = 0; i < checksums.size(); ++i) joined = JoinCrcs(joined, checksums[i], size_of(i));
  return joined;
}

// Strings are their lengths as varints, a checksum of those, and then their bytes. Checksums take
// each length as four bytes, or as eight if it needs them.
uint32_t AddLength(uint32_t checksum, uint64_t length) {
  const size_t size = std::in_range<uint32_t>(length) ? sizeof(uint32_t) : sizeof(uint64_t);
  return Crc32c({reinterpret_cast<const char*>(&length), size}, checksum);
}

void WriteStrings(OutputFile& file, const Tensor& tensor, Checkpoint::Part& part) {
  const std::span strings(tensor.data<std::string>(), tensor.num_elements());
  std::string bytes;
  uint32_t checksum = 0;
  for (const std::string& string : strings) {
    AppendVarint(bytes, string.size());
    checksum = AddLength(checksum, string.size());
  }
  const size_t lengths_size = bytes.size();
  const uint32_t of_lengths = MaskCrc(checksum);
  bytes.append(reinterpret_cast<const char*>(&of_lengths), sizeof of_lengths);
  for (const std::string& string : strings) bytes += string;
  file.WriteAt(part.offset, bytes);
  part.size = bytes.size();
  part.checksum = MaskCrc(Crc32c(std::string_view(bytes).substr(lengths_size), checksum));
}

void WriteNumbers(OutputFile& file, const Tensor& tensor, Checkpoint::Part& part,
                  ThreadPool& pool) {
  constexpr uint64_t kSyncSize = 16 * kPieceSize;
  part.size = tensor.bytes();
  const auto write = [&](uint64_t offset, size_t size, char* buffer) {
    std::memcpy(buffer, tensor.data<char>() + offset, size);
    const uint64_t begin = part.offset + offset;
    file.WriteAt(begin, {buffer, size});
    if (const uint64_t passed = (begin + size) / kSyncSize * kSyncSize; passed > begin)
      file.StartSync(passed - kSyncSize, kSyncSize);
    return Crc32c({buffer, size});
  };
  part.checksum = MaskCrc(ChecksumPieces(part.size, pool, write));
}

void ReadExactly(const InputFile& file, uint64_t offset, char* to, size_t size) {
  if (file.ReadAt(offset, to, size) != size) throw DataLoss(file.path(), " is cut short");
}

void ExpectChecksum(const InputFile& file, const Checkpoint::Part& part, uint32_t checksum) {
  if (MaskCrc(checksum) != part.checksum)
    throw DataLoss("Checksum does not match, so ", file.path(),
                   " is damaged or belongs to another index");
}

void ReadStrings(const InputFile& file, const Checkpoint::Part& part, std::string* all,
                 Checkpoint::Sink sink) {
  const int64_t count = part.slice.shape().num_elements();
  std::string bytes(part.size, '\0');
  ReadExactly(file, part.offset, bytes.data(), bytes.size());
  ParseFileContents(file.path(), [&] {
    std::string_view rest = bytes;
    uint32_t checksum = 0;
    for (int64_t i = 0; i < count; ++i) checksum = AddLength(checksum, ConsumeVarint(rest));
    ExpectChecksum(file, part, Crc32c(rest, checksum));
    ConsumeBytes(rest, sizeof checksum);
    std::string_view lengths = bytes;
    std::string one;
    for (int64_t i = 0; i < count; ++i) {
      (all != nullptr ? all[i] : one) = ConsumeBytes(rest, ConsumeVarint(lengths));
      if (all == nullptr) sink(&one, i, 1);
    }
  });
}

}  // namespace

std::vector<Checkpoint::Part> WriteBundleData(OutputFile& file,
                                              std::span<const SavedTensor> tensors,
                                              ThreadPool& pool) {
  std::vector<Checkpoint::Part> parts;
  uint64_t offset = 0;
  for (const SavedTensor& tensor : tensors) {
    Checkpoint::Part& part =
        parts.emplace_back(Checkpoint::Part{.slice = tensor.slice, .offset = offset});
    if (tensor.value.dtype() == DType::kString) {
      WriteStrings(file, tensor.value, part);
    } else {
      WriteNumbers(file, tensor.value, part, pool);
    }
    offset += part.size;
  }
  return parts;
}

void ReadBundleData(const InputFile& file, DType dtype, const Checkpoint::Part& part, void* all,
                    Checkpoint::Sink sink, ThreadPool& pool) {
  if (dtype == DType::kString) return ReadStrings(file, part, static_cast<std::string*>(all), sink);
  const auto count = [&](uint64_t bytes) { return static_cast<int64_t>(bytes / SizeOf(dtype)); };
  const auto read = [&](uint64_t offset, size_t size, char* buffer) {
    char* to = all != nullptr ? static_cast<char*>(all) + offset : buffer;
    ReadExactly(file, part.offset + offset, to, size);
    if (all == nullptr) sink(to, count(offset), count(size));
    return Crc32c({to, size});
  };
  ExpectChecksum(file, part, ChecksumPieces(part.size, pool, read));
}

}  // namespace headrace
