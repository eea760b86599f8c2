// Replaces files so that a kill, a full disk or a loss of power leaves the old ones or the new.
//
// New files are written and synced in a hidden directory beside their destination. One file is then
// renamed into place. Several cannot be, so their directory is renamed to PREFIX.headrace-commit.
// From that moment they are the files of PREFIX: readers look there first, and any process may move
// them out, in any order. No lock is needed, since a rename cannot replace a directory that still
// holds files.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/files.h"

namespace headrace {

class Staging {
 public:
  // Makes any missing directories, and clears away what killed writers have left there.
  explicit Staging(std::string destination);
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  // Discards whatever has not been published.
  ~Staging();

  // What stands in for the destination. The caller syncs the files that it puts here.
  std::string path() const { return directory_ + "/" + BaseName(destination_); }

  // Publishes the file path().
  void PublishFile();
  // Publishes all the files path() + ".anything", at once.
  void PublishGroup();

 private:
  std::string destination_;
  std::string directory_;
  std::optional<OutputFile> lock_;  // tells other processes that the directory is in use
};

void WriteFileAtomically(const std::string& path, std::string_view contents);

// Moves into place any files that were published for `prefix`, and are still on their way.
void RollForward(const std::string& prefix);
// Where the file `prefix + suffix` of a group is now.
std::string PublishedPath(const std::string& prefix, std::string_view suffix);
// Opens that file, even while it is being moved.
std::shared_ptr<InputFile> OpenPublished(const std::string& prefix, std::string_view suffix);

}  // namespace headrace
