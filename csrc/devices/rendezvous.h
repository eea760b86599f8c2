#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "devices/kernel.h"

namespace headrace {

// Where the partitions of one run, and the caller of a partial run, leave tensors for each other.
// Each channel carries one tensor, which may be absent. Safe to share between threads.
class Rendezvous {
 public:
  void Send(int64_t channel, Tensor value);
  // Takes the tensor if it has been sent. Otherwise `waker`, if any, is called when it is.
  std::optional<Tensor> TryReceive(int64_t channel, Waker waker = nullptr);
  bool HasArrived(int64_t channel);

 private:
  struct Channel {
    std::optional<Tensor> value;
    Waker waker;
  };

  std::mutex mutex_;
  std::unordered_map<int64_t, Channel> channels_;
};

}  // namespace headrace
