// Each unit first goes to the earliest stage that can have it. What only later stages of the same
// task use then moves on to them, so that a model's own computation stays in one piece.
#include "compiler/schedule_stages.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <tuple>

#include "compiler/loop_nest.h"

namespace headrace {
namespace {

bool SameWaits(const StageKey& a, const StageKey& b) {
  return a.waits.IsSubsetOf(b.waits) && b.waits.IsSubsetOf(a.waits);
}

class Scheduler {
 public:
  explicit Scheduler(const Program& program)
      : program_(program), unit_of_(program.values.size(), -1) {
    const LoopNest nest(program);
    for (int i = 0; i < std::ssize(program.code); i = nest.Last(i) + 1) Add({i, nest.Last(i) + 1});
  }

  std::vector<StageUnit> Run() && {
    for (int unit = static_cast<int>(units_.size()) - 1; unit >= 0; --unit) Sink(unit);
    for (int unit = 0; unit < std::ssize(units_); ++unit) {
      if (OpOf(unit) == "_Read") RepeatRead(unit);
    }
    return std::move(units_);
  }

 private:
  struct Edges {
    std::set<int> users;      // of its values
    std::set<int> followers;  // by order alone
    bool ends_stage = false;
  };

  const Instruction& First(int unit) const { return program_.code[units_[unit].begin]; }
  const std::string& OpOf(int unit) const { return First(unit).node->op->name(); }
  StageKey& KeyOf(int unit) { return units_[unit].keys.front(); }

  int TaskOf(const Instruction& instruction) {
    const std::string& op = instruction.node->op->name();
    if (op == "_Send" || op == "_Recv") return StageKey::kClient;
    const auto [task, added] = task_of_.try_emplace(instruction.device);
    if (added) {
      const std::string name = instruction.device->parsed_name().Task().ToString();
      task->second = tasks_.try_emplace(name, tasks_.size()).first->second;
    }
    return task->second;
  }

  void Add(StageUnit added) {
    const int unit = static_cast<int>(units_.size());
    const auto members = std::span(program_.code).subspan(added.begin, added.end - added.begin);
    StageKey key{.task = TaskOf(members.front())};
    const auto follow = [&](ValueId value, bool uses) {
      const int producer = unit_of_[value];
      if (producer < 0) return;
      const StageKey& earlier = KeyOf(producer);
      key.waits |= earlier.waits;
      const bool hops = earlier.task != key.task || edges_[producer].ends_stage;
      key.depth = std::max(key.depth, earlier.depth + static_cast<int>(hops));
      (uses ? edges_[producer].users : edges_[producer].followers).insert(unit);
    };
    for (const Instruction& member : members) {
      ForEachOperand(member, [&](ValueId value) { follow(value, true); });
      for (const ValueId value : member.after) follow(value, false);
    }
    for (const Instruction& member : members) {
      for (const ValueId output : member.outputs) {
        if (output != kNoValue) unit_of_[output] = unit;
      }
      unit_of_[member.done] = unit;
    }
    const bool waits = std::ranges::any_of(members, &Instruction::may_wait);
    if (waits) key.waits.insert(num_waits_++);
    added.keys = {std::move(key)};
    units_.push_back(std::move(added));
    // What follows a batch of input is fed it, and so planned for its exact shapes.
    edges_.push_back({.ends_stage = waits || OpOf(unit).starts_with("IteratorGetNext")});
  }

  // Whether it makes no difference if the unit comes after a wait.
  bool IsTimeless(int unit) const {
    const Instruction& first = First(unit);
    if (first.inputs.empty() && first.names_resource()) return true;
    return OpOf(unit) != "_Read" && !first.node->is(Trait::kStateful);
  }

  void Sink(int unit) {
    StageKey& key = KeyOf(unit);
    if (edges_[unit].ends_stage || key.task == StageKey::kClient) return;
    std::set<StageKey> later;
    for (const std::set<int>* others : {&edges_[unit].users, &edges_[unit].followers}) {
      for (const int other : *others) later.insert(KeyOf(other));
    }
    const auto is_local = [&](const StageKey& other) { return other.task == key.task; };
    if (later.empty() || !std::ranges::all_of(later, is_local)) return;
    if (SameWaits(*later.begin(), key) || (later.size() == 1 && IsTimeless(unit)))
      key = *later.begin();
  }

  void RepeatRead(int read) {
    std::vector<StageKey>& keys = units_[read].keys;
    for (const int user : edges_[read].users) {
      const StageKey& key = KeyOf(user);
      const auto stays_behind = [&](int write) { return !(KeyOf(write) < key); };
      if (key.task == keys.front().task && SameWaits(key, keys.front()) &&
          std::ranges::count(keys, key) == 0 &&
          std::ranges::all_of(edges_[read].followers, stays_behind))
        keys.push_back(key);
    }
  }

  const Program& program_;
  std::vector<StageUnit> units_;
  std::vector<Edges> edges_;  // by unit
  std::vector<int> unit_of_;  // by value, once its unit has been added
  std::map<std::string, int> tasks_;
  std::map<const Device*, int> task_of_;
  int num_waits_ = 0;
};

}  // namespace

bool StageKey::operator<(const StageKey& other) const {
  return std::tie(waits, depth, task) < std::tie(other.waits, other.depth, other.task);
}

std::vector<StageUnit> ScheduleStages(const Program& program) { return Scheduler(program).Run(); }

}  // namespace headrace
