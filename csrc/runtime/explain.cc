#include "runtime/explain.h"

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "compiler/frames.h"

namespace headrace {
namespace {

using NodeInfos = std::vector<const NodeInfo*>;

std::string Padded(std::string text, size_t width) {
  text.resize(std::max(text.size() + 2, width), ' ');
  return text;
}

std::string Size(size_t bytes) {
  constexpr size_t kTenKb = 10 << 10;
  if (bytes < kTenKb) return StrCat(bytes, " bytes");
  return bytes < kTenKb << 10 ? StrCat(bytes >> 10, " KB") : StrCat(bytes >> 20, " MB");
}

// "Add (3), Mul"
std::string CountByOp(const NodeInfos& nodes) {
  std::map<std::string, int> counts;
  for (const NodeInfo* node : nodes) ++counts[node->op->name()];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [op, count] : counts)
    parts.push_back(count == 1 ? op : StrCat(op, " (", count, ')'));
  return StrJoin(parts, ", ");
}

std::string Whereabouts(const Device& device) {
  if (device.memory() == nullptr) return "";
  return StrCat("  (on GPU:", *device.parsed_name().index, ')');
}

std::string Line(const Program& program, const Instruction& instruction) {
  if (instruction.marker == Marker::kLoopBegin) return "loop " + instruction.node->name;
  if (instruction.marker == Marker::kLoopTest) return "leave the loop unless its condition holds";
  if (instruction.marker == Marker::kLoopEnd) return "repeat";
  std::vector<std::string> ops;
  for (const auto& member : MembersOf(instruction)) ops.push_back(member->op->name());
  std::string what = StrJoin(ops, " + ");
  if (ops.size() > 1) what = (instruction.group ? "fused: " : "by rows: ") + what;
  std::vector<TensorType> types;
  for (const ValueId output : instruction.outputs) {
    if (output != kNoValue) types.push_back(program.values[output].type());
  }
  return StrCat(Padded(what, 36), Padded(StrJoin(types, " "), 24), instruction.node->name,
                Whereabouts(*instruction.device),
                instruction.guard != kNoValue ? "  (on a branch)" : "",
                instruction.late ? "  (bound during the run)" : "");
}

// Whether the node is work that a plan could have had to do.
bool Computes(const Node& node) {
  const OpDef& op = node.op();
  return !op.has(Trait::kConstant) && !op.has(Trait::kVariable) && !op.has(Trait::kMustBeFed) &&
         op.name() != "NoOp" && FlowOf(node) == Flow::kNone;
}

// What has become of the graph's nodes.
std::string Fates(const Plan& plan, std::span<Node* const> nodes) {
  std::set<std::string> alone;
  std::set<std::string> grouped;
  for (const Step& step : plan.steps) {
    const auto members = MembersOf(plan.program.code[step.instruction]);
    for (const auto& member : members) (members.size() > 1 ? grouped : alone).insert(member->name);
  }
  NodeInfos fused;
  NodeInfos expanded;
  NodeInfos views;
  NodeInfos folded;
  for (const Node* node : nodes) {
    const NodeInfo* info = node->info().get();
    if (!Computes(*node) || alone.contains(info->name)) continue;
    const bool is_view = info->is(Trait::kView);
    (grouped.contains(info->name)                ? fused
     : info->op->expansion_function() != nullptr ? expanded
     : is_view                                   ? views
                                                 : folded)
        .push_back(info);
  }
  std::string text;
  const auto add = [&](std::string_view fate, const NodeInfos& infos) {
    if (!infos.empty()) text += StrCat(infos.size(), fate, CountByOp(infos), '\n');
  };
  add(" folded into constants or other steps: ", folded);
  add(" fused: ", fused);
  add(" built out of other ops: ", expanded);
  add(" needing no copy: ", views);
  return text;
}

size_t BytesWithoutReuse(const Plan& plan) {
  size_t bytes = 0;
  for (size_t id = 0; id < plan.program.values.size(); ++id) {
    if (plan.storage[id].kind == Storage::Kind::kArena)
      bytes += plan.program.values[id].type().bytes();
  }
  return bytes;
}

}  // namespace

std::string Explain(const Plan& plan, std::span<Node* const> nodes) {
  std::string text = StrCat(nodes.size(), " nodes became ", plan.steps.size(), " steps\n");
  text += Fates(plan, nodes);
  size_t arena_bytes = plan.arena_bytes;
  for (const Plan::Gpu& gpu : plan.gpus) arena_bytes += gpu.arena_bytes;
  text += StrCat("arena: ", Size(arena_bytes), ", for scratch memory and ",
                 Size(BytesWithoutReuse(plan)), " of values\n");
  for (const Plan::Stretch& segment : plan.segments) {
    if (segment.begin == segment.end) continue;
    text += StrCat("\non ",
                   plan.program.code[plan.steps[segment.begin].instruction].device->host().name(),
                   '\n');
    size_t depth = 1;
    for (int i = segment.begin; i < segment.end; ++i) {
      const Instruction& instruction = plan.program.code[plan.steps[i].instruction];
      if (instruction.marker == Marker::kLoopEnd) --depth;
      text += StrCat(std::string(2 * depth, ' '), Line(plan.program, instruction), '\n');
      if (instruction.marker == Marker::kLoopBegin) ++depth;
    }
  }
  return text;
}

}  // namespace headrace
