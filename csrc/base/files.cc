#include "base/files.h"

#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>
#include <system_error>
#include <utility>

#include "base/status.h"

namespace headrace {
namespace {

Code CodeOf(int error_number) {
  switch (error_number) {
    case ENOENT: return Code::kNotFound;
    case EEXIST: return Code::kAlreadyExists;
    case EACCES:
    case EPERM:
    case EROFS: return Code::kPermissionDenied;
    case EISDIR:
    case ENOTDIR: return Code::kFailedPrecondition;
    case ENAMETOOLONG: return Code::kInvalidArgument;
    case EDQUOT:
    case EMFILE:
    case ENOSPC: return Code::kResourceExhausted;
    default: return Code::kUnknown;
  }
}

Error LastError(const std::string& path) {
  const int number = errno;
  return {CodeOf(number), StrCat(path, "; ", std::generic_category().message(number))};
}

const char* SystemPath(const std::string& path) {
  if (path.find('\0') != std::string::npos) throw InvalidArgument("A path holds a zero byte");
  return path.c_str();
}

// The result of a system call, which is made again if a signal interrupts it.
auto Checked(const std::string& path, const auto& call) {
  while (true) {
    if (const auto result = call(); result >= 0) return result;
    if (errno != EINTR) throw LastError(path);
  }
}

// Repeats call(done), which moves some more bytes, until `size` are moved or it moves none.
size_t Transfer(const std::string& path, size_t size, const auto& call) {
  size_t done = 0;
  while (done < size) {
    const ssize_t moved = Checked(path, [&] { return call(done); });
    if (moved == 0) break;
    done += moved;
  }
  return done;
}

}  // namespace

FileDescriptor::FileDescriptor(std::string path, int flags)
    : path_(std::move(path)),
      number_(Checked(path_, [&] { return open(SystemPath(path_), flags | O_CLOEXEC, 0666); })) {}

FileDescriptor::~FileDescriptor() {
  if (number_ >= 0) close(number_);
}

InputFile::InputFile(std::string path) : FileDescriptor(std::move(path), O_RDONLY) {}

uint64_t InputFile::Size() const {
  struct stat status = {};
  Checked(path_, [&] { return fstat(number_, &status); });
  return status.st_size;
}

size_t InputFile::Read(void* to, size_t size) {
  return Transfer(path_, size, [&](size_t done) {
    return read(number_, static_cast<char*>(to) + done, size - done);
  });
}

size_t InputFile::ReadAt(uint64_t offset, void* to, size_t size) const {
  return Transfer(path_, size, [&](size_t done) {
    return pread(number_, static_cast<char*>(to) + done, size - done,
                 static_cast<off_t>(offset + done));
  });
}

OutputFile::OutputFile(std::string path)
    : FileDescriptor(std::move(path), O_WRONLY | O_CREAT | O_TRUNC) {}

void OutputFile::Write(std::string_view bytes) {
  const size_t written = Transfer(path_, bytes.size(), [&](size_t done) {
    const std::string_view rest = bytes.substr(done);
    return write(number_, rest.data(), rest.size());
  });
  if (written < bytes.size()) throw ResourceExhausted(path_, " takes no more bytes");
}

void OutputFile::Sync() {
  Checked(path_, [&] { return fsync(number_); });
}

void OutputFile::Close() {
  if (close(std::exchange(number_, -1)) != 0 && errno != EINTR) throw LastError(path_);
}

std::string ReadFile(const std::string& path) {
  InputFile file(path);
  std::string contents;
  contents.reserve(file.Size());
  std::array<char, 1 << 16> block;
  while (const size_t size = file.Read(block.data(), block.size()))
    contents.append(block.data(), size);
  return contents;
}

void WriteFile(const std::string& path, std::string_view contents) {
  MakeParentDirectories(path);
  OutputFile file(path);
  file.Write(contents);
  file.Close();
}

void MakeParentDirectories(const std::string& path) {
  for (size_t end = 0; (end = path.find('/', end + 1)) != std::string::npos;) {
    mkdir(SystemPath(path.substr(0, end)), 0777);
  }
}

std::vector<std::string> MatchingFiles(const std::string& pattern) {
  glob_t found = {};
  const std::unique_ptr<glob_t, decltype([](glob_t* g) { globfree(g); })> owner(&found);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): only the expansion of ~ is, which is not asked for
  if (glob(SystemPath(pattern), GLOB_PERIOD | GLOB_NOSORT, nullptr, &found) == GLOB_NOSPACE)
    throw ResourceExhausted("Too many files match ", pattern);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  std::erase_if(paths, [&](const std::string& path) {
    const std::string_view name = std::string_view(path).substr(path.rfind('/') + 1);
    return path != pattern && (name == "." || name == "..");
  });
  std::ranges::sort(paths);
  return paths;
}

}  // namespace headrace
