#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include "compiler/schedule_stages.h"
#include "compiler/stages.h"

namespace headrace {
namespace {

constexpr int kExit = 1;  // of a whole run

int ChannelOf(const Instruction& instruction) {
  return static_cast<int>(instruction.node->attr("channel").AsInt());
}

bool Is(const Instruction& instruction, std::string_view op) {
  return instruction.node->op->name() == op;
}

bool Writes(const Instruction& instruction) {
  return std::ranges::any_of(instruction.node->input_uses, IsWrite);
}

// The client takes its results from stages alone, so one must hand on a constant or a feed.
void ComputeEveryResult(Program& program, const Device& host) {
  std::vector<bool> computed(program.values.size());
  const auto compute = [&](ValueId& value) {
    if (computed[value]) return;
    program.code.push_back(program.NewInstruction("Identity", "_result", &host, {value}));
    value = program.code.back().outputs[0];
  };
  for (Instruction& instruction : std::exchange(program.code, {})) {
    if (Is(instruction, "_Send")) {
      const size_t size = program.code.size();
      compute(instruction.inputs[0]);
      if (program.code.size() > size) program.code.back().after.swap(instruction.after);
    }
    for (const ValueId output : instruction.outputs) {
      if (output != kNoValue) computed[output] = !Is(instruction, "_Recv");
    }
    program.code.push_back(std::move(instruction));
  }
  std::ranges::for_each(program.fetches, compute);
}

class Cutter {
 public:
  Cutter(const Program& program, bool partial)
      : program_(program), partial_(partial), sources_(program.values.size()) {
    if (partial) {
      const auto is_entry = [](const Instruction& each) { return Is(each, "_Recv"); };
      result_.num_entries += static_cast<int>(std::ranges::count_if(program.code, is_entry));
      result_.num_gates = 1 + static_cast<int>(program.num_channels);
    }
    drafts_.resize(result_.num_gates);
    for (int i = 0; i < std::ssize(program.feeds); ++i) NoteEntry(0, i, program.feeds[i]);
  }

  Stages Run() && {
    for (const StageUnit& unit : ScheduleStages(program_)) {
      if (unit.keys.front().task == StageKey::kClient) {
        AddGate(program_.code[unit.begin]);
      } else {
        for (const StageKey& key : unit.keys) AddUnit(unit, StageFor(key));
      }
    }
    for (const ValueId target : program_.targets) {
      Draft& draft = drafts_[sources_[target].stages.front()];
      draft.stage.program.targets.push_back(draft.values.at(target));
    }
    if (!partial_) EndWholeRun();
    if (!partial_) LendVariables();
    for (Draft& draft : drafts_) {
      if (draft.stage.device != nullptr && draft.predecessors.empty()) draft.predecessors = {0};
      draft.stage.predecessors.assign(draft.predecessors.begin(), draft.predecessors.end());
      draft.stage.program.is_stage = true;
      result_.list.push_back(std::move(draft.stage));
    }
    return std::move(result_);
  }

 private:
  struct Draft {
    Stage stage;
    std::set<int> predecessors;
    std::unordered_map<ValueId, ValueId> values;  // its own number for each of the program's
    std::unordered_map<ValueId, int> outputs;     // the index of each that it hands on
    std::map<int, IndexSet> receivers;            // of each output
  };
  struct Source {
    std::vector<int> stages;   // that compute the value
    ValueId guard = kNoValue;  // without which they do not
  };

  int StageFor(const StageKey& key) {
    const auto [entry, added] = numbers_.try_emplace(key, drafts_.size());
    if (added) drafts_.emplace_back();
    return entry->second;
  }

  void NoteEntry(int gate, int index, ValueId value) {
    sources_[value].stages = {gate};
    drafts_[gate].outputs[value] = index;
  }

  void AddGate(const Instruction& instruction) {
    const int gate = 1 + ChannelOf(instruction);
    if (Is(instruction, "_Recv")) {
      sources_[instruction.done].stages = {gate};
      return NoteEntry(gate, 0, instruction.outputs[0]);
    }
    Import(gate, instruction.inputs[0]);
    for (const ValueId value : instruction.after) {
      // The client is refused a result until it has given the feeds that come before.
      for (const int stage : sources_[value].stages) {
        if (stage >= result_.num_gates) drafts_[gate].predecessors.insert(stage);
      }
    }
  }

  void EndWholeRun() {
    for (const ValueId fetch : program_.fetches) Import(kExit, fetch);
    std::vector<bool> is_awaited(drafts_.size());
    for (const Draft& draft : drafts_) {
      for (const int predecessor : draft.predecessors) is_awaited[predecessor] = true;
    }
    for (int stage = result_.num_gates; stage < std::ssize(drafts_); ++stage) {
      if (!is_awaited[stage]) drafts_[kExit].predecessors.insert(stage);
    }
  }

  // A variable is sent from its own memory if every stage that receives it comes before every write
  // that is still to come. Other runs may change it meanwhile, as they may during any read.
  void LendVariables() {
    std::vector<IndexSet> ancestors(drafts_.size());
    std::vector<std::pair<int, int>> writers;  // tasks and stages
    for (const auto& [key, stage] : numbers_) {
      for (const int predecessor : drafts_[stage].predecessors) {
        ancestors[stage] |= ancestors[predecessor];
        ancestors[stage].insert(predecessor);
      }
      if (std::ranges::any_of(drafts_[stage].stage.program.code, Writes))
        writers.emplace_back(key.task, stage);
    }
    for (const auto& [key, stage] : numbers_) {
      Draft& draft = drafts_[stage];
      for (const auto& [output, receivers] : draft.receivers) {
        const auto is_harmless = [&](const std::pair<int, int>& writer) {
          return writer.first != key.task || writer.second == stage ||
                 ancestors[stage].contains(writer.second) ||
                 receivers.IsSubsetOf(ancestors[writer.second]);
        };
        if (!receivers.contains(kExit) && std::ranges::all_of(writers, is_harmless))
          draft.stage.program.lent_fetches.push_back(output);
      }
    }
  }

  void AddUnit(const StageUnit& unit, int stage) {
    const Instruction& first = program_.code[unit.begin];
    drafts_[stage].stage.device = first.device;
    for (int i = unit.begin; i < unit.end; ++i) {
      Instruction instruction = program_.code[i];
      ForEachOperand(instruction, [&](ValueId& value) { value = Bring(stage, value); });
      instruction.after = Follow(stage, instruction.after);
      const auto define = [&](ValueId& value) {
        if (value == kNoValue) return;
        sources_[value].stages.push_back(stage);
        sources_[value].guard = first.guard;
        value = Copy(stage, value);
      };
      std::ranges::for_each(instruction.outputs, define);
      define(instruction.done);
      drafts_[stage].stage.program.code.push_back(std::move(instruction));
    }
  }

  ValueId Copy(int stage, ValueId value) {
    std::vector<Value>& values = drafts_[stage].stage.program.values;
    values.push_back(program_.values[value]);
    return drafts_[stage].values[value] = static_cast<ValueId>(values.size() - 1);
  }

  // The stage's own number for a value whose data it needs.
  ValueId Bring(int stage, ValueId value) {
    Draft& draft = drafts_[stage];
    if (const auto own = draft.values.find(value); own != draft.values.end()) return own->second;
    const ValueId copy = Copy(stage, value);
    if (sources_[value].stages.empty()) return copy;  // a constant, or the name of a variable
    draft.stage.program.values[copy].kind = Value::Kind::kFeed;
    draft.stage.program.feeds.push_back(copy);
    Import(stage, value);
    return copy;
  }

  // Those of `after` that the stage computes. It waits for the stages that compute the others.
  std::vector<ValueId> Follow(int stage, const std::vector<ValueId>& after) {
    std::vector<ValueId> own;
    for (const ValueId value : after) {
      for (const int source : sources_[value].stages) {
        if (source == stage) {
          own.push_back(drafts_[stage].values.at(value));
        } else {
          drafts_[stage].predecessors.insert(source);
        }
      }
    }
    return own;
  }

  void Import(int stage, ValueId value) {
    const int source = sources_[value].stages.front();
    drafts_[stage].predecessors.insert(source);
    if (!drafts_[source].outputs.contains(value)) {
      const ValueId guard = sources_[value].guard;
      Export(source, value, guard != kNoValue ? Export(source, guard) : Stage::kAlways);
    }
    const int output = drafts_[source].outputs.at(value);
    drafts_[stage].stage.inputs.push_back({source, output});
    drafts_[source].receivers[output].insert(stage);
  }

  int Export(int stage, ValueId value, int condition = Stage::kAlways) {
    Draft& draft = drafts_[stage];
    const auto [entry, added] = draft.outputs.try_emplace(value, draft.outputs.size());
    if (added) {
      draft.stage.program.fetches.push_back(draft.values.at(value));
      draft.stage.conditions.push_back(condition);
    }
    return entry->second;
  }

  const Program& program_;
  bool partial_;
  Stages result_;
  std::vector<Draft> drafts_;
  std::vector<Source> sources_;  // by value
  std::map<StageKey, int> numbers_;
};

}  // namespace

Stages CutStages(Program program, const Device& host, bool partial) {
  ComputeEveryResult(program, host);
  return Cutter(program, partial).Run();
}

}  // namespace headrace
