// Turns serialized Example and SequenceExample messages into tensors, with no message in between.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/tensor.h"
#include "base/thread_pool.h"

namespace headrace {

struct FeatureSpec {
  enum class Layout : uint8_t {
    kFixed,   // each feature has the values of one `shape`
    kPadded,  // it has any number of those, along a new axis that fits the longest
    kSparse,
  };

  std::string key;
  DType dtype = DType::kInvalid;  // string, float32 or int64
  Layout layout = Layout::kFixed;
  Shape shape;
  // Whether it is among a SequenceExample's feature lists, whose steps make another axis. Such a
  // list is not kPadded, but has zeros after its last step.
  bool is_list = false;
  bool list_may_be_missing = false;
};

struct ParsedFeature {
  // Given: for kFixed, the value of a feature that is missing, if it may be. For kPadded, the
  // padding.
  Tensor fallback;
  // For kFixed without steps, this may be given too, and is then filled in place.
  Tensor values;
  Tensor indices;  // for kSparse
  Tensor sizes;    // the dense shape for kSparse, or else each example's number of steps
};

class ExampleParser {
 public:
  // Unless `is_batch`, it parses one example, and the results have no axis for the batch.
  ExampleParser(std::vector<FeatureSpec> specs, bool is_batch);

  // Fills in a result for each spec. `names`, which may be empty, are for messages. Throws
  // InvalidArgument.
  void Parse(std::span<const std::string> examples, std::span<const std::string> names,
             std::span<ParsedFeature> results, ThreadPool& pool) const;

 private:
  // Sets found[i * stride] to the Feature or FeatureList of specs_[i], if the example has it.
  void Locate(std::string_view example, std::string_view* found, size_t stride) const;

  std::vector<FeatureSpec> specs_;
  bool is_batch_;
  bool has_lists_;
  std::vector<size_t> slots_;  // the indices of specs_, in a hash table with linear probing
};

}  // namespace headrace
