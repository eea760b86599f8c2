// A run over several tasks, as a graph of ordinary programs. What one stage fetches, others are
// fed. So each is specialized on the shapes that it receives, as any run is on its feeds, and all
// that it has for one task travels in one message.
#pragma once

#include <vector>

#include "compiler/program.h"

namespace headrace {

// One of a stage's fetches.
struct StageOutput {
  int stage = 0;
  int index = 0;
};

struct Stage {
  static constexpr int kAlways = -1;

  // One of its task's. Null for a gate, which has no program and stands for the client.
  const Device* device = nullptr;
  Program program;
  std::vector<StageOutput> inputs;  // for each feed
  std::vector<int> predecessors;    // the stages that must finish first, in ascending order
  // For each fetch, the one that tells whether its branch was taken, or kAlways.
  std::vector<int> conditions;
};

// The gates come first: entries, whose outputs are the client's feeds, and then exits, whose inputs
// are its fetches. Entry 0 starts the run. A whole run has one of each. A partial run has one more
// for each of its channels, and no other exit.
struct Stages {
  std::vector<Stage> list;
  int num_entries = 1;
  int num_gates = 2;
};

// The pass CutStages. `program` is as OrderReads leaves it, and `host` is the client's device.
Stages CutStages(Program program, const Device& host, bool partial);

}  // namespace headrace
