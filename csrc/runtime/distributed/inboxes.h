#pragma once

#include <map>
#include <set>
#include <span>
#include <vector>

#include "runtime/distributed/partition.h"

namespace headrace {

// Sorts the messages of a step into the inputs of the stages, or the exits, that wait for them.
class Inboxes {
 public:
  // What one step has received.
  struct Contents {
    std::vector<std::vector<Tensor>> inputs;  // by receiver
    std::vector<size_t> missing;              // messages, by receiver
    std::set<int> senders;
  };

  // Receivers are numbered in the order in which they are added.
  void Add(const RoutedStage& receiver);
  Contents Empty() const;
  // Returns the receivers that now have all that they wait for. Throws InvalidArgument for a
  // message that none expects.
  std::vector<int> Put(Contents& contents, int sender, std::span<const Tensor> tensors) const;

 private:
  struct Delivery {
    int receiver = 0;
    std::vector<std::pair<int, int>> moves;  // from a place in the message to an input
  };

  std::map<int, std::vector<Delivery>> by_sender_;
  Contents empty_;
};

}  // namespace headrace
