// A body may never run, and what it would compute may be costly, or an error. So the loop's head is
// first computed ahead, on the initial values, and guards all that is moved. It often folds away.
#include <algorithm>
#include <iterator>
#include <map>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "compiler/passes.h"

namespace headrace {
namespace {

class Hoister {
 public:
  // The loop is the end of the program's code, from `begin` on, and lies in `outer_loops` others.
  Hoister(Program& program, size_t begin, int outer_loops)
      : program_(program),
        outer_loops_(outer_loops),
        loop_(std::make_move_iterator(program.code.begin() + static_cast<std::ptrdiff_t>(begin)),
              std::make_move_iterator(program.code.end())) {
    program.code.resize(begin);
    while (IsPure(loop_[test_])) ++test_;
  }

  void Run() {
    if (loop_[test_].marker == Marker::kLoopTest) MoveInvariants();
    for (Instruction& instruction : loop_) {
      if (instruction.node != nullptr) program_.code.push_back(std::move(instruction));
    }
  }

 private:
  bool IsPure(const Instruction& instruction) const {
    return !instruction.node->is(Trait::kStateful) &&
           std::ranges::none_of(instruction.inputs, [&](ValueId input) {
             return program_.values[input].kind == Value::Kind::kVariable;
           });
  }

  void MoveInvariants() {
    std::unordered_set<ValueId> varying;
    ValueId entered = kNoValue;
    int depth = 0;
    for (size_t i = 0; i < loop_.size(); ++i) {
      Instruction& instruction = loop_[i];
      bool moves = i > test_ && depth == 1 && IsPure(instruction) && !instruction.outputs.empty();
      moves &= instruction.loops_with_effects <= outer_loops_;
      ForEachOperand(instruction, [&](ValueId value) { moves &= !varying.contains(value); });
      if (instruction.marker == Marker::kLoopBegin) ++depth;
      if (instruction.marker == Marker::kLoopEnd) --depth;
      if (moves) {
        if (entered == kNoValue) entered = TestAhead();
        Emit(std::exchange(instruction, {}), entered);
      } else {
        varying.insert(instruction.outputs.begin(), instruction.outputs.end());
      }
    }
  }

  // A flag for whether the body runs at all.
  ValueId TestAhead() {
    const Instruction& begin = loop_.front();
    std::unordered_map<ValueId, ValueId> first;
    for (size_t i = 0; i < begin.inputs.size(); ++i) first[begin.outputs[i]] = begin.inputs[i];
    for (size_t i = 1; i < test_; ++i) {
      Instruction copy = loop_[i];
      ForEachOperand(copy, [&](ValueId& value) {
        if (first.contains(value)) value = first[value];
      });
      for (ValueId& output : copy.outputs) {
        const ValueId fresh = program_.AddValue(program_.values[output].facts.dtype);
        first[std::exchange(output, fresh)] = fresh;
      }
      Emit(std::move(copy), begin.guard);
    }
    return Both(begin.guard, first.at(loop_[test_].inputs[0]));
  }

  void Emit(Instruction instruction, ValueId guard) {
    instruction.guard = Both(guard, instruction.guard);
    program_.code.push_back(std::move(instruction));
  }

  ValueId Both(ValueId a, ValueId b) {
    if (a == kNoValue || b == kNoValue) return std::max(a, b);
    const auto [entry, added] = conjunctions_.try_emplace({a, b});
    if (added) {
      Instruction both = program_.NewInstruction("_AllOf", "_guard", loop_.front().device, {a, b});
      both.done = kNoValue;
      both.segment = loop_.front().segment;
      entry->second = both.outputs[0];
      program_.code.push_back(std::move(both));
    }
    return entry->second;
  }

  Program& program_;
  int outer_loops_;
  std::vector<Instruction> loop_;
  size_t test_ = 1;  // or whatever comes before it and cannot be computed ahead
  std::map<std::pair<ValueId, ValueId>, ValueId> conjunctions_;
};

}  // namespace

void HoistInvariants(Program& program) {
  std::vector<size_t> begins;
  for (Instruction& instruction : std::exchange(program.code, {})) {
    if (instruction.marker == Marker::kLoopBegin) begins.push_back(program.code.size());
    if (program.code.emplace_back(std::move(instruction)).marker != Marker::kLoopEnd) continue;
    Hoister(program, begins.back(), static_cast<int>(begins.size()) - 1).Run();
    begins.pop_back();
  }
}

}  // namespace headrace
