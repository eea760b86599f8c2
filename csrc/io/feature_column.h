#pragma once

#include <span>
#include <string>
#include <string_view>

#include "io/examples.h"

namespace headrace {

// What each example of a batch has under one key.
struct FeatureColumn {
  const FeatureSpec& spec;
  // A serialized Feature or FeatureList, or a null view where the key is missing.
  std::span<const std::string_view> messages;
  std::span<const std::string> names;
  bool is_batch;
};

void DecodeColumn(const FeatureColumn& column, ParsedFeature& result, ThreadPool& pool);

}  // namespace headrace
