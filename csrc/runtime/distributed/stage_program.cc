#include "runtime/distributed/stage_program.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "compiler/program_proto.h"

namespace headrace {
namespace {

// The rows of an embedding that a batch uses differ in number from step to step.
constexpr size_t kMostExactPlans = 32;
constexpr auto kBrief = std::chrono::milliseconds(2);

bool IsBounded(const Instruction& instruction) {
  if (instruction.guard != kNoValue) return false;
  return !instruction.node->is(Trait::kStateful) ||
         std::ranges::any_of(instruction.node->input_uses, [](InputUse use) {
           return IsWrite(use) || use == InputUse::kReadVariable;
         });
}

int64_t CountElements(std::span<const Tensor> tensors) {
  int64_t count = 0;
  for (const Tensor& tensor : tensors) count += tensor.num_elements();
  return count;
}

void CheckEdges(const RoutedStage& stage, const Program& program) {
  const auto is_fetch = [&](int i) { return i >= 0 && i < std::ssize(program.fetches); };
  const auto is_condition = [&](int i) {
    return i == Stage::kAlways ||
           (is_fetch(i) && program.values[program.fetches[i]].facts.dtype == DType::kBool);
  };
  const auto has_fetches = [&](const Route& route) {
    return std::ranges::all_of(route.outputs, is_fetch);
  };
  if (stage.inputs.size() != program.feeds.size() ||
      stage.conditions.size() != program.fetches.size() ||
      !std::ranges::all_of(stage.conditions, is_condition) ||
      !std::ranges::all_of(stage.routes, has_fetches))
    throw InvalidArgument("A partition is malformed: the edges of a stage do not fit its program");
}

}  // namespace

StageProgram::StageProgram(RoutedStage stage, const WorkerSession& session)
    : edges_(std::move(stage)),
      executor_(*session.executor),
      prepared_(PreparedRun::kNoOwner, {}, Compile(session), executor_.optimization) {
  prepared_.GeneralizeAfter(kMostExactPlans);
}

Program StageProgram::Compile(const WorkerSession& session) {
  Program program = DecodeProgram(std::exchange(edges_.program, {}), session.devices);
  CheckEdges(edges_, program);
  for (const ValueId feed : program.feeds) feed_types_.push_back(program.values[feed].facts.dtype);
  is_bounded_ = std::ranges::all_of(program.code, IsBounded);
  return FinishStage(std::move(program), {session.devices, false, executor_.optimization});
}

bool StageProgram::IsBrief(std::span<const Tensor> feeds) const {
  return CountElements(feeds) <= brief_up_to_.load(std::memory_order_relaxed);
}

std::vector<Tensor> StageProgram::Run(std::span<const Tensor> feeds, RunControl& control,
                                      RunReport* partitions) {
  for (size_t i = 0; i < feeds.size(); ++i) {
    if (feeds[i].present()) CheckFeed("a stage", feed_types_[i], feeds[i]);
  }
  std::vector<Tensor> results(edges_.conditions.size());
  const auto start = RunControl::Clock::now();
  executor_.Replay(prepared_, feeds, results, control, partitions);
  const bool was_brief = is_bounded_ && RunControl::Clock::now() - start < kBrief;
  brief_up_to_.store(was_brief ? 2 * CountElements(feeds) : -1, std::memory_order_relaxed);
  // What a branch that was not taken leaves in its memory is not worth sending.
  for (size_t i = 0; i < results.size(); ++i) {
    if (edges_.conditions[i] == Stage::kAlways) continue;
    const Tensor& taken = results[edges_.conditions[i]];
    if (!taken.present() || taken.num_elements() != 1 || *taken.data<uint8_t>() == 0)
      results[i] = {};
  }
  return results;
}

}  // namespace headrace
