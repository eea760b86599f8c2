// The conditions under which the nodes of a conditional run.
#pragma once

#include <array>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "compiler/program.h"

namespace headrace {

// Bool scalars, in ascending order, that must all be true. An empty condition always holds. A flag
// means something only where those that came with it are true.
using Condition = std::vector<ValueId>;

// Makes `condition` require `other` too.
void Require(Condition& condition, const Condition& other);

// Adds the instructions that compute conditions to a program, each once.
class Guards {
 public:
  explicit Guards(Program& program) : program_(program) {}

  // Flags for `predicate` being false and being true. It is defined where `condition` holds.
  std::array<ValueId, 2> Branch(ValueId predicate, const Condition& condition,
                                const std::string& name, const Device* device);
  // A condition that holds where any of `alternatives` does.
  Condition AnyOf(const std::vector<Condition>& alternatives, const std::string& name,
                  const Device* device);
  // One flag, valid everywhere, for the whole condition; kNoValue if it is empty.
  ValueId Guard(const Condition& condition, const Device* device);
  // The same, but a constant for the empty condition.
  ValueId Flag(const Condition& condition, const Device* device);

 private:
  Program& program_;
  std::map<std::pair<ValueId, Condition>, std::array<ValueId, 2>> branches_;
  std::unordered_map<ValueId, ValueId> opposites_;
  std::map<Condition, ValueId> guards_;
};

}  // namespace headrace
