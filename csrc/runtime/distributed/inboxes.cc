#include "runtime/distributed/inboxes.h"

#include <utility>

namespace headrace {

void Inboxes::Add(const RoutedStage& receiver) {
  const int number = static_cast<int>(empty_.inputs.size());
  std::map<int, Delivery> deliveries;
  for (const int sender : receiver.predecessors) deliveries[sender];
  for (int i = 0; i < std::ssize(receiver.inputs); ++i)
    deliveries[receiver.inputs[i].stage].moves.emplace_back(receiver.inputs[i].index, i);
  for (auto& [sender, delivery] : deliveries) {
    delivery.receiver = number;
    by_sender_[sender].push_back(std::move(delivery));
  }
  empty_.inputs.emplace_back(receiver.inputs.size());
  empty_.missing.push_back(deliveries.size());
}

Inboxes::Contents Inboxes::Empty() const { return empty_; }

std::vector<int> Inboxes::Put(Contents& contents, int sender,
                              std::span<const Tensor> tensors) const {
  const auto deliveries = by_sender_.find(sender);
  if (deliveries == by_sender_.end() || !contents.senders.insert(sender).second)
    throw InvalidArgument("No message is expected from stage ", sender);
  std::vector<int> complete;
  for (const Delivery& delivery : deliveries->second) {
    for (const auto& [place, input] : delivery.moves) {
      if (place < 0 || place >= std::ssize(tensors))
        throw InvalidArgument("The message from stage ", sender, " lacks a tensor");
      contents.inputs[delivery.receiver][input] = tensors[place];
    }
    if (--contents.missing[delivery.receiver] == 0) complete.push_back(delivery.receiver);
  }
  return complete;
}

}  // namespace headrace
