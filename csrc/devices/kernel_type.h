#pragma once

#include "graph/op_def.h"

namespace headrace {

// The attribute that selects an op's kernel: `T`, or else `dtype`, or else its first type. Null if
// it has none.
inline const AttrDef* KernelTypeAttr(const OpDef& op) {
  const AttrDef* chosen = nullptr;
  for (const AttrDef& attr : op.attrs()) {
    if (attr.kind != AttrKind::kType || attr.is_list) continue;
    if (attr.name == "T") return &attr;
    if (chosen == nullptr || attr.name == "dtype") chosen = &attr;
  }
  return chosen;
}

}  // namespace headrace
