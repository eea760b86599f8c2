#pragma once

#include <string_view>
#include <utility>

namespace headrace {

// The op whose loop or formula computes `op`: another, or else itself.
constexpr std::string_view CanonicalElementwiseOp(std::string_view op) {
  constexpr std::pair<std::string_view, std::string_view> kAliases[] = {
      {"AddN", "Add"},        {"AddV2", "Add"},       {"BiasAdd", "Add"},
      {"BiasAddV1", "Add"},   {"Inv", "Reciprocal"},  {"InvGrad", "ReciprocalGrad"},
      {"RealDiv", "Div"},     {"Rint", "Round"},      {"SelectV2", "Select"},
      {"TruncateDiv", "Div"}, {"TruncateMod", "Mod"},
  };
  for (const auto& [alias, name] : kAliases) {
    if (op == alias) return name;
  }
  return op;
}

}  // namespace headrace
