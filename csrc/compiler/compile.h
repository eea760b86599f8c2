// The compiler's two stages: once for each signature, and then once for each set of feed shapes.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "compiler/plan.h"
#include "compiler/stages.h"
#include "graph/signature.h"

namespace headrace {

class Caller;

enum class Optimization : uint8_t {
  kCheckNumerics,  // as kNone, and each step is checked for new NaNs and infinities
  kNone,   // nothing is folded, merged, fused or computed in place: a reference for the passes
  kExact,  // only the passes that keep every bit of every result
  kAll,
};

struct CompileOptions {
  std::span<const Device> devices;  // the first is the default, and the caller's
  bool soft_placement = false;
  Optimization optimization = Optimization::kAll;
  bool partial = false;  // see Lower
  std::function<void(const Node&, const Device&)> on_placed;
  Caller* caller = nullptr;  // if given, it can end the folding of constants
};

// Reads the graph under its lock. The result does not refer to it.
Program Compile(const Graph& graph, const Signature& signature, const CompileOptions& options);

// The same in two halves, where the devices are those of several tasks. The master cuts the run
// into stages, and the task of each finishes it, with its own devices.
Stages CompileStages(const Graph& graph, const Signature& signature, const CompileOptions& options);
Program FinishStage(Program program, const CompileOptions& options);

// Linear in the size of the program. Only the types of `feeds` matter, and which are absent. What
// depends on a size that they leave unknown is bound late.
std::shared_ptr<const Plan> MakePlan(Program program, std::span<const Tensor> feeds,
                                     Optimization optimization, Caller* caller = nullptr);

// The feeds that the fetches and targets depend on.
std::vector<Output> FeedsNeeded(const Signature& signature);

}  // namespace headrace
