// A read becomes an ordinary value, fixed at its place in the list. Whether that takes a copy is
// decided much later, by ResolveStorage.
#include <algorithm>
#include <map>
#include <ranges>
#include <unordered_map>

#include "compiler/loop_nest.h"
#include "compiler/passes.h"

namespace headrace {
namespace {

// Writes and blocking ops are events, numbered in the order of the list. Both ends of a loop count
// as every event inside it. That keeps the reads of what it writes in the loop, and all others out.
class ReadOrdering {
 public:
  explicit ReadOrdering(Program& program) : program_(program), before_(program.code.size()) {
    const LoopNest nest(program);
    std::vector<int> producers = program.Producers();
    std::vector<int> event_at(program.code.size(), -1);
    for (int i = 0; i < std::ssize(program.code); ++i) {
      const auto follow = [&](int earlier) {
        if (earlier < 0 || earlier >= i) return;
        before_[i] |= before_[earlier];
        if (event_at[earlier] >= 0) before_[i].insert(event_at[earlier]);
      };
      const int first = program.code[i].marker == Marker::kLoopEnd ? nest.Around(i) : i;
      const auto covered = std::span(program.code).subspan(first, nest.Last(first) - first + 1);
      follow(nest.Around(i));
      for (const Instruction& instruction : covered)
        ForEachDependency(instruction, [&](ValueId value) { follow(producers[value]); });
      // Whatever uses a value from a loop follows all of the loop.
      for (int j = first; j < i; ++j) {
        follow(j);
        for (const ValueId output : program.code[j].outputs) {
          if (output != kNoValue) producers[output] = i;
        }
        producers[program.code[j].done] = i;
      }
      event_at[i] = NoteEvent(covered, i);
    }
    reads_after_.resize(positions_.size() + 1);
  }

  void Run() {
    for (size_t i = 0; i < program_.code.size(); ++i) {
      Instruction& instruction = program_.code[i];
      for (size_t j = 0; j < instruction.inputs.size(); ++j) {
        ValueId& input = instruction.inputs[j];
        if (program_.values[input].kind == Value::Kind::kVariable && !IsWrite(instruction.use(j))) {
          input = Read(input, before_[i]);
        }
      }
    }
    std::vector<Instruction> code = std::move(reads_after_[0]);
    size_t events_passed = 0;
    for (int i = 0; i < std::ssize(program_.code); ++i) {
      code.push_back(std::move(program_.code[i]));
      if (events_passed < positions_.size() && positions_[events_passed] == i) {
        std::ranges::move(reads_after_[++events_passed], std::back_inserter(code));
      }
    }
    program_.code = std::move(code);
  }

 private:
  // Successive writes to a variable, each of which depends on the one before.
  using Chain = std::vector<int>;

  int NoteEvent(std::span<const Instruction> covered, int position) {
    const int event = static_cast<int>(positions_.size());
    bool is_event = std::ranges::any_of(covered, &Instruction::may_wait);
    if (is_event) waits_.insert(event);
    // While a loop waits, other runs may write the variables that it reads.
    const bool rereads = is_event && covered.size() > 1;
    for (const Instruction& instruction : covered) {
      for (size_t i = 0; i < instruction.inputs.size(); ++i) {
        const Value& input = program_.values[instruction.inputs[i]];
        if (!IsWrite(instruction.use(i)) && (!rereads || input.kind != Value::Kind::kVariable))
          continue;
        std::vector<Chain>& chains = writes_[input.variable.get()];
        if (!chains.empty() && before_[position].contains(chains.back().back())) {
          chains.back().push_back(event);
        } else if (chains.empty() || chains.back().back() != event) {
          chains.push_back({event});
        }
        is_event = true;
      }
    }
    if (is_event) positions_.push_back(position);
    return is_event ? event : -1;
  }

  const IndexSet& Before(int event) const { return before_[positions_[event]]; }

  // The value of `name` for a consumer that follows the events `seen`.
  ValueId Read(ValueId name, const IndexSet& seen) {
    const std::shared_ptr<Variable> variable = program_.values[name].variable;
    IndexSet follows;
    IndexSet implied;
    std::vector<std::span<const int>> later_writes;  // the ends of chains, latest first
    for (const Chain& chain : std::views::reverse(writes_[variable.get()])) {
      const auto unseen =
          std::ranges::partition_point(chain, [&](int write) { return seen.contains(write); });
      if (follows.empty() && unseen != chain.end()) later_writes.emplace_back(unseen, chain.end());
      if (unseen == chain.begin() || implied.contains(unseen[-1])) continue;
      follows.insert(unseen[-1]);
      implied |= Before(unseen[-1]);
    }
    // The read waits with its consumer, for a fresh value, but not for anything that a later write
    // does not wait for too: that write would get in first.
    IndexSet waits = seen;
    waits &= waits_;
    for (const std::span<const int> chain : later_writes) waits &= Before(chain.front());
    follows |= waits;

    const auto [entry, added] = reads_.try_emplace({variable.get(), follows});
    if (!added) return entry->second;
    Instruction read =
        program_.NewInstruction("_Read", variable->name(), program_.values[name].home, {name});
    entry->second = read.outputs[0];
    program_.values[read.outputs[0]].variable = variable;
    const std::vector<int> events = follows.ToVector();
    for (const int event : events) read.after.push_back(program_.code[positions_[event]].done);
    implied |= follows;
    implied &= waits_;
    HoldBack(later_writes, read.done, implied);
    reads_after_[events.empty() ? 0 : events.back() + 1].push_back(std::move(read));
    return entry->second;
  }

  // Keeps writes behind a read even in other segments, unless that adds to what they wait for.
  void HoldBack(const std::vector<std::span<const int>>& chains, ValueId read,
                const IndexSet& read_waits) {
    int held = -1;
    for (const std::span<const int> chain : std::views::reverse(chains)) {
      const auto first = std::ranges::partition_point(
          chain, [&](int write) { return !read_waits.IsSubsetOf(Before(write)); });
      if (first == chain.end()) continue;
      const int write = *first;
      if (held < 0 || !Before(write).contains(held))
        program_.code[positions_[write]].after.push_back(read);
      held = write;
    }
  }

  Program& program_;
  std::vector<IndexSet> before_;  // for each instruction, the events that it depends on
  std::vector<int> positions_;    // of each event
  IndexSet waits_;
  std::unordered_map<const Variable*, std::vector<Chain>> writes_;
  std::map<std::pair<const Variable*, IndexSet>, ValueId> reads_;
  std::vector<std::vector<Instruction>> reads_after_;  // by how many events come first
};

}  // namespace

void OrderReads(Program& program) { ReadOrdering(program).Run(); }

}  // namespace headrace
