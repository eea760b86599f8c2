#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include "base/tensor.h"

namespace headrace {

// A sequence of queue elements. They stay in the batches that they came in, so passing them from
// one list to another copies no data and costs the same for any number of them.
class ElementList {
 public:
  // Elements that came together. Component i of each has types[i], and values[i] holds them end to
  // end.
  struct Batch {
    std::vector<TensorType> types;
    std::vector<Tensor> values;
  };
  struct Stretch {
    std::shared_ptr<const Batch> batch;
    int64_t begin;
    int64_t count;
  };

  ElementList() = default;
  ElementList(Batch batch, int64_t count);

  int64_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  // The types of the first element's components.
  const std::vector<TensorType>& front_types() const { return stretches_.front().batch->types; }

  void PushBack(Stretch stretch);
  // Removes at least one element, and at most `count`.
  Stretch PopFront(int64_t count);
  // Moves as many as `count` elements from the front of `source` to the back of this list.
  void TakeFrom(ElementList& source, int64_t count);
  // The smallest shape like `pattern` that holds this component of every element.
  Shape BoundingShape(int component, const Shape& pattern) const;
  // One component of every element, end to end under the axes of `batch`. Those that are smaller
  // than `element` are padded with zeros or empty strings.
  Tensor Join(int component, const Shape& batch, const TensorType& element) const;

 private:
  std::deque<Stretch> stretches_;
  int64_t size_ = 0;
};

}  // namespace headrace
