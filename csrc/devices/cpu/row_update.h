#pragma once

#include <functional>
#include <string_view>

#include "devices/cpu/elementwise.h"
#include "devices/cpu/rows.h"

namespace headrace {

// Combines a row of updates with a row of the target.
using RowUpdate = std::function<void(void* target, const void* update, ThreadPool&)>;

// Overwrites the target if `op` is empty, and otherwise applies that binary op.
inline RowUpdate BindRowUpdate(std::string_view op, const Rows& rows) {
  if (!op.empty() && rows.width() > 0) return BindInPlace(op, rows.dtype(), rows.width());
  return [rows](void* target, const void* update, ThreadPool&) { rows.Copy(update, 0, target, 0); };
}

}  // namespace headrace
