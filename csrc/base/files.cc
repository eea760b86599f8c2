#include "base/files.h"

#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "base/status.h"

namespace headrace {
namespace {

Code CodeOf(int error_number) {
  switch (error_number) {
    case ENOENT: return Code::kNotFound;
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

using File = std::unique_ptr<FILE, decltype([](FILE* file) { std::fclose(file); })>;

File Open(const std::string& path, const char* mode) {
  if (path.find('\0') != std::string::npos) throw InvalidArgument("A path holds a zero byte");
  File file(std::fopen(path.c_str(), mode));
  if (!file) throw LastError(path);
  return file;
}

}  // namespace

std::string ReadFile(const std::string& path) {
  const File file = Open(path, "rbe");
  std::string contents;
  std::array<char, 1 << 16> block;
  while (std::feof(file.get()) == 0) {
    contents.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
    if (std::ferror(file.get()) != 0) throw LastError(path);
  }
  return contents;
}

void WriteFile(const std::string& path, std::string_view contents) {
  // A directory that cannot be made is reported by Open.
  for (size_t end = 0; (end = path.find('/', end + 1)) != std::string::npos;) {
    mkdir(path.substr(0, end).c_str(), 0777);
  }
  const File file = Open(path, "wbe");
  if (std::fwrite(contents.data(), 1, contents.size(), file.get()) != contents.size() ||
      std::fflush(file.get()) != 0) {
    throw LastError(path);
  }
}

}  // namespace headrace
