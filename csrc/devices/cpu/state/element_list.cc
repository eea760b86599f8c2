#include "devices/cpu/state/element_list.h"

#include <algorithm>
#include <cstddef>
#include <utility>

namespace headrace {

ElementList::ElementList(std::vector<TensorType> types, std::vector<Tensor> values, int64_t count)
    : size_(count) {
  if (count == 0) return;
  auto batch = std::make_shared<const Batch>(Batch{std::move(types), std::move(values)});
  stretches_.push_back({std::move(batch), 0, count});
}

void ElementList::TakeFrom(ElementList& source, int64_t count) {
  while (count > 0 && !source.empty()) {
    Stretch& first = source.stretches_.front();
    const int64_t moved = std::min(count, first.count);
    stretches_.push_back({first.batch, first.begin, moved});
    first.begin += moved;
    first.count -= moved;
    if (first.count == 0) source.stretches_.pop_front();
    source.size_ -= moved;
    size_ += moved;
    count -= moved;
  }
}

Tensor ElementList::Join(int component, const TensorType& type) const {
  if (stretches_.size() == 1) {
    const Tensor& whole = stretches_.front().batch->values[component];
    if (whole.type() == type) return whole;
  }
  Tensor joined(type);
  auto* to = joined.data<std::byte>();
  for (const auto& [batch, begin, count] : stretches_) {
    const TensorType& element = batch->types[component];
    const std::byte* from = batch->values[component].data<std::byte>() + begin * element.bytes();
    CopyElements(type.dtype, from, to, count * element.shape.num_elements());
    to += count * element.bytes();
  }
  return joined;
}

}  // namespace headrace
