#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace headrace {

// A set of small non-negative integers. The empty set, by far the commonest, does not allocate.
class IndexSet {
 public:
  bool empty() const { return words_.empty(); }
  bool contains(int index) const { return (Word(index / 64) >> (index % 64) & 1U) != 0; }

  void insert(int index) {
    words_.resize(std::max<size_t>(words_.size(), index / 64 + 1));
    words_[index / 64] |= uint64_t{1} << (index % 64);
  }

  IndexSet& operator|=(const IndexSet& other) {
    words_.resize(std::max(words_.size(), other.words_.size()));
    for (size_t i = 0; i < other.words_.size(); ++i) words_[i] |= other.words_[i];
    return *this;
  }

  IndexSet& operator&=(const IndexSet& other) {
    for (size_t i = 0; i < words_.size(); ++i) words_[i] &= other.Word(i);
    while (!words_.empty() && words_.back() == 0) words_.pop_back();
    return *this;
  }

  bool IsSubsetOf(const IndexSet& other) const {
    for (size_t i = 0; i < words_.size(); ++i) {
      if ((words_[i] & ~other.Word(i)) != 0) return false;
    }
    return true;
  }

  // In ascending order.
  std::vector<int> ToVector() const {
    std::vector<int> indices;
    for (size_t i = 0; i < words_.size(); ++i) {
      for (uint64_t word = words_[i]; word != 0; word &= word - 1) {
        indices.push_back(static_cast<int>(i * 64) + std::countr_zero(word));
      }
    }
    return indices;
  }

  // A total order in which every set comes after its subsets.
  bool operator<(const IndexSet& other) const {
    if (words_.size() != other.words_.size()) return words_.size() < other.words_.size();
    return words_ < other.words_;
  }

 private:
  uint64_t Word(size_t i) const { return i < words_.size() ? words_[i] : 0; }

  std::vector<uint64_t> words_;  // the last is never zero
};

}  // namespace headrace
