#include "devices/cpu/state/queue_order.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace headrace {
namespace {

using Element = ElementList::Stretch;  // of one

class Arrival final : public QueueOrder {
 public:
  std::string Describe() const override { return "a FIFO queue"; }
  int64_t size() const override { return elements_.size(); }
  void Add(ElementList& source, int64_t count) override { elements_.TakeFrom(source, count); }
  void Take(int64_t count, ElementList& taken) override { taken.TakeFrom(elements_, count); }
  void PutBack(ElementList& taken) override {
    taken.TakeFrom(elements_, elements_.size());
    std::swap(taken, elements_);
  }

 private:
  ElementList elements_;
};

// An order that moves one element at a time, through the back of a vector.
class OneByOne : public QueueOrder {
 public:
  int64_t size() const final { return std::ssize(elements_); }

  void Add(ElementList& source, int64_t count) final {
    for (; count > 0 && !source.empty(); --count) {
      elements_.push_back(source.PopFront(1));
      SettleLast(elements_);
    }
  }

  void Take(int64_t count, ElementList& taken) final {
    for (; count > 0; --count) {
      MoveNextToBack(elements_);
      taken.PushBack(std::move(elements_.back()));
      elements_.pop_back();
    }
  }

 private:
  virtual void SettleLast(std::vector<Element>& /*elements*/) {}
  virtual void MoveNextToBack(std::vector<Element>& elements) = 0;

  std::vector<Element> elements_;
};

// Seeded programs depend on each element costing one word of the stream.
class Random final : public OneByOne {
 public:
  Random(const Philox& bits, int64_t reserve) : bits_(bits), reserve_(reserve) {}

  std::string Describe() const override {
    return StrCat("a shuffling queue that keeps ", reserve_);
  }
  int64_t reserve() const override { return reserve_; }

 private:
  void MoveNextToBack(std::vector<Element>& elements) override {
    const size_t word = drawn_++ % words_.size();
    if (word == 0) words_ = bits_.Next();
    std::swap(elements[words_[word] % elements.size()], elements.back());
  }

  Philox bits_;
  Philox::Block words_{};
  uint64_t drawn_ = 0;
  int64_t reserve_;
};

class Priority final : public OneByOne {
 public:
  std::string Describe() const override { return "a priority queue"; }

 private:
  static bool LeavesLater(const Element& a, const Element& b) {
    return a.batch->values[0].data<int64_t>()[a.begin] >
           b.batch->values[0].data<int64_t>()[b.begin];
  }
  void SettleLast(std::vector<Element>& heap) override {
    std::ranges::push_heap(heap, LeavesLater);
  }
  void MoveNextToBack(std::vector<Element>& heap) override {
    std::ranges::pop_heap(heap, LeavesLater);
  }
};

}  // namespace

std::unique_ptr<QueueOrder> ArrivalOrder() { return std::make_unique<Arrival>(); }

std::unique_ptr<QueueOrder> RandomOrder(const Philox& bits, int64_t reserve) {
  return std::make_unique<Random>(bits, reserve);
}

std::unique_ptr<QueueOrder> PriorityOrder() { return std::make_unique<Priority>(); }

}  // namespace headrace
