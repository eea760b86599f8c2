#include "compiler/compile.h"

#include "base/fork.h"
#include "compiler/passes.h"

namespace headrace {
namespace {

Program ReadGraph(const Graph& graph, const Signature& signature, const CompileOptions& options) {
  const ForkGuard guard;
  const auto lock = graph.Lock();
  const std::vector<Node*> nodes = Prune(signature);
  const std::vector<const Device*> placement =
      Place(nodes, options.devices, options.soft_placement);
  for (size_t i = 0; options.on_placed && i < nodes.size(); ++i)
    options.on_placed(*nodes[i], *placement[i]);
  return Lower(signature, nodes, placement, options.devices.front(), options.partial);
}

}  // namespace

Program Compile(const Graph& graph, const Signature& signature, const CompileOptions& options) {
  Program program = ReadGraph(graph, signature, options);
  OrderReads(program);
  return FinishStage(std::move(program), options);
}

Stages CompileStages(const Graph& graph, const Signature& signature,
                     const CompileOptions& options) {
  Program program = ReadGraph(graph, signature, options);
  AssignTasks(program);
  OrderReads(program);
  return CutStages(std::move(program), options.devices.front(), options.partial);
}

Program FinishStage(Program program, const CompileOptions& options) {
  const bool optimize = options.optimization > Optimization::kNone;
  if (options.devices.size() > 1) Partition(program);
  RestoreInPlace(program);
  NoteEffects(program);
  CutSegments(program);
  if (optimize) HoistInvariants(program);
  Specialize(program, optimize, options.caller);
  if (options.optimization == Optimization::kAll) FoldBatchNorms(program);
  if (optimize) {
    Simplify(program);
    MergeCounters(program);
  }
  RemoveDeadCode(program);
  return program;
}

std::shared_ptr<const Plan> MakePlan(Program program, std::span<const Tensor> feeds,
                                     Optimization optimization, Caller* caller) {
  const bool optimize = optimization > Optimization::kNone;
  const bool may_round = optimization == Optimization::kAll;
  for (size_t i = 0; i < feeds.size(); ++i) {
    Value& feed = program.values[program.feeds[i]];
    feed.facts.shape = feeds[i].shape();
    if (!feeds[i].present()) feed.MakeConstant({});
  }
  SpecializeOnVariables(program, optimize, caller);
  while (Expand(program)) Specialize(program, optimize, caller);
  if (optimize) Simplify(program);
  ChooseSites(program);
  if (optimize) {
    FoldBroadcasts(program);
    SinkViews(program);
  }
  RemoveDeadCode(program);
  if (optimize) {
    RemoveUnusedStacks(program);
    ReadRows(program);
    if (FoldTransposes(program, may_round)) RemoveDeadCode(program);
    Fuse(program);
    if (may_round) FuseRows(program);
    AddToProducts(program);
    RemoveDeadCode(program);  // the values inside groups
    if (may_round) PileProducts(program);
    if (may_round) NarrowProducts(program);
  }
  MarkSharedArrays(program);
  SeparateLoopVariables(program);
  InsertTransfers(program);
  auto plan = std::make_shared<Plan>();
  plan->storage = ResolveStorage(program);
  plan->program = std::move(program);
  PlanMemory(*plan, BindPlan(*plan), optimize);
  plan->checks_numerics = optimization == Optimization::kCheckNumerics;
  for (Step& step : plan->steps) {
    if (plan->checks_numerics && plan->program.code[step.instruction].marker == Marker::kNone)
      step.kind = Step::Kind::kGeneral;
  }
  return plan;
}

}  // namespace headrace
