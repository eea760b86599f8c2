// The structure of a graph's loops, recovered from its nodes alone.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "graph/signature.h"

namespace headrace {

// The ops that steer values through conditionals and loops, each with its Ref form.
enum class Flow : uint8_t { kNone, kSwitch, kMerge, kEnter, kExit, kNextIteration, kLoopCond };
Flow FlowOf(const Node& node);

// The nodes between some Enters and their Exits. A frame that has no variables runs once.
struct Frame {
  // A node, by its position in the list that was given, or else a frame inside this one.
  struct Item {
    int node = -1;
    int frame = -1;
  };
  // A Merge of an Enter and a NextIteration.
  struct Variable {
    Node* merge = nullptr;
    Output first;
    Output next;
  };

  std::vector<int> enters;
  std::vector<Variable> variables;
  int loop_cond = -1;
  // Each in an order that it can run in. The head runs before every test of the condition, the body
  // after each that succeeds, and the tail, which has the Exits, after the one that fails.
  std::vector<Item> head;
  std::vector<Item> body;
  std::vector<Item> tail;
};

// Frame 0 is the whole run. Keeps the order of `nodes`, which is Prune's, as far as it can. Throws
// if the frames are malformed, or if the signature names a node inside one.
std::vector<Frame> FindFrames(const Signature& signature, std::span<Node* const> nodes);

}  // namespace headrace
