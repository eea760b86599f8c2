#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace headrace {

// "/job:worker/replica:0/task:1/device:CPU:0", any part of which may be left open.
struct DeviceName {
  std::optional<std::string> job;
  std::optional<int> replica;
  std::optional<int> task;
  std::optional<std::string> type;  // in upper case
  std::optional<int> index;

  // Also takes the short forms, such as "/cpu:0". Throws InvalidArgument.
  static DeviceName Parse(std::string_view text);

  // Whether `device` has every part that this name gives.
  bool Matches(const DeviceName& device) const;
  // Without the type and the index.
  DeviceName Task() const { return {job, replica, task}; }
  std::string ToString() const;
  bool operator==(const DeviceName&) const = default;
};

}  // namespace headrace
