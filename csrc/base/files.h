// All of the engine's access to files. A failure throws the Error that fits it, such as NotFound,
// and names the file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace headrace {

class FileDescriptor {
 public:
  FileDescriptor(std::string path, int flags);
  FileDescriptor(const FileDescriptor&) = delete;
  FileDescriptor& operator=(const FileDescriptor&) = delete;
  ~FileDescriptor();

  const std::string& path() const { return path_; }

 protected:
  std::string path_;
  int number_;
};

// Both reads return the number of bytes, which is less than `size` only at the end of the file.
class InputFile : public FileDescriptor {
 public:
  explicit InputFile(std::string path);

  uint64_t Size() const;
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
  // Returns once the contents would survive a loss of power.
  void Sync();
  void Close();
};

std::string ReadFile(const std::string& path);
// Makes any missing directories first.
void WriteFile(const std::string& path, std::string_view contents);
// Makes the directories above `path`. One that cannot be made shows when the file is opened.
void MakeParentDirectories(const std::string& path);
// The paths that match a shell pattern, in order. Wildcards match a leading dot too.
std::vector<std::string> MatchingFiles(const std::string& pattern);

}  // namespace headrace
