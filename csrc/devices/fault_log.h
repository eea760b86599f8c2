// A kernel on a GPU cannot throw, and the host does not wait to hear from it. So it writes what it
// finds, such as an index out of range, into a record of its run. Kernels that would change a
// variable then do nothing, and the error is thrown when the host next needs a result.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "devices/accelerator.h"
#include "graph/node_info.h"

namespace headrace {

// As it lies on the device. The first kernel to set `site` fills in the rest.
struct Fault {
  int32_t site = 0;
  int64_t position = 0;
  int64_t value = 0;
  int64_t limit = 0;
};

struct FaultSite {
  std::shared_ptr<const NodeInfo> node;
  std::string (*describe)(const Fault&, const NodeInfo&);

  bool operator==(const FaultSite&) const = default;
};

// The record of one run at a time, on one device. Safe to share between threads.
class FaultLog {
 public:
  explicit FaultLog(Accelerator& memory) : memory_(memory) {}

  void* record();
  // The number by which a kernel reports this fault.
  int32_t NumberOf(const FaultSite& site);
  // Call this once such a kernel is in the stream.
  void Doubt();
  // Throws the fault, if there has been one. It waits for the device only after a Doubt.
  void Check();
  // Makes ready for another run.
  void Reset();

 private:
  Accelerator& memory_;
  std::mutex mutex_;
  std::shared_ptr<void> record_;
  std::vector<FaultSite> sites_;
  bool is_in_doubt_ = false;
};

}  // namespace headrace
