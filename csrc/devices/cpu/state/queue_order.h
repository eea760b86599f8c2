#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "devices/cpu/state/element_list.h"
#include "devices/philox.h"

namespace headrace {

// Holds a queue's elements, and chooses which leaves next. Kinds of queue differ only in this.
class QueueOrder {
 public:
  virtual ~QueueOrder() = default;

  virtual std::string Describe() const = 0;
  virtual int64_t size() const = 0;
  // How many elements stay behind until the queue is closed.
  virtual int64_t reserve() const { return 0; }

  // Moves as many as `count` elements from the front of `source`.
  virtual void Add(ElementList& source, int64_t count) = 0;
  // There must be `count` elements.
  virtual void Take(int64_t count, ElementList& taken) = 0;
  // Undoes Take.
  virtual void PutBack(ElementList& taken) { Add(taken, taken.size()); }
};

std::unique_ptr<QueueOrder> ArrivalOrder();
std::unique_ptr<QueueOrder> RandomOrder(const Philox& bits, int64_t reserve);
// The least first, by component 0, which is an int64 scalar.
std::unique_ptr<QueueOrder> PriorityOrder();

}  // namespace headrace
