#include "compiler/guards.h"

#include <algorithm>
#include <iterator>

namespace headrace {

void Require(Condition& condition, const Condition& other) {
  if (std::ranges::includes(condition, other)) return;
  Condition both;
  std::ranges::set_union(condition, other, std::back_inserter(both));
  condition = std::move(both);
}

std::array<ValueId, 2> Guards::Branch(ValueId predicate, const Condition& condition,
                                      const std::string& name, const Device* device) {
  const auto [entry, added] = branches_.try_emplace({predicate, condition});
  std::array<ValueId, 2>& flags = entry->second;
  if (added) {
    Instruction branch = program_.NewInstruction("_Branch", name, device, {predicate});
    branch.guard = Guard(condition, device);
    flags = {branch.outputs[0], branch.outputs[1]};
    opposites_[flags[0]] = flags[1];
    opposites_[flags[1]] = flags[0];
    program_.code.push_back(std::move(branch));
  }
  return flags;
}

Condition Guards::AnyOf(const std::vector<Condition>& alternatives, const std::string& name,
                        const Device* device) {
  Condition common = alternatives.front();
  for (const Condition& alternative : alternatives) {
    std::erase_if(common,
                  [&](ValueId flag) { return !std::ranges::binary_search(alternative, flag); });
  }
  // The two sides of one conditional cover everything that is around it.
  std::vector<ValueId> lone_flags;
  for (const Condition& alternative : alternatives) {
    Condition rest;
    std::ranges::set_difference(alternative, common, std::back_inserter(rest));
    if (rest.empty()) return common;
    if (rest.size() > 1 || !opposites_.contains(rest[0])) continue;
    if (std::ranges::count(lone_flags, opposites_[rest[0]]) > 0) return common;
    lone_flags.push_back(rest[0]);
  }
  std::vector<ValueId> flags;
  flags.reserve(alternatives.size());
  for (const Condition& alternative : alternatives) flags.push_back(Flag(alternative, device));
  program_.code.push_back(program_.NewInstruction("_AnyOf", name, device, std::move(flags)));
  Require(common, program_.code.back().outputs);
  return common;
}

ValueId Guards::Guard(const Condition& condition, const Device* device) {
  if (condition.empty()) return kNoValue;
  // A lone flag came with no others, so it is always computed.
  if (condition.size() == 1) return condition[0];
  const auto [entry, added] = guards_.try_emplace(condition);
  if (added) {
    program_.code.push_back(program_.NewInstruction("_AllOf", "_guard", device, condition));
    entry->second = program_.code.back().outputs[0];
  }
  return entry->second;
}

ValueId Guards::Flag(const Condition& condition, const Device* device) {
  return condition.empty() ? program_.AddConstant(Tensor::Scalar(true)) : Guard(condition, device);
}

}  // namespace headrace
