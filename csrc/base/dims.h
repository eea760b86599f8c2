#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>

namespace headrace {

// A list of sizes, axes or strides. Up to rank 6 it does not allocate, which keeps the feeding of
// a tensor and the specializing of a plan off the heap.
class Dims {
 public:
  using value_type = int64_t;

  Dims() = default;
  explicit Dims(size_t count, int64_t value = 0) { resize(count, value); }
  Dims(std::initializer_list<int64_t> values) { append({values.begin(), values.size()}); }
  explicit Dims(std::span<const int64_t> values) { append(values); }
  Dims(const Dims& other) { *this = other; }
  Dims(Dims&& other) noexcept { *this = std::move(other); }
  Dims& operator=(const Dims& other);
  Dims& operator=(Dims&& other) noexcept;
  ~Dims() = default;

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  int64_t* data() { return spilled_ ? spilled_.get() : local_.data(); }
  const int64_t* data() const { return spilled_ ? spilled_.get() : local_.data(); }
  int64_t* begin() { return data(); }
  int64_t* end() { return data() + size_; }
  const int64_t* begin() const { return data(); }
  const int64_t* end() const { return data() + size_; }
  int64_t& operator[](size_t i) { return data()[i]; }
  int64_t operator[](size_t i) const { return data()[i]; }
  int64_t& back() { return data()[size_ - 1]; }
  int64_t back() const { return data()[size_ - 1]; }

  void push_back(int64_t value) { resize(size_ + 1, value); }
  void pop_back() { --size_; }
  void resize(size_t count, int64_t value = 0);
  // `values` must not be part of this list.
  void append(std::span<const int64_t> values);
  void insert(size_t position, int64_t value);
  void erase(size_t position);

  bool operator==(const Dims& other) const {
    return std::equal(begin(), end(), other.begin(), other.end());
  }

 private:
  static constexpr uint32_t kLocalCapacity = 6;

  void Reserve(size_t count);

  std::array<int64_t, kLocalCapacity> local_{};
  std::unique_ptr<int64_t[]> spilled_;
  uint32_t size_ = 0;
  uint32_t capacity_ = kLocalCapacity;
};

// "[2,3]"
void AppendTo(std::string& text, const Dims& dims);

}  // namespace headrace
