#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "devices/common/element_store.h"

namespace headrace {

// Tensors by index, each of which is written once and then read. An array of gradients belongs to
// the array whose elements they are for, and adds up what is written to one index.
class TensorArray final : public Resource {
 public:
  static constexpr const char* kKind = "TensorArray";

  struct Options {
    TensorType element;
    bool grows = false;
    bool clears_after_read = true;
    bool has_identical_shapes = false;
    bool is_shared = true;  // whether two threads may use it at once
    std::shared_ptr<Accelerator> memory;
  };
  struct Element {
    const Shape* shape;
    const void* data;  // null for zeros
  };

  TensorArray(Options options, int64_t size, std::shared_ptr<SpareBlocks> spares);

  // Every other method needs this lock, which covers the array's gradients too. Throws if the array
  // is closed, or unless `dtype` is its own or kInvalid.
  std::unique_lock<SpinLock> Open(DType dtype = DType::kInvalid) {
    std::unique_lock lock(root_->mutex_, std::defer_lock);
    if (options_.is_shared) lock.lock();
    if (closed_ || (dtype != store_.dtype() && dtype != DType::kInvalid)) RefuseToOpen(dtype);
    return lock;
  }
  void Close() { closed_ = true; }

  int64_t size() const { return root_->size_; }
  bool grows() const { return options_.grows; }
  const Shape& element_shape() const { return options_.element.shape; }
  size_t element_bytes() const { return store_.element_bytes(); }

  // Adds to what is known of every element's shape.
  void ExpectElements(const Shape& shape) { options_.element.shape = element_shape().Merge(shape); }
  // Writes consecutive tensors of one shape.
  void Write(std::span<const int32_t> indices, const Shape& shape, Accelerator* source,
             const void* data, ThreadPool& pool);
  // The result is valid while the array is locked.
  Element Read(int32_t index) {
    if (index < 0 || index >= std::ssize(entries_) || entries_[index].state != State::kWritten)
      PrepareToRead(index);
    Entry& entry = entries_[index];
    entry.state = options_.clears_after_read ? State::kCleared : State::kRead;
    return {&shapes_[entry.shape], entry.data};
  }
  // A quick Read for a scalar on the host that is written and unread. Otherwise it does nothing,
  // and gives null.
  const void* TryToReadScalar(int32_t index) {
    if (index < 0 || index >= std::ssize(entries_)) return nullptr;
    Entry& entry = entries_[index];
    if (entry.state != State::kWritten || !entry.is_host_scalar) return nullptr;
    entry.state = options_.clears_after_read ? State::kCleared : State::kRead;
    return entry.data;
  }
  [[noreturn]] static void RefuseToRead(int32_t index, int64_t size);
  void CopyOut(const Element& element, Accelerator* target, void* to) const;

  // The gradients that `source` computes, whose shapes have `leading` in front of the elements'.
  TensorArray& Gradients(const std::string& source, const Shape& leading);

 private:
  enum class State : uint8_t { kEmpty, kWritten, kRead, kCleared };
  struct Entry {
    void* data = nullptr;
    int32_t shape = -1;  // in `shapes_`
    State state = State::kEmpty;
    bool is_host_scalar = false;
  };

  [[noreturn]] void RefuseToOpen(DType dtype) const;
  // Gives the entry a shape if it has none, or throws.
  void PrepareToRead(int32_t index);
  void Accumulate(void* sum, const void* addend, int64_t count, ThreadPool& pool) const;
  Entry& EntryAt(int32_t index);
  int32_t NumberOf(const Shape& shape);
  Shape ShapeOfZeros(int32_t index) const;

  Options options_;
  int64_t size_;
  ElementStore store_;
  std::vector<Entry> entries_;  // as far as any has been used
  std::deque<Shape> shapes_;
  bool closed_ = false;

  SpinLock mutex_;
  TensorArray* root_ = this;             // has the lock and the size
  const TensorArray* primal_ = nullptr;  // whose gradients these are
  int order_ = 0;                        // of the derivative
  Shape leading_;
  std::map<std::string, std::unique_ptr<TensorArray>> gradients_;
};

}  // namespace headrace
