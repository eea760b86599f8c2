// A group runs where its last member stood. Walking backwards, an instruction joins the group of
// its earliest use: every other use then comes later, so it can be given the result as an output.
#include <algorithm>
#include <limits>
#include <ranges>
#include <unordered_map>

#include "compiler/loop_nest.h"
#include "compiler/passes.h"
#include "graph/op_registry.h"

namespace headrace {
namespace {

// Bounds the tiles that a group keeps in cache.
constexpr size_t kMostMembers = 64;
constexpr int kAfterAll = std::numeric_limits<int>::max();

const Shape& ResultShape(const Program& program, const Instruction& instruction) {
  return program.values[instruction.outputs[0]].facts.shape;
}

// A GPU's kernel takes a float attribute as an argument too.
size_t CountOperands(const Instruction& instruction) {
  return instruction.inputs.size() +
         std::ranges::count(instruction.node->op->attrs(), AttrKind::kFloat, &AttrDef::kind);
}

class Fuser {
 public:
  explicit Fuser(Program& program)
      : program_(program), members_(program.code.size()), uses_(program.values.size()) {}

  void Run() {
    for (const ValueId fetch : program_.fetches) NoteUse(fetch, kAfterAll);
    const LoopNest nest(program_);
    int next_marker = kAfterAll;  // nothing moves into, out of or across a loop
    for (int i = static_cast<int>(program_.code.size()) - 1; i >= 0; --i) {
      const Instruction& instruction = program_.code[i];
      if (instruction.marker != Marker::kNone) next_marker = i;
      int place = i;
      // Setting a group to work takes longer than a loop's few steps on scalars do.
      if (IsFusable(program_, instruction) &&
          (nest.Around(i) < 0 || ResultShape(program_, instruction).num_elements() != 1)) {
        const int user = uses_[instruction.outputs[0]].first;
        if (user < next_marker && MayJoin(instruction, user)) place = user;
        members_[place].push_back(i);
      }
      ForEachOperand(instruction, [&](ValueId value) { NoteUse(value, place); });
    }
    for (int i = 0; i < std::ssize(members_); ++i) {
      if (members_[i].size() > 1) Join(i);
    }
    program_.Rewrite([](const Instruction& instruction) { return instruction.node != nullptr; });
  }

 private:
  // Where the first and the last use of a value will run.
  struct Uses {
    int first = kAfterAll;
    int last = -1;
  };

  void NoteUse(ValueId value, int place) {
    uses_[value] = {std::min(uses_[value].first, place), std::max(uses_[value].last, place)};
  }

  bool MayJoin(const Instruction& instruction, int place) const {
    const Instruction& last = program_.code[place];
    if (last.device != instruction.device) return false;
    if (last.device->memory() != nullptr) {
      size_t operands = CountOperands(instruction);
      for (const int member : members_[place]) operands += CountOperands(program_.code[member]);
      if (operands > Accelerator::kMostOperands) return false;
    }
    return !members_[place].empty() && members_[place].size() < kMostMembers &&
           last.segment == instruction.segment && last.guard == instruction.guard &&
           ResultShape(program_, last) == ResultShape(program_, instruction);
  }

  void Join(int place) {
    std::vector<Instruction> members;
    for (const int position : std::views::reverse(members_[place])) {
      members.push_back(std::exchange(program_.code[position], {}));
    }
    Instruction fused{.device = members.back().device,
                      .guard = members.back().guard,
                      .segment = members.back().segment};
    std::unordered_map<ValueId, int> numbers;
    for (const Instruction& member : members) {
      for (const ValueId input : member.inputs) {
        if (numbers.try_emplace(input, fused.inputs.size()).second) fused.inputs.push_back(input);
      }
      numbers.emplace(member.outputs[0], -1);  // not an input; numbered below
    }
    auto group = std::make_shared<FusedGroup>();
    group->num_inputs = static_cast<int>(fused.inputs.size());
    auto node = std::make_shared<NodeInfo>(NodeInfo{.op = &fused_op_,
                                                    .name = members.back().node->name,
                                                    .origin = members.back().node->origin});
    for (const Instruction& member : members) {
      const ValueId result = member.outputs[0];
      numbers[result] = group->num_inputs + static_cast<int>(group->members.size());
      FusedGroup::Member& added = group->members.emplace_back(FusedGroup::Member{member.node, {}});
      for (const ValueId input : member.inputs) added.operands.push_back(numbers[input]);
      if (uses_[result].last == place && &member != &members.back()) continue;
      group->outputs.push_back(numbers[result]);
      fused.outputs.push_back(result);
      node->output_types.push_back(member.node->output_types[0]);
    }
    node->input_uses.assign(fused.inputs.size(), InputUse::kData);
    fused.node = std::move(node);
    fused.group = std::move(group);
    program_.code[place] = std::move(fused);
  }

  Program& program_;
  const OpDef& fused_op_ = OpRegistry::Global().at("_Fused");
  std::vector<std::vector<int>> members_;  // by the position of the last, which comes first here
  std::vector<Uses> uses_;
};

}  // namespace

bool IsFusable(const Program& program, const Instruction& instruction) {
  const NodeInfo& node = *instruction.node;
  if (instruction.late || !node.is(Trait::kElementwise) || !IsPlain(node.output_types[0]) ||
      instruction.inputs.size() > kMostMembers) {
    return false;
  }
  const KernelDef* kernel = KernelRegistry::For(instruction.device->type()).Find(node);
  if (kernel == nullptr || !kernel->fusable) return false;
  const OperandShapeFn align = node.op->operand_shape_function();
  for (int i = 0; i < std::ssize(instruction.inputs); ++i) {
    const ValueFacts& input = program.values[instruction.inputs[i]].facts;
    if (!IsPlain(input.dtype)) return false;
    if (align == nullptr) continue;
    // A group broadcasts as NumPy does, which adds axes only in front, as a bias for the last
    // needs.
    const Shape aligned = align(node, i, input.shape, ResultShape(program, instruction));
    const int added = aligned.rank() - input.shape.rank();
    if (added < 0 || aligned.Slice(added) != input.shape) return false;
  }
  return true;
}

void Fuse(Program& program) { Fuser(program).Run(); }

}  // namespace headrace
