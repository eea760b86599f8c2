#pragma once

#include <vector>

#include "compiler/program.h"

namespace headrace {

// What the instructions of one stage have in common. As with segments, they wait for exactly the
// same blocking ops, so a stage that waits holds up nothing that could go on.
struct StageKey {
  static constexpr int kClient = -1;

  IndexSet waits;
  int depth = 0;  // how many messages, one after the other, come before it
  int task = kClient;

  // A stage comes after those that it depends on.
  bool operator<(const StageKey& other) const;
  bool operator==(const StageKey& other) const { return !(*this < other) && !(other < *this); }
};

// An instruction, or a whole loop.
struct StageUnit {
  int begin = 0;
  int end = 0;
  // Only a read has more than one. It is repeated where it is used, to spare its variable a copy.
  std::vector<StageKey> keys;
};

// The units of a program, in its order. The _Sends and _Recvs of a partial run are the client's.
std::vector<StageUnit> ScheduleStages(const Program& program);

}  // namespace headrace
