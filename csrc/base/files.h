// All of the engine's access to files. A failure throws the Error that fits it, such as NotFound,
// and names the file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace headrace {

// Two that are equal describe the same file, unchanged.
struct FileStatus {
  enum class Kind : uint8_t { kAbsent, kFile, kDirectory, kOther };

  Kind kind = Kind::kAbsent;
  uint64_t device = 0;
  uint64_t inode = 0;
  uint64_t size = 0;
  double modified = 0;  // in seconds since 1970

  bool operator==(const FileStatus&) const = default;
};

class FileDescriptor {
 public:
  FileDescriptor(std::string path, int flags);
  FileDescriptor(const FileDescriptor&) = delete;
  FileDescriptor& operator=(const FileDescriptor&) = delete;
  ~FileDescriptor();

  const std::string& path() const { return path_; }
  FileStatus Status() const;
  // Takes an advisory lock, until the file is closed or the process ends. Does not wait.
  bool TryLock() const;
  // Returns once the contents, or a directory's names, would survive a loss of power.
  void Sync();

 protected:
  std::string path_;
  int number_;
};

// Both reads return the number of bytes, which is less than `size` only at the end of the file.
class InputFile : public FileDescriptor {
 public:
  explicit InputFile(std::string path);

  uint64_t Size() const { return Status().size; }
  // Goes on from the last Read, so it serves pipes too.
  size_t Read(void* to, size_t size);
  // Threads may share this.
  size_t ReadAt(uint64_t offset, void* to, size_t size) const;
};

// It has no buffer. Only Close reports an error that the system has put off.
class OutputFile : public FileDescriptor {
 public:
  // Empties the file, if there is one.
  explicit OutputFile(std::string path);

  void Write(std::string_view bytes);
  // Threads may share this.
  void WriteAt(uint64_t offset, std::string_view bytes);
  // Has the disk start on a range, so that Sync has less to wait for.
  void StartSync(uint64_t offset, uint64_t size);
  void Close();
};

std::string ReadFile(const std::string& path);
// Makes any missing directories first.
void WriteFile(const std::string& path, std::string_view contents);
// Makes the directories above `path`, and returns those that are new. One that cannot be made shows
// when the file is opened.
std::vector<std::string> MakeParentDirectories(const std::string& path);
// The paths that match a shell pattern, in order. Wildcards match a leading dot too.
std::vector<std::string> MatchingFiles(const std::string& pattern);
// A pattern that matches only `path`, but for those of its characters that are among `wildcards`.
std::string EscapePattern(std::string_view path, std::string_view wildcards = "");

// What follows the last slash, and the rest with that slash. Either may be empty.
std::string BaseName(const std::string& path);
std::string DirectoryPart(const std::string& path);

// A path that cannot be reached counts as absent.
FileStatus StatusOf(const std::string& path, bool follow_links = true);
void MakeDirectory(const std::string& path);
// Replaces any file or empty directory at `to`, in one step. A full one gives AlreadyExists.
void Rename(const std::string& from, const std::string& to);
// Removes a file or an empty directory, if it is there.
void Remove(const std::string& path);

// For tests. It is called before each operation that changes what is on disk, perhaps on several
// threads, and makes that fail by returning an errno other than 0.
using FileWatcher = int (*)(const char* operation, const char* path);
void SetFileWatcher(FileWatcher watcher);

}  // namespace headrace
