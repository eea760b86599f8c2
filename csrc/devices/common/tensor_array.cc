#include "devices/common/tensor_array.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <utility>

#include "base/copy_bytes.h"
#include "devices/cpu/elementwise.h"

namespace headrace {

TensorArray::TensorArray(Options options, int64_t size, std::shared_ptr<SpareBlocks> spares)
    : options_(std::move(options)),
      size_(size),
      store_(options_.element.dtype, std::move(spares), options_.memory) {
  if (size < 0) throw InvalidArgument("The size of a TensorArray must be >= 0, but is ", size);
}

void TensorArray::RefuseToOpen(DType dtype) const {
  if (closed_) throw InvalidArgument("The TensorArray has already been closed");
  throw InvalidArgument("TensorArray dtype is ", store_.dtype(), " but the op's is ", dtype);
}

TensorArray::Entry& TensorArray::EntryAt(int32_t index) {
  if (index >= std::ssize(entries_)) entries_.resize(size_t{1} + index);
  return entries_[index];
}

int32_t TensorArray::NumberOf(const Shape& shape) {
  if (shapes_.empty() || shapes_.back() != shape) {
    if (!element_shape().IsCompatibleWith(shape)) {
      throw InvalidArgument("Could not write to the TensorArray: the value's shape ", shape,
                            " is incompatible with the element shape ", element_shape());
    }
    if (options_.has_identical_shapes) options_.element.shape = shape;
    shapes_.push_back(shape);
  }
  return static_cast<int32_t>(shapes_.size() - 1);
}

void TensorArray::Write(std::span<const int32_t> indices, const Shape& shape, Accelerator* source,
                        const void* data, ThreadPool& pool) {
  const int32_t number = NumberOf(shape);
  if (indices.empty()) return;
  const auto [lowest, highest] = std::ranges::minmax(indices);
  const int64_t limit = grows() ? std::numeric_limits<int32_t>::max() : size();
  if (lowest < 0 || highest >= limit) {
    throw InvalidArgument("Tried to write to index ", lowest < 0 ? lowest : highest,
                          " but the array's size is ", size());
  }
  EntryAt(highest);
  size_ = std::max(size_, std::ssize(entries_));

  const int64_t count = shape.num_elements();
  const size_t bytes = count * element_bytes();
  char* copy = static_cast<char*>(store_.Add(source, data, count * std::ssize(indices), pool));
  const bool is_host_scalar = shape.is_scalar() && !options_.memory;
  const std::span entries(entries_);
  for (const int32_t index : indices) {
    Entry& entry = entries[index];
    if (entry.state == State::kEmpty) {
      entry = {copy, number, State::kWritten, is_host_scalar};
    } else if (entry.state != State::kWritten || primal_ == nullptr) {
      throw InvalidArgument("Could not write to TensorArray index ", index,
                            " because it has already been ",
                            entry.state == State::kWritten ? "written to" : "read");
    } else if (shapes_[entry.shape] != shape) {
      throw InvalidArgument("Could not add a gradient of shape ", shape, " to one of shape ",
                            shapes_[entry.shape], " at TensorArray index ", index);
    } else {
      Accumulate(entry.data, copy, count, pool);
      if (indices.size() == 1) store_.RemoveLast(count);
    }
    copy += bytes;
  }
}

void TensorArray::Accumulate(void* sum, const void* addend, int64_t count, ThreadPool& pool) const {
  if (options_.memory) return options_.memory->Accumulate(store_.dtype(), sum, addend, count);
  BindInPlace("Add", store_.dtype(), count)(sum, addend, pool);
}

Shape TensorArray::ShapeOfZeros(int32_t index) const {
  Shape leading;
  for (const TensorArray* array = this;; array = array->primal_) {
    if (index < std::ssize(array->entries_) && array->entries_[index].shape >= 0)
      return leading.Concat(array->shapes_[array->entries_[index].shape]);
    if (array->primal_ == nullptr || array->element_shape().is_known())
      return leading.Concat(array->element_shape());
    leading = leading.Concat(array->leading_);
  }
}

void TensorArray::RefuseToRead(int32_t index, int64_t size) {
  throw InvalidArgument("Tried to read from index ", index, " but the array's size is ", size);
}

void TensorArray::PrepareToRead(int32_t index) {
  if (index < 0 || index >= size()) RefuseToRead(index, size());
  Entry& entry = EntryAt(index);
  if (entry.state == State::kCleared) {
    throw InvalidArgument("Could not read index ", index, " twice because it was cleared after a ",
                          "previous read. clear_after_read=False would keep it.");
  }
  if (entry.state == State::kEmpty) {
    const Shape shape = ShapeOfZeros(index);
    if (!shape.is_known()) {
      throw InvalidArgument("Could not read from TensorArray index ", index, ": it has not been ",
                            "written, and the element shape ", shape, " is not fully defined");
    }
    entry.shape = NumberOf(shape);
  }
}

void TensorArray::CopyOut(const Element& element, Accelerator* target, void* to) const {
  const int64_t count = element.shape->num_elements();
  if (!IsPlain(store_.dtype())) {
    // Objects start out empty.
    if (element.data != nullptr) CopyElements(store_.dtype(), element.data, to, count);
  } else if (element.data == nullptr) {
    if (target != nullptr) return target->Clear(to, count * element_bytes());
    std::memset(to, 0, count * element_bytes());
  } else if (options_.memory || target != nullptr) {
    Transfer(store_.dtype(), options_.memory.get(), element.data, target, to, count);
  } else {
    CopyBytes(to, element.data, count * element_bytes());
  }
}

TensorArray& TensorArray::Gradients(const std::string& source, const Shape& leading) {
  if (const auto found = gradients_.find(source); found != gradients_.end()) return *found->second;
  constexpr int kHighestOrder = 256;  // each array's destructor calls that of its gradients
  if (order_ == kHighestOrder)
    throw InvalidArgument("A TensorArray has no gradients of an order above ", kHighestOrder);
  const Options options = {.element = {store_.dtype(), leading.Concat(element_shape())},
                           .clears_after_read = false,
                           .has_identical_shapes = options_.has_identical_shapes,
                           .is_shared = options_.is_shared,
                           .memory = options_.memory};
  auto gradients = std::make_unique<TensorArray>(options, 0, store_.spares());
  gradients->root_ = root_;
  gradients->order_ = order_ + 1;
  gradients->primal_ = this;
  gradients->leading_ = leading;
  return *(gradients_[source] = std::move(gradients));
}

}  // namespace headrace
