// The ways in which a scatter combines an update with its target.
#pragma once

#include <algorithm>
#include <string_view>

#include "devices/kernel.h"

namespace headrace {

struct ScatterRule {
  std::string_view suffix;  // of the op's name
  std::string_view op;      // the elementwise one, or empty to replace the target
  DTypeSet dtypes;
  bool has_tuple_form;
};

inline constexpr ScatterRule kScatterRules[] = {
    {"Update", "", kAllTypes, true},
    {"Add", "Add", kRealTypes | kComplexTypes, true},
    {"Sub", "Sub", kRealTypes | kComplexTypes, true},
    {"Mul", "Mul", kRealTypes | kComplexTypes, false},
    {"Div", "Div", kRealTypes | kComplexTypes, false},
    {"Min", "Minimum", kRealTypes, false},
    {"Max", "Maximum", kRealTypes, false},
};

// The op's name must end in one of the suffixes.
inline const ScatterRule& ScatterRuleOf(const NodeInfo& node) {
  return *std::ranges::find_if(kScatterRules, [&](const ScatterRule& rule) {
    return node.op->name().ends_with(rule.suffix);
  });
}

// Throws unless there is an update for each of `picks`, which index the first `depth` axes.
inline void ExpectUpdatesFit(const Shape& updates, const Shape& picks, int64_t depth,
                             const Shape& variable) {
  if (updates == picks.Concat(variable.Slice(depth))) return;
  throw InvalidArgument("Updates of shape ", updates, " at ", picks,
                        " indices do not fit a variable of shape ", variable);
}

}  // namespace headrace
