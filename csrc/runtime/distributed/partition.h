// What a master registers with a worker: the stages of one plan that run on its task.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/stages.h"
#include "runtime/distributed/cluster.h"

namespace headrace {

// Where a stage sends some of its outputs, in one message.
struct Route {
  enum class Kind : uint8_t { kOtherTask, kMastersTask, kExits, kOwnTask };

  Kind kind = Kind::kOwnTask;
  std::string address;       // of another task
  std::vector<int> outputs;  // in the order of the message
};

// A stage or a gate, with its edges in terms of messages.
struct RoutedStage {
  int number = 0;
  std::string program;              // encoded
  std::vector<StageOutput> inputs;  // each is a predecessor, and a place in its message
  std::vector<int> predecessors;    // one message comes from each
  std::vector<int> conditions;      // as in a Stage
  std::vector<Route> routes;        // the own task's is last
};

struct Partition {
  uint64_t session = 0;
  std::string task;  // its name in the session's cluster
  bool isolates_state = false;
  std::vector<RoutedStage> stages;
};

struct Partitioning {
  std::vector<RoutedStage> gates;
  int num_entries = 0;
  std::map<int, std::vector<RoutedStage>> stages;  // by the position of their task
};

// The first of `tasks` is the master's.
Partitioning RouteStages(const Stages& stages, std::span<const ClusterTask> tasks);

std::string EncodePartition(const Partition& partition);
// Throws InvalidArgument for damaged input. Its indices have yet to be checked.
Partition DecodePartition(std::string_view bytes);

}  // namespace headrace
