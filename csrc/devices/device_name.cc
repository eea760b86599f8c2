#include "devices/device_name.h"

#include <charconv>

#include "base/status.h"

namespace headrace {
namespace {

// "*" leaves the number open.
bool ParseIndex(std::string_view text, std::optional<int>& index) {
  index.reset();
  if (text == "*") return true;
  if (text.empty()) return false;
  int number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(&text.front(), end, number);
  index = number;
  return stop == end && error == std::errc() && number >= 0;
}

bool ParsePart(std::string_view part, DeviceName& name) {
  const bool long_form = part.starts_with("device:");
  if (long_form) part.remove_prefix(part.find(':') + 1);
  const size_t colon = part.find(':');
  const std::string_view key = part.substr(0, colon);
  const std::string_view value = colon == std::string_view::npos ? "*" : part.substr(colon + 1);
  const std::string type = ToUpper(key);
  if (long_form || type == "CPU" || type == "GPU") {
    if (type != "*") name.type = type;
    return !type.empty() && ParseIndex(value, name.index);
  }
  if (key == "job" && value != "*") name.job = value;
  if (key == "replica") return ParseIndex(value, name.replica);
  if (key == "task") return ParseIndex(value, name.task);
  return key == "job" && !value.empty();
}

template <typename T>
bool Allows(const std::optional<T>& wanted, const std::optional<T>& actual) {
  return !wanted || wanted == actual;
}

}  // namespace

DeviceName DeviceName::Parse(std::string_view text) {
  DeviceName name;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view part = rest.substr(0, rest.find('/'));
    if (!part.empty() && !ParsePart(part, name)) {
      throw InvalidArgument("Malformed device specification '", text, "'");
    }
    rest.remove_prefix(std::min(rest.size(), part.size() + 1));
  }
  return name;
}

bool DeviceName::Matches(const DeviceName& device) const {
  return Allows(job, device.job) && Allows(replica, device.replica) && Allows(task, device.task) &&
         Allows(type, device.type) && Allows(index, device.index);
}

std::string DeviceName::ToString() const {
  std::string text;
  if (job) text += StrCat("/job:", *job);
  if (replica) text += StrCat("/replica:", *replica);
  if (task) text += StrCat("/task:", *task);
  if (type) text += StrCat("/device:", *type, ':', index ? std::to_string(*index) : "*");
  return text;
}

}  // namespace headrace
