#include "base/cpu_quota.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <string_view>

#include "base/files.h"
#include "base/status.h"

namespace headrace {
namespace {

// Empty if the file cannot be read, as most of those that are tried cannot.
std::string Contents(const std::string& path) {
  try {
    return StatusOf(path).kind == FileStatus::Kind::kFile ? ReadFile(path) : "";
  } catch (const Error&) {
    return "";
  }
}

// Not positive if the group has no limit, which version 2 writes as "max" and version 1 as -1.
double CoresOf(const std::string& group, bool is_unified) {
  const std::string limit =
      is_unified ? Contents(group + "/cpu.max")
                 : Contents(group + "/cpu.cfs_quota_us") + Contents(group + "/cpu.cfs_period_us");
  char* rest = nullptr;
  const double quota = std::strtod(limit.c_str(), &rest);
  const double period = std::strtod(rest, nullptr);
  return period > 0 ? quota / period : 0;
}

}  // namespace

std::optional<int> CpuQuota(const std::string& root) {
  constexpr double kNoLimit = 1 << 20;
  double cores = kNoLimit;
  const std::string memberships = Contents(root + "/proc/self/cgroup");
  // Each line is "number:controllers:path".
  for (std::string_view rest = memberships; !rest.empty();) {
    std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    line.remove_prefix(line.find(':') + 1);
    const std::string_view controllers = line.substr(0, line.find(':'));
    const bool is_unified = controllers.empty();
    if (!is_unified && StrCat(',', controllers, ',').find(",cpu,") == std::string::npos) continue;
    // The groups above limit it too. In a container, only the topmost may be there to see.
    const std::string mount = StrCat(root, "/sys/fs/cgroup", is_unified ? "" : "/cpu");
    const std::string path = StrCat(line.substr(line.find(':') + 1), '/');
    for (size_t end = 0; (end = path.find('/', end)) != std::string::npos; ++end) {
      const double allowed = CoresOf(mount + path.substr(0, end), is_unified);
      if (allowed > 0) cores = std::min(cores, allowed);
    }
  }
  return cores < kNoLimit ? std::optional(static_cast<int>(std::ceil(cores))) : std::nullopt;
}

}  // namespace headrace
