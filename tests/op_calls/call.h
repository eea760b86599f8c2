// One call of an op, with values for its inputs, which may be wrong in any way.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "graph/op_def.h"

namespace headrace {

struct Call {
  struct Input {
    // It is fed, or is a constant or, if the op wants one, a variable.
    Tensor value;
    // In its place, for a handle or a variant: an output of another call.
    std::shared_ptr<const Call> producer;
    int index = 0;
    bool is_fed = false;
    bool is_ref = false;
    bool is_resource = false;
  };

  const OpDef* op = nullptr;
  Attrs attrs;
  std::vector<Input> inputs;
};

void AppendTo(std::string& text, const Call& call);

// Builds a graph for it, and runs that. Returns false if there was an error.
bool Run(const Call& call);

// The calls in a compressed GraphDef whose inputs are all constants.
std::vector<Call> ReadCalls(const std::string& path);

}  // namespace headrace
