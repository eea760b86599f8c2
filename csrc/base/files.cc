#include "base/files.h"

#include <fcntl.h>
#include <glob.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>
#include <utility>

#include "base/status.h"

namespace headrace {
namespace {

std::atomic<FileWatcher> file_watcher = nullptr;

Code CodeOf(int error_number) {
  switch (error_number) {
    case ENOENT: return Code::kNotFound;
    case EEXIST:
    case ENOTEMPTY: return Code::kAlreadyExists;
    case EACCES:
    case EPERM:
    case EROFS: return Code::kPermissionDenied;
    case EISDIR:
    case ENOTDIR: return Code::kFailedPrecondition;
    case ENAMETOOLONG: return Code::kInvalidArgument;
    case EDQUOT:
    case EFBIG:
    case EMFILE:
    case ENOSPC: return Code::kResourceExhausted;
    default: return Code::kUnknown;
  }
}

Error SystemError(const std::string& path, int number) {
  return {CodeOf(number), StrCat(path, "; ", std::generic_category().message(number))};
}

const char* SystemPath(const std::string& path) {
  if (path.find('\0') != std::string::npos) throw InvalidArgument("A path holds a zero byte");
  return path.c_str();
}

void Watch(const char* operation, const std::string& path) {
  const FileWatcher watcher = file_watcher.load(std::memory_order_acquire);
  if (const int number = watcher != nullptr ? watcher(operation, SystemPath(path)) : 0)
    throw SystemError(path, number);
}

// The result of a system call, which is made again if a signal interrupts it.
auto Checked(const std::string& path, const auto& call) {
  while (true) {
    if (const auto result = call(); result >= 0) return result;
    if (errno != EINTR) throw SystemError(path, errno);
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

// Repeats call(done, rest), which writes some of the rest, until all is written.
void WriteAll(const std::string& path, std::string_view bytes, const auto& call) {
  Watch("write", path);
  const auto some = [&](size_t done) { return call(done, bytes.substr(done)); };
  if (Transfer(path, bytes.size(), some) < bytes.size())
    throw ResourceExhausted(path, " takes no more bytes");
}

int Open(const std::string& path, int flags) {
  if ((flags & O_CREAT) != 0) Watch("create", path);
  return Checked(path, [&] { return open(SystemPath(path), flags | O_CLOEXEC, 0666); });
}

FileStatus Describe(const struct stat& status) {
  using enum FileStatus::Kind;
  const FileStatus::Kind other = S_ISDIR(status.st_mode) ? kDirectory : kOther;
  return {S_ISREG(status.st_mode) ? kFile : other, status.st_dev, status.st_ino,
          static_cast<uint64_t>(status.st_size),
          static_cast<double>(status.st_mtim.tv_sec) +
              1e-9 * static_cast<double>(status.st_mtim.tv_nsec)};
}

}  // namespace

FileDescriptor::FileDescriptor(std::string path, int flags)
    : path_(std::move(path)), number_(Open(path_, flags)) {}

FileDescriptor::~FileDescriptor() {
  if (number_ >= 0) close(number_);
}

FileStatus FileDescriptor::Status() const {
  struct stat status = {};
  Checked(path_, [&] { return fstat(number_, &status); });
  return Describe(status);
}

bool FileDescriptor::TryLock() const { return flock(number_, LOCK_EX | LOCK_NB) == 0; }

void FileDescriptor::Sync() {
  Watch("sync", path_);
  // Some network file systems have no way to sync a directory.
  Checked(path_,
          [&] { return fsync(number_) == 0 || errno == EINVAL || errno == ENOTSUP ? 0 : -1; });
}

InputFile::InputFile(std::string path) : FileDescriptor(std::move(path), O_RDONLY) {}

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
  WriteAll(path_, bytes, [&](size_t /*done*/, std::string_view rest) {
    return write(number_, rest.data(), rest.size());
  });
}

void OutputFile::WriteAt(uint64_t offset, std::string_view bytes) {
  WriteAll(path_, bytes, [&](size_t done, std::string_view rest) {
    return pwrite(number_, rest.data(), rest.size(), static_cast<off_t>(offset + done));
  });
}

void OutputFile::StartSync(uint64_t offset, uint64_t size) {
  // It does not wait, so it leaves any error for Sync to report.
  sync_file_range(number_, static_cast<off_t>(offset), static_cast<off_t>(size),
                  SYNC_FILE_RANGE_WRITE);
}

void OutputFile::Close() {
  Watch("close", path_);
  if (close(std::exchange(number_, -1)) != 0 && errno != EINTR) throw SystemError(path_, errno);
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

std::vector<std::string> MakeParentDirectories(const std::string& path) {
  std::vector<std::string> made;
  for (size_t end = 0; (end = path.find('/', end + 1)) != std::string::npos;) {
    std::string directory = path.substr(0, end);
    if (mkdir(SystemPath(directory), 0777) == 0) made.push_back(std::move(directory));
  }
  return made;
}

std::vector<std::string> MatchingFiles(const std::string& pattern) {
  glob_t found = {};
  const std::unique_ptr<glob_t, decltype([](glob_t* g) { globfree(g); })> owner(&found);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): only the expansion of ~ is, which is not asked for
  if (glob(SystemPath(pattern), GLOB_PERIOD | GLOB_NOSORT, nullptr, &found) == GLOB_NOSPACE)
    throw ResourceExhausted("Too many files match ", pattern);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  std::erase_if(paths, [&](const std::string& path) {
    const std::string name = BaseName(path);
    return path != pattern && (name == "." || name == "..");
  });
  std::ranges::sort(paths);
  return paths;
}

std::string EscapePattern(std::string_view path, std::string_view wildcards) {
  constexpr std::string_view kSpecial = "*?[\\";
  std::string pattern;
  for (const char c : path) {
    if (kSpecial.find(c) != std::string::npos && wildcards.find(c) == std::string::npos)
      pattern += '\\';
    pattern += c;
  }
  return pattern;
}

std::string BaseName(const std::string& path) { return path.substr(path.rfind('/') + 1); }
std::string DirectoryPart(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

FileStatus StatusOf(const std::string& path, bool follow_links) {
  struct stat status = {};
  const int flags = follow_links ? 0 : AT_SYMLINK_NOFOLLOW;
  return fstatat(AT_FDCWD, SystemPath(path), &status, flags) == 0 ? Describe(status) : FileStatus();
}

void MakeDirectory(const std::string& path) {
  Watch("mkdir", path);
  Checked(path, [&] { return mkdir(SystemPath(path), 0777); });
}

void Rename(const std::string& from, const std::string& to) {
  Watch("rename", to);
  Checked(StrCat(from, " to ", to), [&] { return std::rename(SystemPath(from), SystemPath(to)); });
}

void Remove(const std::string& path) {
  Watch("remove", path);
  Checked(path, [&] { return std::remove(SystemPath(path)) == 0 || errno == ENOENT ? 0 : -1; });
}

void SetFileWatcher(FileWatcher watcher) { file_watcher.store(watcher, std::memory_order_release); }

}  // namespace headrace
