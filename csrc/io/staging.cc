#include "io/staging.h"

#include <fcntl.h>

#include <ctime>
#include <random>
#include <utility>

#include "base/status.h"

namespace headrace {
namespace {

constexpr std::string_view kStagingName = ".headrace-staging-";
constexpr std::string_view kCommitSuffix = ".headrace-commit";
constexpr std::string_view kLockName = ".headrace-lock";

// Runs `body`, and returns false if it fails with `code`.
bool Tolerating(Code code, const auto& body) {
  try {
    body();
    return true;
  } catch (const Error& error) {
    if (error.code() != code) throw;
    return false;
  }
}

// For tidying up, whose failure must not hide another error or undo a success.
void IfPossible(const auto& body) noexcept {
  try {
    body();
  } catch (...) {  // NOLINT(bugprone-empty-catch)
  }
}

// A link in a folder from elsewhere must not lead us to move or remove the files that it points to.
bool IsOwnDirectory(const std::string& path) {
  return StatusOf(path, false).kind == FileStatus::Kind::kDirectory;
}

std::vector<std::string> Contents(const std::string& directory) {
  return MatchingFiles(EscapePattern(directory) + "/*");
}

// A directory that we may write but not read cannot be opened, and so cannot be synced.
void SyncDirectoryOf(const std::string& path) {
  Tolerating(Code::kPermissionDenied, [&] { InputFile(DirectoryPart(path) + ".").Sync(); });
}

std::string NewStagingBeside(const std::string& path) {
  std::random_device random;
  return StrCat(DirectoryPart(path), kStagingName, random(), '-', random());
}

void Discard(const std::string& directory) {
  if (!IsOwnDirectory(directory)) return;
  for (const std::string& file : Contents(directory)) Remove(file);
  Remove(directory);
}

void DiscardIfAbandoned(const std::string& directory) {
  constexpr double kSecondsToLock = 60;  // that a writer has, once it has made its directory
  const auto now = static_cast<double>(std::time(nullptr));
  if (!IsOwnDirectory(directory) || now - StatusOf(directory).modified < kSecondsToLock) return;
  const std::string lock = StrCat(directory, '/', kLockName);
  const bool has_lock = StatusOf(lock, false).kind == FileStatus::Kind::kFile;
  if (has_lock && !FileDescriptor(lock, O_RDWR).TryLock()) return;
  // Where locks do not work the writer may be alive. It must then find all gone, and not a part.
  const std::string claimed = NewStagingBeside(directory);
  Rename(directory, claimed);
  Discard(claimed);
}

std::string CommittedPath(const std::string& prefix, std::string_view suffix) {
  return StrCat(prefix, kCommitSuffix, '/', BaseName(prefix), suffix);
}

}  // namespace

Staging::Staging(std::string destination)
    : destination_(std::move(destination)), directory_(NewStagingBeside(destination_)) {
  for (const std::string& made : MakeParentDirectories(destination_)) SyncDirectoryOf(made);
  const std::string others = StrCat(EscapePattern(DirectoryPart(destination_)), kStagingName, '*');
  for (const std::string& other : MatchingFiles(others))
    IfPossible([&] { DiscardIfAbandoned(other); });
  try {
    MakeDirectory(directory_);
    lock_.emplace(StrCat(directory_, '/', kLockName)).TryLock();
  } catch (const Error& error) {
    IfPossible([&] { Discard(directory_); });
    throw Error(error.code(), StrCat("Cannot write ", destination_, ": ", error.message()));
  }
}

Staging::~Staging() {
  lock_.reset();
  IfPossible([&] { Discard(directory_); });
}

void Staging::PublishFile() {
  Rename(path(), destination_);
  SyncDirectoryOf(destination_);
}

void Staging::PublishGroup() {
  constexpr int kMostAttempts = 1000;  // each of which another writer has got ahead of
  SyncDirectoryOf(path());
  const auto commit = [&] { Rename(directory_, StrCat(destination_, kCommitSuffix)); };
  for (int attempt = 1; !Tolerating(Code::kAlreadyExists, commit); ++attempt) {
    if (attempt == kMostAttempts)
      throw AlreadyExists(destination_, kCommitSuffix, " is in the way");
    RollForward(destination_);
  }
  lock_.reset();
  SyncDirectoryOf(destination_);
  RollForward(destination_);
}

void WriteFileAtomically(const std::string& path, std::string_view contents) {
  Staging staging(path);
  OutputFile file(staging.path());
  file.Write(contents);
  file.Sync();
  file.Close();
  staging.PublishFile();
}

void RollForward(const std::string& prefix) {
  const std::string commit = StrCat(prefix, kCommitSuffix);
  if (!IsOwnDirectory(commit)) return;
  for (const std::string& file : Contents(commit)) {
    const std::string name = BaseName(file);
    if (name != kLockName && name.starts_with(BaseName(prefix) + '.')) {
      Tolerating(Code::kNotFound, [&] { Rename(file, DirectoryPart(prefix) + name); });
    } else {
      IfPossible([&] { Remove(file); });
    }
  }
  SyncDirectoryOf(prefix);
  IfPossible([&] { Remove(commit); });  // It may hold the next writer's files by now.
}

std::string PublishedPath(const std::string& prefix, std::string_view suffix) {
  const std::string committed = CommittedPath(prefix, suffix);
  return StatusOf(committed).kind == FileStatus::Kind::kFile ? committed : StrCat(prefix, suffix);
}

std::shared_ptr<InputFile> OpenPublished(const std::string& prefix, std::string_view suffix) {
  std::shared_ptr<InputFile> file;
  const auto open = [&](const std::string& path) {
    // Opening a pipe would wait for ever.
    if (StatusOf(path).kind == FileStatus::Kind::kOther) throw DataLoss(path, " is not a file");
    file = std::make_shared<InputFile>(path);
  };
  if (!Tolerating(Code::kNotFound, [&] { open(PublishedPath(prefix, suffix)); }))
    open(StrCat(prefix, suffix));
  return file;
}

}  // namespace headrace
