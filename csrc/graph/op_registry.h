#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "graph/op_def.h"

namespace headrace {

// Every op that the engine knows. Names that start with an underscore are the compiler's own.
class OpRegistry {
 public:
  static const OpRegistry& Global();

  OpDef& Add(std::string_view name);
  const OpDef* Find(std::string_view name) const;
  // Throws NotFound.
  const OpDef& at(std::string_view name) const;
  // In the order of their names.
  std::vector<const OpDef*> All() const;

 private:
  std::map<std::string, OpDef, std::less<>> ops_;
};

// Each file in ops/ ends with `const OpFamily kFamily(DefineOps);`. The function runs when the
// registry is first used.
class OpFamily {
 public:
  explicit OpFamily(void (*define)(OpRegistry&)) noexcept;

 private:
  friend class OpRegistry;

  void (*define_)(OpRegistry&);
  const OpFamily* next_;
};

}  // namespace headrace
