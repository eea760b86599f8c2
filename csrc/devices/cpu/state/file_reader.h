#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "devices/cpu/state/queue.h"
#include "devices/cpu/state/waiters.h"

namespace headrace {

// Takes the names of files from a queue, and gives out their records. Runs may share it.
class FileReader : public Resource {
 public:
  // Sets the next record of a file and adds to `key`, which is the file's name. False at the end.
  using Records = std::function<bool(std::string& key, std::string& value)>;
  struct Format {
    std::function<Records(const std::string& name)> open;
    bool has_one_record = false;
  };

  // One op's progress.
  struct Read {
    std::shared_ptr<Queue> names;
    int64_t wanted = 0;
    std::vector<std::string> keys;
    std::vector<std::string> values;
    std::shared_ptr<Queue::Request> request;  // keeps the reader's place in line
  };

  explicit FileReader(Format format) : format_(std::move(format)) {}

  // Polls for one or more records, which all come from one file. A file that fails is given up.
  bool Advance(Read& read, KernelContext& k);

  int64_t num_records() const;
  int64_t num_files() const;
  void Reset();
  // Only a reader of one record to a file has these, since it is never inside a file.
  std::string SerializeState() const;
  void RestoreState(std::string_view state);

 private:
  // These need the lock.
  bool OpenNext(Read& read, KernelContext& k);
  void ReadOpenFile(Read& read);
  void RequireSerializable() const;

  Format format_;
  std::shared_ptr<Waiters> waiters_ = std::make_shared<Waiters>();

  mutable std::mutex mutex_;
  // Concurrent reads wait for the same name, and the request ends if they all give up.
  std::weak_ptr<Queue::Request> request_;
  std::string name_;
  Records records_;  // null between files
  int64_t num_records_ = 0;
  int64_t num_files_ = 0;
};

}  // namespace headrace
