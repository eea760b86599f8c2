#include "runtime/distributed/partition.h"

#include <algorithm>
#include <utility>

#include "base/wire.h"
#include "compiler/program_proto.h"

namespace headrace {
namespace {

// clang-format off
namespace partition_def { enum Field { kSession = 1, kTask = 2, kIsolates = 3, kStage = 4 }; }
namespace stage_def {
enum Field { kNumber = 1, kProgram = 2, kInput = 3, kPredecessor = 4, kCondition = 5, kRoute = 6 };
}
namespace route_def { enum Field { kKind = 1, kAddress = 2, kOutput = 3 }; }
// clang-format on

constexpr int kExits = -1;  // in place of a task's position

// The outputs that one stage has for one task, each once.
struct Parcel {
  std::vector<int> outputs;
  std::map<int, int> places;

  int Place(int output) {
    const auto [entry, added] = places.try_emplace(output, outputs.size());
    if (added) outputs.push_back(output);
    return entry->second;
  }
};

int TaskOf(const Stage& stage, std::span<const ClusterTask> tasks) {
  if (stage.device == nullptr) return kExits;
  const DeviceName name = stage.device->parsed_name().Task();
  return static_cast<int>(std::ranges::find(tasks, name, &ClusterTask::name) - tasks.begin());
}

Route::Kind KindOfRoute(int from, int to) {
  if (to == kExits) return Route::Kind::kExits;
  if (to == from) return Route::Kind::kOwnTask;
  return to == 0 ? Route::Kind::kMastersTask : Route::Kind::kOtherTask;
}

std::string EncodeStage(const RoutedStage& stage) {
  std::vector<int> inputs;
  for (const StageOutput& input : stage.inputs)
    inputs.insert(inputs.end(), {input.stage, input.index});
  WireWriter writer;
  writer.Int(stage_def::kNumber, stage.number)
      .Bytes(stage_def::kProgram, stage.program)
      .Ints(stage_def::kInput, inputs)
      .Ints(stage_def::kPredecessor, stage.predecessors)
      .Ints(stage_def::kCondition, stage.conditions);
  for (const Route& route : stage.routes) {
    WireWriter encoded;
    encoded.Int(route_def::kKind, static_cast<int>(route.kind))
        .Bytes(route_def::kAddress, route.address)
        .Ints(route_def::kOutput, route.outputs);
    writer.Bytes(stage_def::kRoute, encoded.Finish());
  }
  return writer.Finish();
}

void AppendInts(const WireReader& reader, std::vector<int>& values) {
  std::vector<int64_t> wide;
  reader.AppendInts(wide);
  values.insert(values.end(), wide.begin(), wide.end());
}

Route DecodeRoute(std::string_view bytes) {
  Route route;
  for (WireReader reader(bytes); reader.Next();) {
    if (reader.field() == route_def::kAddress) route.address = reader.Bytes();
    if (reader.field() == route_def::kOutput) AppendInts(reader, route.outputs);
    if (reader.field() != route_def::kKind) continue;
    if (reader.Int() < 0 || reader.Int() > static_cast<int>(Route::Kind::kOwnTask))
      throw InvalidArgument("A route is of no known kind");
    route.kind = static_cast<Route::Kind>(reader.Int());
  }
  return route;
}

RoutedStage DecodeStage(std::string_view bytes) {
  RoutedStage stage;
  std::vector<int> inputs;
  for (WireReader reader(bytes); reader.Next();) {
    switch (reader.field()) {
      case stage_def::kNumber: stage.number = static_cast<int>(reader.Int()); break;
      case stage_def::kProgram: stage.program = reader.Bytes(); break;
      case stage_def::kInput: AppendInts(reader, inputs); break;
      case stage_def::kPredecessor: AppendInts(reader, stage.predecessors); break;
      case stage_def::kCondition: AppendInts(reader, stage.conditions); break;
      case stage_def::kRoute: stage.routes.push_back(DecodeRoute(reader.Bytes())); break;
      default: break;
    }
  }
  for (size_t i = 0; i + 1 < inputs.size(); i += 2)
    stage.inputs.push_back({inputs[i], inputs[i + 1]});
  return stage;
}

}  // namespace

Partitioning RouteStages(const Stages& stages, std::span<const ClusterTask> tasks) {
  const int count = static_cast<int>(stages.list.size());
  std::vector<int> task_of(count);
  std::vector<RoutedStage> routed(count);
  std::vector<std::map<int, Parcel>> parcels(count);  // by sender, and then by task
  for (int i = 0; i < count; ++i) {
    const Stage& stage = stages.list[i];
    const int task = task_of[i] = TaskOf(stage, tasks);
    routed[i] = {.number = i, .predecessors = stage.predecessors, .conditions = stage.conditions};
    if (stage.device != nullptr) routed[i].program = EncodeProgram(stage.program);
    for (const int predecessor : stage.predecessors) parcels[predecessor][task];
    for (const StageOutput& input : stage.inputs)
      routed[i].inputs.push_back({input.stage, parcels[input.stage][task].Place(input.index)});
  }

  Partitioning result{.num_entries = stages.num_entries};
  for (int i = 0; i < count; ++i) {
    for (auto& [task, parcel] : parcels[i]) {
      routed[i].routes.push_back({KindOfRoute(task_of[i], task),
                                  task != kExits ? tasks[task].address : "",
                                  std::move(parcel.outputs)});
    }
    // What must travel leaves before anything is computed here.
    std::ranges::stable_sort(routed[i].routes, {}, &Route::kind);
    (i < stages.num_gates ? result.gates : result.stages[task_of[i]])
        .push_back(std::move(routed[i]));
  }
  return result;
}

std::string EncodePartition(const Partition& partition) {
  WireWriter writer;
  writer.Int(partition_def::kSession, static_cast<int64_t>(partition.session))
      .Bytes(partition_def::kTask, partition.task)
      .Int(partition_def::kIsolates, partition.isolates_state);
  for (const RoutedStage& stage : partition.stages)
    writer.Bytes(partition_def::kStage, EncodeStage(stage));
  return writer.Finish();
}

Partition DecodePartition(std::string_view bytes) {
  Partition partition;
  for (WireReader reader(bytes); reader.Next();) {
    switch (reader.field()) {
      case partition_def::kSession: partition.session = reader.Int(); break;
      case partition_def::kTask: partition.task = reader.Bytes(); break;
      case partition_def::kIsolates: partition.isolates_state = reader.Int() != 0; break;
      case partition_def::kStage: partition.stages.push_back(DecodeStage(reader.Bytes())); break;
      default: break;
    }
  }
  return partition;
}

}  // namespace headrace
