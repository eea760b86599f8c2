#include "runtime/options_proto.h"

#include <map>
#include <vector>

#include "base/wire.h"
#include "graph/graph_def.h"

namespace headrace {
namespace {

// clang-format off
namespace config {
enum Field {
  kDeviceCount = 1, kIntraOpThreads = 2, kDeviceFilters = 4, kInterOpThreads = 5, kGpuOptions = 6,
   kAllowSoftPlacement = 7, kLogDevicePlacement = 8, kOperationTimeout = 11, kClusterDef = 14,
  kIsolateSessionState = 15,
};
}
namespace gpu_options {
enum Field { kMemoryFraction = 1, kAllowGrowth = 4, kVisibleDevices = 5, kExperimental = 9 };
}
namespace experimental { enum Field { kVirtualDevices = 1, kUseUnifiedMemory = 2 }; }
namespace virtual_devices { enum Field { kMemoryLimitMb = 1 }; }
namespace map_entry { enum Field { kKey = 1, kValue = 2 }; }
namespace run_options {
enum Field { kTraceLevel = 1, kTimeout = 2, kOutputPartitionGraphs = 5, kDebugOptions = 6 };
}
namespace debug_options { enum Field { kTensorWatch = 4 }; }
namespace run_metadata { enum Field { kStepStats = 1, kPartitionGraphs = 3 }; }
namespace step_stats { enum Field { kDevStats = 1 }; }
namespace device_stats { enum Field { kDevice = 1, kNodeStats = 2 }; }
namespace node_stats {
enum Field {
  kNodeName = 1, kStartMicros = 2, kOpEndMicros = 4, kAllEndMicros = 5, kOutput = 7,
  kTimelineLabel = 8, kStartNanos = 13, kOpEndNanos = 15, kAllEndNanos = 16,
};
}
namespace node_output { enum Field { kSlot = 1, kTensor = 3 }; }
namespace tensor_description { enum Field { kDType = 1, kShape = 2, kAllocation = 4 }; }
namespace allocation { enum Field { kRequestedBytes = 1, kAllocatorName = 3 }; }
// clang-format on

void DecodeDeviceCount(std::string_view bytes, SessionOptions& options) {
  std::string type;
  int count = 0;
  for (WireReader reader(bytes); reader.Next();) {
    if (reader.field() == map_entry::kKey) type = reader.Bytes();
    if (reader.field() == map_entry::kValue) count = static_cast<int>(reader.Int());
  }
  options.device_count[type] = count;
}

template <typename T>
std::vector<T> FixedValues(WireReader& reader) {
  std::string bytes;
  reader.AppendFixed(sizeof(T), bytes);
  std::vector<T> values(bytes.size() / sizeof(T));
  bytes.copy(reinterpret_cast<char*>(values.data()), bytes.size());
  return values;
}

void DecodeExperimental(std::string_view bytes, gpu::Options& options) {
  for (WireReader reader(bytes); reader.Next();) {
    if (reader.field() == experimental::kUseUnifiedMemory)
      options.use_unified_memory = reader.Int() != 0;
    if (reader.field() != experimental::kVirtualDevices) continue;
    std::vector<float>& limits = options.virtual_devices.emplace_back();
    for (WireReader device(reader.Bytes()); device.Next();) {
      if (device.field() != virtual_devices::kMemoryLimitMb) continue;
      for (const float limit : FixedValues<float>(device)) limits.push_back(limit);
    }
  }
}

void DecodeGpuOptions(std::string_view bytes, gpu::Options& options) {
  for (WireReader reader(bytes); reader.Next();) {
    switch (reader.field()) {
      case gpu_options::kMemoryFraction:
        for (const double fraction : FixedValues<double>(reader))
          options.memory_fraction = fraction;
        break;
      case gpu_options::kAllowGrowth: options.allow_growth = reader.Int() != 0; break;
      case gpu_options::kVisibleDevices: options.visible_devices = reader.Bytes(); break;
      case gpu_options::kExperimental: DecodeExperimental(reader.Bytes(), options); break;
      default: break;
    }
  }
}

void RefuseTensorWatches(std::string_view bytes) {
  for (WireReader reader(bytes); reader.Next();) {
    if (reader.field() == debug_options::kTensorWatch) {
      throw Unimplemented("The debugger's tensor watches are not supported");
    }
  }
}

std::string EncodeNodeOutput(int64_t slot, const TensorType& type) {
  const auto bytes = static_cast<int64_t>(type.bytes());
  WireWriter allocation;
  allocation.Int(allocation::kRequestedBytes, bytes).Bytes(allocation::kAllocatorName, "cpu");
  WireWriter tensor;
  tensor.Int(tensor_description::kDType, static_cast<int>(type.dtype))
      .Bytes(tensor_description::kShape, EncodeShape(type.shape))
      .Bytes(tensor_description::kAllocation, allocation.Finish());
  return WireWriter()
      .Int(node_output::kSlot, slot)
      .Bytes(node_output::kTensor, tensor.Finish())
      .Finish();
}

std::string EncodeNodeStats(const RunReport::NodeTiming& timing) {
  WireWriter writer;
  for (int64_t i = 0; i < std::ssize(timing.outputs); ++i) {
    if (timing.outputs[i].dtype != DType::kInvalid)
      writer.Bytes(node_stats::kOutput, EncodeNodeOutput(i, timing.outputs[i]));
  }
  return writer.Bytes(node_stats::kNodeName, timing.node)
      .Int(node_stats::kStartMicros, timing.start_nanos / 1000)
      .Int(node_stats::kOpEndMicros, timing.duration_nanos / 1000)
      .Int(node_stats::kAllEndMicros, timing.duration_nanos / 1000)
      .Bytes(node_stats::kTimelineLabel,
             StrCat(timing.node, " = ", timing.op, '(', StrJoin(timing.inputs, ", "), ')'))
      .Int(node_stats::kStartNanos, timing.start_nanos)
      .Int(node_stats::kOpEndNanos, timing.duration_nanos)
      .Int(node_stats::kAllEndNanos, timing.duration_nanos)
      .Finish();
}

std::string EncodeStepStats(const std::vector<RunReport::NodeTiming>& timings) {
  std::map<std::string, WireWriter> devices;
  for (const RunReport::NodeTiming& timing : timings) {
    devices[timing.device].Bytes(device_stats::kNodeStats, EncodeNodeStats(timing));
  }
  WireWriter writer;
  for (auto& [name, device] : devices) {
    writer.Bytes(step_stats::kDevStats, device.Bytes(device_stats::kDevice, name).Finish());
  }
  return writer.Finish();
}

std::string EncodePartition(const RunReport::Partition& partition) {
  std::vector<std::string> nodes;
  nodes.reserve(partition.nodes.size());
  for (const RunReport::PartitionNode& node : partition.nodes) {
    const NodeInfo& info = *node.info;
    nodes.push_back(
        EncodeNodeDef({info.name, info.op->name(), node.inputs, info.attrs, partition.device}));
  }
  return EncodeGraphDef(nodes);
}

}  // namespace

SessionOptions DecodeConfigProto(std::string_view bytes) {
  SessionOptions options;
  for (WireReader reader(bytes); reader.Next();) {
    switch (reader.field()) {
      case config::kDeviceCount: DecodeDeviceCount(reader.Bytes(), options); break;
      case config::kIntraOpThreads:
        options.intra_op_threads = static_cast<int>(reader.Int());
        break;
      case config::kInterOpThreads:
        options.inter_op_threads = static_cast<int>(reader.Int());
        break;
      case config::kGpuOptions: DecodeGpuOptions(reader.Bytes(), options.gpu); break;
      case config::kAllowSoftPlacement: options.allow_soft_placement = reader.Int() != 0; break;
      case config::kLogDevicePlacement: options.log_device_placement = reader.Int() != 0; break;
      case config::kOperationTimeout: options.timeout_ms = reader.Int(); break;
      case config::kDeviceFilters: options.device_filters.emplace_back(reader.Bytes()); break;
      case config::kClusterDef: options.cluster_def += reader.Bytes(); break;
      case config::kIsolateSessionState: options.isolate_state = reader.Int() != 0; break;
      default: break;
    }
  }
  return options;
}

RunOptions DecodeRunOptions(std::string_view bytes) {
  RunOptions options;
  for (WireReader reader(bytes); reader.Next();) {
    switch (reader.field()) {
      case run_options::kTraceLevel: options.trace = reader.Int() != 0; break;
      case run_options::kTimeout: options.timeout_ms = reader.Int(); break;
      case run_options::kOutputPartitionGraphs:
        options.report_partitions = reader.Int() != 0;
        break;
      case run_options::kDebugOptions: RefuseTensorWatches(reader.Bytes()); break;
      default: break;
    }
  }
  return options;
}

std::string EncodeRunOptions(const RunOptions& options) {
  constexpr int kFullTrace = 3;
  return WireWriter()
      .Int(run_options::kTraceLevel, options.trace ? kFullTrace : 0)
      .Int(run_options::kTimeout, options.timeout_ms)
      .Int(run_options::kOutputPartitionGraphs, options.report_partitions)
      .Finish();
}

std::string EncodeRunMetadata(const RunReport& report) {
  WireWriter writer;
  if (!report.timings.empty()) {
    writer.Bytes(run_metadata::kStepStats, EncodeStepStats(report.timings));
  }
  for (const RunReport::Partition& partition : report.partitions) {
    writer.Bytes(run_metadata::kPartitionGraphs, EncodePartition(partition));
  }
  return writer.Finish() + report.from_elsewhere;  // messages merge when their bytes are joined
}

}  // namespace headrace
