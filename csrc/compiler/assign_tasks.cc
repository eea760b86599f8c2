// Only numbers and strings can travel between tasks. So whatever is joined by a handle or by a loop
// forms a group, which runs on the task that has the group's state.
#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "compiler/loop_nest.h"
#include "compiler/passes.h"

namespace headrace {
namespace {

bool SameTask(const Device& a, const Device& b) {
  return &a == &b || a.parsed_name().Task() == b.parsed_name().Task();
}

// The first versions of queues, tables and readers have handles of strings.
bool GivesHandle(const Instruction& producer, const Value& value) {
  const DType dtype = value.facts.dtype;
  return dtype == DType::kResource || dtype == DType::kVariant ||
         (dtype == DType::kString && producer.names_resource() &&
          producer.node->op->outputs().front().name.ends_with("handle"));
}

class Grouping {
 public:
  explicit Grouping(Program& program)
      : program_(program),
        nest_(program),
        producers_(program.Producers()),
        leaders_(program.code.size()) {
    std::iota(leaders_.begin(), leaders_.end(), 0);
  }

  void Run() {
    for (int i = 0; i < std::ssize(program_.code); ++i) Connect(i);
    for (int i = 0; i < std::ssize(program_.code); ++i) NoteState(i);
    // A group without state goes where its first loop is, or else its first member.
    for (const bool loops_only : {true, false}) {
      for (int i = 0; i < std::ssize(program_.code); ++i) {
        const Instruction& member = program_.code[i];
        if (!loops_only || member.marker == Marker::kLoopBegin)
          anchors_.try_emplace(Leader(i), Anchor{member.device, member.node.get()});
      }
    }
    for (int i = 0; i < std::ssize(program_.code); ++i) {
      const Device* anchor = anchors_.at(Leader(i)).device;
      if (!SameTask(*program_.code[i].device, *anchor)) program_.code[i].device = anchor;
    }
  }

 private:
  struct Anchor {
    const Device* device;
    const NodeInfo* state;
  };

  int Leader(int position) {
    while (leaders_[position] != position)
      position = leaders_[position] = leaders_[leaders_[position]];
    return position;
  }

  void Connect(int position) {
    const auto join = [&](int other) { leaders_[Leader(position)] = Leader(other); };
    if (nest_.Around(position) >= 0) join(nest_.Around(position));
    for (const ValueId input : program_.code[position].inputs) {
      const int producer = producers_[input];
      if (producer >= 0 && GivesHandle(program_.code[producer], program_.values[input]))
        join(producer);
    }
  }

  void NoteState(int position) {
    const Instruction& instruction = program_.code[position];
    if (instruction.names_resource()) Fix(position, {instruction.device, instruction.node.get()});
    for (size_t i = 0; i < instruction.inputs.size(); ++i) {
      const Value& input = program_.values[instruction.inputs[i]];
      if (input.declaration == nullptr) continue;
      // A gather goes to its variable, so that only the rows travel. A loop has the variable sent.
      const bool is_direct =
          instruction.use(i) == InputUse::kReadVariable && nest_.Around(position) < 0;
      if (is_direct || IsWrite(instruction.use(i)) || input.is_constant())
        Fix(position, {input.home, input.declaration.get()});
    }
  }

  void Fix(int position, const Anchor& anchor) {
    const Anchor& first = anchors_.try_emplace(Leader(position), anchor).first->second;
    if (SameTask(*first.device, *anchor.device)) return;
    throw Blame(Unimplemented(
                    "One loop or op needs both '", first.state->name, "' on ", first.device->name(),
                    " and '", anchor.state->name, "' on ", anchor.device->name(),
                    ". It may read variables on any task, but the variables that it writes and "
                    "the queues, tables and iterators that it uses must be on one"),
                *program_.code[position].node);
  }

  Program& program_;
  LoopNest nest_;
  std::vector<int> producers_;
  std::vector<int> leaders_;
  std::map<int, Anchor> anchors_;  // by leader
};

// A loop that waits reads its variables again after each wait, which it cannot do on another task.
void ReadAheadOfLoop(Program& program, std::span<Instruction> loop,
                     const std::vector<bool>& is_ready) {
  std::vector<ValueId> awaited;
  for (const Instruction& member : loop) {
    ForEachDependency(member, [&](ValueId value) {
      if (is_ready[value]) awaited.push_back(value);
    });
  }
  const Device* device = loop.front().device;
  std::map<ValueId, ValueId> reads;
  for (Instruction& member : loop) {
    for (ValueId& input : member.inputs) {
      const Value& value = program.values[input];
      if (value.kind != Value::Kind::kVariable || SameTask(*value.home, *device)) continue;
      const auto [read, added] = reads.try_emplace(input);
      if (added) {
        Instruction& copy = program.code.emplace_back(
            program.NewInstruction("Identity", value.variable->name(), device, {input}));
        copy.guard = loop.front().guard;
        copy.after = awaited;
        read->second = copy.outputs[0];
      }
      input = read->second;
    }
  }
}

void ReadAheadOfWaitingLoops(Program& program) {
  const LoopNest nest(program);
  std::vector<bool> is_ready(program.values.size());
  std::vector<Instruction> code = std::exchange(program.code, {});
  for (int i = 0; i < std::ssize(code); i = nest.Last(i) + 1) {
    const auto together = std::span(code).subspan(i, nest.Last(i) - i + 1);
    if (together.size() > 1 && std::ranges::any_of(together, &Instruction::may_wait))
      ReadAheadOfLoop(program, together, is_ready);
    for (Instruction& instruction : together) {
      for (const ValueId output : instruction.outputs) {
        if (output != kNoValue) is_ready[output] = true;
      }
      is_ready[instruction.done] = true;
      program.code.push_back(std::move(instruction));
    }
  }
}

// Barriers and the flags of conditionals are not worth a message, so each goes to its first user.
void FloatBookkeeping(Program& program) {
  const LoopNest nest(program);
  std::vector<const Device*> first_users(program.values.size());
  for (int i = static_cast<int>(program.code.size()) - 1; i >= 0; --i) {
    Instruction& instruction = program.code[i];
    const std::string& op = instruction.node->op->name();
    if (nest.Around(i) < 0 && (op == "NoOp" || op == "_Branch" || op == "_AllOf")) {
      const Device* user = first_users[instruction.done];
      for (const ValueId output : instruction.outputs) {
        if (first_users[output] != nullptr) user = first_users[output];
      }
      if (user != nullptr || op == "NoOp") instruction.device = user;
    }
    if (instruction.device == nullptr) continue;
    ForEachDependency(instruction, [&](ValueId value) { first_users[value] = instruction.device; });
  }
  program.Rewrite([](const Instruction& instruction) { return instruction.device != nullptr; });
}

}  // namespace

void AssignTasks(Program& program) {
  Grouping(program).Run();
  ReadAheadOfWaitingLoops(program);
  FloatBookkeeping(program);
}

}  // namespace headrace
