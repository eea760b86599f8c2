#include "devices/rendezvous.h"

#include <utility>

namespace headrace {

void Rendezvous::Send(int64_t channel, Tensor value) {
  const std::scoped_lock lock(mutex_);
  Channel& entry = channels_[channel];
  entry.value = std::move(value);
  if (entry.waker) entry.waker();
}

std::optional<Tensor> Rendezvous::TryReceive(int64_t channel, Waker waker) {
  const std::scoped_lock lock(mutex_);
  Channel& entry = channels_[channel];
  entry.waker = std::move(waker);
  return std::exchange(entry.value, std::nullopt);
}

bool Rendezvous::HasArrived(int64_t channel) {
  const std::scoped_lock lock(mutex_);
  return channels_[channel].value.has_value();
}

}  // namespace headrace
