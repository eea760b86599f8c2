// One group is open at a time, and runs where it is closed. What does not depend on it stays in
// front of it. What does, and cannot join, either waits behind it or closes it.
#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "compiler/passes.h"
#include "compiler/row_blocks.h"
#include "compiler/row_rules.h"
#include "graph/op_registry.h"

namespace headrace {
namespace {

// Smaller values stay in the first-level cache anyway.
constexpr int64_t kLargeElements = 8192;
// These bound what a block keeps in cache.
constexpr size_t kMostMembers = 256;
constexpr int64_t kMostSharedElements = 96 << 10;

struct Member {
  Instruction instruction;
  RowRule rule;
};

// Copies members into a program of their own.
class GroupBuilder {
 public:
  GroupBuilder(const Program& outer, int64_t rows) : outer_(outer) {
    group_.rows = rows;
    group_.program.segments.resize(1);
  }

  void Add(const Member& member) {
    Instruction copy = member.instruction;
    copy.guard = kNoValue;
    copy.segment = 0;
    for (size_t i = 0; i < copy.inputs.size(); ++i)
      copy.inputs[i] = Number(copy.inputs[i], member.rule.is_cut[i], Value::Kind::kFeed);
    for (ValueId& output : copy.outputs)
      output = Number(output, !member.rule.sums, Value::Kind::kComputed);
    group_.program.code.push_back(std::move(copy));
  }

  void Fetch(ValueId id, bool is_cut) { group_.program.fetches.push_back(numbers_[{id, is_cut}]); }
  const std::vector<ValueId>& inputs() const { return inputs_; }
  RowGroup Finish() && { return std::move(group_); }

 private:
  ValueId Number(ValueId id, bool is_cut, Value::Kind kind) {
    Program& program = group_.program;
    const auto [entry, is_new] = numbers_.try_emplace({id, is_cut}, program.values.size());
    if (!is_new) return entry->second;
    const Value& value = outer_.values[id];
    group_.is_cut.push_back(is_cut);
    if (value.is_constant() && !is_cut) {
      program.values.push_back(value);
      return entry->second;
    }
    program.values[program.AddValue(value.facts.dtype, kind)].facts.shape = value.facts.shape;
    if (kind == Value::Kind::kFeed) {
      program.feeds.push_back(entry->second);
      inputs_.push_back(id);
    }
    return entry->second;
  }

  const Program& outer_;
  RowGroup group_;
  std::map<std::pair<ValueId, bool>, ValueId> numbers_;  // a value may be used both cut and whole
  std::vector<ValueId> inputs_;
};

class RowFuser {
 public:
  explicit RowFuser(Program& program)
      : program_(program),
        roots_(program.values.size()),
        readers_(program.values.size()),
        ready_(program.values.size(), Ready::kBefore) {
    std::iota(roots_.begin(), roots_.end(), 0);
    const auto read = [&](ValueId id) { ++readers_[roots_[id]]; };
    for (const Instruction& instruction : program.code) {
      if (IsAlias(instruction)) {
        roots_[instruction.outputs[0]] = roots_[instruction.inputs[0]];
      } else {
        ForEachOperand(instruction, read);
      }
    }
    std::ranges::for_each(program.fetches, read);
    std::ranges::for_each(program.targets, read);
  }

  void Run() {
    for (Instruction& instruction : std::exchange(program_.code, {})) Take(std::move(instruction));
    Close();
  }

 private:
  // When a value is there: before the open group, in it block by block, or only after it.
  enum class Ready : uint8_t { kBefore, kInBlocks, kAfter };

  const Shape& shape(ValueId id) const { return program_.values[id].facts.shape; }

  bool IsAlias(const Instruction& instruction) const {
    return !instruction.late && !instruction.inputs.empty() && instruction.outputs.size() == 1 &&
           instruction.outputs[0] != kNoValue &&
           IsView(*instruction.node, shape(instruction.inputs[0]), shape(instruction.outputs[0]));
  }

  bool IsLarge(const Instruction& instruction) const {
    const auto is_large = [&](ValueId id) {
      return id != kNoValue && shape(id).num_elements() >= kLargeElements;
    };
    return std::ranges::any_of(instruction.inputs, is_large) ||
           std::ranges::any_of(instruction.outputs, is_large);
  }

  std::optional<RowRule> RuleOf(const Instruction& instruction) const {
    if (!IsAlias(instruction)) return FindRowRule(program_, instruction);
    const Shape& result = shape(instruction.outputs[0]);
    if (ready_[instruction.inputs[0]] != Ready::kInBlocks || result.is_scalar())
      return std::nullopt;
    RowRule rule = {result.dim(0), std::vector<bool>(instruction.inputs.size())};
    rule.is_cut[0] = true;
    return rule;
  }

  bool MayJoin(const Instruction& instruction, const RowRule& rule) const {
    const Member& first = members_.front();
    if (members_.size() == kMostMembers || shared_elements_ > kMostSharedElements ||
        rule.rows % first.rule.rows != 0 || instruction.guard != first.instruction.guard) {
      return false;
    }
    for (size_t i = 0; i < instruction.inputs.size(); ++i) {
      const Ready latest = rule.is_cut[i] ? Ready::kInBlocks : Ready::kBefore;
      if (ready_[instruction.inputs[i]] > latest) return false;
    }
    return true;
  }

  // Members that moved past a write would make a read of that variable a copy.
  bool IsBarrier(const Instruction& instruction) const {
    return instruction.marker != Marker::kNone || instruction.may_wait() ||
           instruction.segment != members_.front().instruction.segment ||
           std::ranges::any_of(instruction.node->input_uses, IsWrite);
  }

  void Mark(const Instruction& instruction, Ready ready) {
    for (const ValueId output : instruction.outputs) {
      if (output != kNoValue) ready_[output] = ready;
    }
  }

  void Take(Instruction instruction) {
    if (!members_.empty() && IsBarrier(instruction)) Close();
    const bool is_large = !IsAlias(instruction) && IsLarge(instruction);
    if (members_.empty() && !is_large) return Emit(std::move(instruction));
    std::optional<RowRule> rule = RuleOf(instruction);
    if (!members_.empty() && !(rule && MayJoin(instruction, *rule))) {
      bool depends = false;
      ForEachOperand(instruction, [&](ValueId id) { depends |= ready_[id] != Ready::kBefore; });
      if (!depends && !(rule && is_large)) return Emit(std::move(instruction));
      if (!is_large && !instruction.late && !instruction.node->is(Trait::kStateful)) {
        Mark(instruction, Ready::kAfter);
        waiting_.push_back(std::move(instruction));
        return;
      }
      Close();
    }
    if (!rule) return Emit(std::move(instruction));
    Mark(instruction, rule->sums ? Ready::kAfter : Ready::kInBlocks);
    shared_elements_ += rule->shared_elements;
    members_.push_back({std::move(instruction), std::move(*rule)});
  }

  void Emit(Instruction instruction) {
    Mark(instruction, Ready::kBefore);
    program_.code.push_back(std::move(instruction));
  }

  void Close() {
    const bool is_fused = PassesRows() && EmitGroup();
    for (Member& member : members_) {
      Mark(member.instruction, Ready::kBefore);
      // A view may be wanted outside as well.
      if (!is_fused || IsAlias(member.instruction)) Emit(std::move(member.instruction));
    }
    for (Instruction& instruction : waiting_) Emit(std::move(instruction));
    members_.clear();
    waiting_.clear();
    shared_elements_ = 0;
  }

  // Whether any member takes its rows from another, which is where the gain is.
  bool PassesRows() const {
    return std::ranges::any_of(members_, [&](const Member& member) {
      return !IsAlias(member.instruction) &&
             std::ranges::any_of(member.instruction.inputs,
                                 [&](ValueId id) { return ready_[id] == Ready::kInBlocks; });
    });
  }

  bool EmitGroup() {
    GroupBuilder builder(program_, members_.front().rule.rows);
    for (const Member& member : members_) {
      builder.Add(member);
      if (IsAlias(member.instruction)) continue;
      for (const ValueId input : member.instruction.inputs) --readers_[roots_[input]];
    }
    const Instruction& last = members_.back().instruction;
    Instruction fused{.device = last.device,
                      .inputs = builder.inputs(),
                      .guard = last.guard,
                      .segment = last.segment};
    auto node = std::make_shared<NodeInfo>(NodeInfo{.op = &OpRegistry::Global().at("_Rows"),
                                                    .name = last.node->name,
                                                    .origin = last.node->origin});
    node->input_uses.assign(fused.inputs.size(), InputUse::kData);
    for (const Member& member : members_) {
      if (!IsAlias(member.instruction))
        std::ranges::copy(MembersOf(member.instruction), std::back_inserter(fused.row_members));
      for (const ValueId output : member.instruction.outputs) {
        if (readers_[output] == 0) continue;
        builder.Fetch(output, !member.rule.sums);
        fused.outputs.push_back(output);
        node->output_types.push_back(program_.values[output].facts.dtype);
      }
    }
    fused.node = std::move(node);
    fused.bound = BindRowBlocks(std::move(builder).Finish());
    if (!fused.bound) return false;
    Emit(std::move(fused));
    return true;
  }

  Program& program_;
  std::vector<ValueId> roots_;  // what each value is a view of, or itself
  std::vector<int> readers_;    // of each root, apart from views and the members of closed groups
  std::vector<Ready> ready_;
  std::vector<Member> members_;
  std::vector<Instruction> waiting_;
  int64_t shared_elements_ = 0;
};

}  // namespace

void FuseRows(Program& program) { RowFuser(program).Run(); }

}  // namespace headrace
