// What the fuzzers of checkpoints share. Their readers take files, so each input is written out.
#pragma once

#include <unistd.h>

#include <memory>
#include <string>
#include <string_view>

#include "base/files.h"
#include "input_fuzzing.h"
#include "io/find_checkpoint.h"
#include "io/table.h"

namespace headrace {

inline std::string FuzzPath(std::string_view suffix) {
  return StrCat("/dev/shm/headrace-fuzz-", getpid(), suffix);
}

// Takes a field that starts with its size.
inline std::string_view ConsumeField(std::string_view& bytes) {
  if (bytes.empty()) return {};
  const std::string_view field = bytes.substr(1, static_cast<uint8_t>(bytes.front()));
  bytes.remove_prefix(1 + field.size());
  return field;
}

// Writes a sound table of the keys and values in `bytes`, which gets mutations past the checksums.
inline void WriteFuzzTable(const std::string& path, std::string_view bytes) {
  TableWriter table(path);
  while (!bytes.empty()) {
    const std::string_view key = ConsumeField(bytes);
    table.Add(key, ConsumeField(bytes));
  }
  table.Finish();
}

inline void ReadEveryTensor(const std::string& prefix) {
  static ThreadPool pool(1, 1);
  AllowingErrors([&] {
    const std::shared_ptr<const Checkpoint> checkpoint = OpenCheckpoint(prefix);
    for (const auto& named : checkpoint->index().entries())
      AllowingErrors([&] { StoredTensor(checkpoint, named.first).Read(pool); });
  });
}

}  // namespace headrace
