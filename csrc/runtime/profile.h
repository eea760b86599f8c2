#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <utility>

#include "runtime/options.h"

namespace headrace {

// The time of every step of every session in the process, in bounded memory.
class Profile {
 public:
  struct Total {
    int64_t calls = 0;
    int64_t nanos = 0;
  };
  struct Findings {
    std::map<std::pair<std::string, std::string>, Total> totals;  // by op and origin
    std::deque<RunReport::NodeTiming> latest;
    size_t largest_arena = 0;
  };

  // From now until the process ends.
  static void Start();
  // Null before that.
  static Profile* Active();

  void Add(std::span<const RunReport::NodeTiming> timings, size_t arena_bytes);
  Findings Read();

 private:
  std::mutex mutex_;
  Findings findings_;
};

}  // namespace headrace
