// Cursors that work on threads of their own. Elements and errors keep their order.
#pragma once

#include <cstdint>
#include <functional>

#include "devices/cpu/data/dataset.h"

namespace headrace::data {

// Makes one element of another, or returns false to end the sequence. Threads share it.
using Transform = std::function<bool(Caller&, const Element& from, Element& to)>;

struct ReadAhead {
  int64_t threads = 1;
  int64_t capacity = 1;  // elements that are waiting or being made
  Transform transform;   // if any
};

// The threads start when the first element is asked for.
Cursor Prefetched(const Scope& scope, Cursor input, ReadAhead how);

// Works on the caller's thread until the elements prove to take longer than handing them over
// would, and `may_overlap` then agrees.
Cursor PrefetchedIfSlow(const Scope& scope, Cursor input, ReadAhead how,
                        std::function<bool()> may_overlap);

}  // namespace headrace::data
