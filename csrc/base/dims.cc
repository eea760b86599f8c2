#include "base/dims.h"

#include <limits>
#include <utility>

#include "base/status.h"

namespace headrace {

Dims& Dims::operator=(const Dims& other) {
  if (this == &other) return *this;
  if (spilled_ || other.spilled_) {
    size_ = 0;
    append(other);
  } else {
    local_ = other.local_;
    size_ = other.size_;
  }
  return *this;
}

Dims& Dims::operator=(Dims&& other) noexcept {
  local_ = other.local_;
  spilled_ = std::move(other.spilled_);
  size_ = std::exchange(other.size_, 0);
  capacity_ = std::exchange(other.capacity_, kLocalCapacity);
  return *this;
}

void Dims::Reserve(size_t count) {
  if (count <= capacity_) return;
  if (count > std::numeric_limits<int32_t>::max()) {
    throw InvalidArgument("A list of ", count, " sizes or axes is too long");
  }
  const size_t capacity = std::max<size_t>(count, size_t{2} * size_);
  auto larger = std::make_unique<int64_t[]>(capacity);
  std::copy(begin(), end(), larger.get());
  spilled_ = std::move(larger);
  capacity_ = static_cast<uint32_t>(capacity);
}

void Dims::resize(size_t count, int64_t value) {
  Reserve(count);
  if (count > size_) std::fill(end(), begin() + count, value);
  size_ = static_cast<uint32_t>(count);
}

void Dims::append(std::span<const int64_t> values) {
  Reserve(size_ + values.size());
  std::copy(values.begin(), values.end(), end());
  size_ += static_cast<uint32_t>(values.size());
}

void Dims::insert(size_t position, int64_t value) {
  push_back(value);
  std::rotate(begin() + position, end() - 1, end());
}

void Dims::erase(size_t position) {
  std::copy(begin() + position + 1, end(), begin() + position);
  pop_back();
}

void AppendTo(std::string& text, const Dims& dims) { text += StrCat('[', StrJoin(dims, ","), ']'); }

}  // namespace headrace
