// What a caller may ask of a session and of a run, and what a run reports.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "devices/gpu/options.h"
#include "graph/node_info.h"

namespace headrace {

class Cancellation;

struct SessionOptions {
  std::map<std::string, int> device_count;  // by device type; one CPU unless it says otherwise
  int intra_op_threads = 0;                 // 0 means one for each core
  int inter_op_threads = 0;                 // the same; a negative count means the caller alone
  bool allow_soft_placement = false;
  bool log_device_placement = false;
  int64_t timeout_ms = 0;  // for a run that sets none; 0 means no limit
  gpu::Options gpu;

  // For a session on a cluster.
  std::string target;
  std::vector<std::string> device_filters;
  std::string cluster_def;  // serialized, and in place of the server's own
  bool isolate_state = false;
};

struct DeviceDescription {
  std::string name;
  std::string type;
  int64_t memory_bytes = 0;
  uint64_t incarnation = 0;  // differs each time that the device is made
  std::string hardware;      // of a GPU
};

struct RunOptions {
  int64_t timeout_ms = 0;
  Cancellation* cancellation = nullptr;
  // Asked about ten times a second, on the caller's thread, while the run waits or loops. True
  // cancels it.
  std::function<bool()> interrupted;
  bool trace = false;
  bool report_partitions = false;
};

struct RunReport {
  struct NodeTiming {
    std::string node;
    std::string op;
    std::string origin;
    std::string device;
    int64_t start_nanos = 0;  // since the epoch
    int64_t duration_nanos = 0;
    std::vector<std::string> inputs;  // as in a NodeDef, but for feeds and constants
    std::vector<TensorType> outputs;  // an invalid dtype for one that is not stored
  };
  struct PartitionNode {
    std::shared_ptr<const NodeInfo> info;
    std::vector<std::string> inputs;  // as in a NodeDef
  };
  struct Partition {
    std::string device;
    std::vector<PartitionNode> nodes;
  };

  std::vector<NodeTiming> timings;    // with RunOptions::trace
  std::vector<Partition> partitions;  // with RunOptions::report_partitions
  std::string from_elsewhere;         // what other tasks report, as a serialized RunMetadata
};

}  // namespace headrace
