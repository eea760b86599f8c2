// Files of keys and values, sorted by key, in LevelDB's table format. docs/files.md has the layout.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "base/function_ref.h"

namespace headrace {

// Runs `parse`. What that rejects as an invalid argument becomes DataLoss, which names `source`.
void ParseFileContents(std::string_view source, FunctionRef<void()> parse);

// Its methods run their visitors under ParseFileContents. Threads may share it.
class Table {
 public:
  explicit Table(std::shared_ptr<const InputFile> file);

  const InputFile& file() const { return *file_; }
  void ForEach(FunctionRef<void(std::string_view key, std::string_view value)> visit) const;
  // Visits the value of a key that must be there.
  void Get(std::string_view key, FunctionRef<void(std::string_view value)> visit) const;

 private:
  struct Block {
    uint64_t offset = 0;
    uint64_t size = 0;
    std::string bound;  // at least its last key, and less than the next block's first
  };

  Block ParseHandle(std::string_view& bytes) const;
  std::string Read(const Block& block) const;

  std::shared_ptr<const InputFile> file_;
  uint64_t size_;
  std::vector<Block> blocks_;
};

class TableWriter {
 public:
  explicit TableWriter(const std::string& path) : file_(path) {}

  // Keys must come in order.
  void Add(std::string_view key, std::string_view value);
  // Syncs and closes the file.
  void Finish();

 private:
  struct Block {
    std::string bytes;
    std::string last_key;
    std::vector<uint32_t> restarts = {0};
    int since_restart = 0;

    void Add(std::string_view key, std::string_view value);
  };

  // Returns its handle.
  std::string Write(Block block);
  void EndDataBlock();

  OutputFile file_;
  uint64_t size_ = 0;
  Block data_;
  Block index_;
};

}  // namespace headrace
