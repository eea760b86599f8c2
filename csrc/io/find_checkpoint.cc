#include "io/find_checkpoint.h"

#include <algorithm>

#include "base/files.h"
#include "base/status.h"
#include "io/bundle.h"
#include "io/staging.h"
#include "io/v1_checkpoint.h"

namespace headrace {
namespace {

bool Exists(const std::string& path) { return StatusOf(path).kind != FileStatus::Kind::kAbsent; }

bool HasBundle(const std::string& prefix) {
  try {
    RollForward(prefix);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): readers find the files where they are
  }
  // The index may move between finding it and looking at it.
  return Exists(PublishedPath(prefix, kIndexSuffix)) || Exists(StrCat(prefix, kIndexSuffix));
}

std::vector<std::string> V1Files(const std::string& pattern) {
  return Exists(pattern) ? std::vector{pattern} : MatchingFiles(EscapePattern(pattern, "?*"));
}

// Names the newest bundle whose prefix starts with `start`, if there is one.
std::string Suggestion(const std::string& start) {
  const std::vector<std::string> found =
      MatchingFiles(StrCat(EscapePattern(start), '*', kIndexSuffix));
  if (found.empty()) return "";
  const auto modified = [](const std::string& path) { return StatusOf(path).modified; };
  const std::string& newest = *std::ranges::max_element(found, {}, modified);
  return StrCat(". Did you mean '", newest.substr(0, newest.size() - kIndexSuffix.size()), "'?");
}

void RejectFolder(const std::string& path) {
  if (StatusOf(path).kind != FileStatus::Kind::kDirectory) return;
  const std::string folder = path.ends_with('/') ? path : path + '/';
  std::string suggestion = Suggestion(folder);
  if (suggestion.empty()) suggestion = Suggestion(folder + "variables/");  // of a SavedModel
  throw DataLoss(path, " is a folder. Pass the prefix of a checkpoint in it, such as that from ",
                 "tf.train.latest_checkpoint", suggestion);
}

void RejectMember(const std::string& path) {
  const size_t dot = path.rfind('.');
  if (dot == std::string::npos) return;
  const std::string prefix = path.substr(0, dot);
  const std::string suffix = path.substr(dot);
  const bool is_member =
      suffix == kIndexSuffix || suffix == ".meta" || suffix.starts_with(StrCat(kDataSuffix, '-'));
  if (!is_member || FindCheckpoint(prefix).empty()) return;
  throw Error(suffix == kIndexSuffix ? Code::kNotFound : Code::kDataLoss,
              StrCat(path, " is only one file of a checkpoint. Pass its prefix, '", prefix, "'"));
}

}  // namespace

std::vector<std::string> FindCheckpoint(const std::string& prefix) {
  return HasBundle(prefix) ? std::vector{PublishedPath(prefix, kIndexSuffix)} : V1Files(prefix);
}

std::shared_ptr<const Checkpoint> OpenCheckpoint(const std::string& prefix) {
  if (HasBundle(prefix)) return OpenBundle(prefix);
  RejectFolder(prefix);
  RejectMember(prefix);
  const std::vector<std::string> files = V1Files(prefix);
  if (files.empty())
    throw NotFound("Failed to find any matching files for ", prefix, Suggestion(prefix));
  return OpenV1Checkpoint(prefix, files);
}

}  // namespace headrace
