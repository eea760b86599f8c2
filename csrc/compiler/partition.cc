#include <map>
#include <tuple>

#include "compiler/loop_nest.h"
#include "compiler/passes.h"

namespace headrace {
namespace {

class Partitioner {
 public:
  explicit Partitioner(Program& program)
      : program_(program), nest_(program), producers_(program.Producers()) {
    for (int i = 0; i < std::ssize(program.code); ++i) {
      Instruction& instruction = program.code[i];
      const int loop = nest_.Around(i);
      const Device* cpu = loop >= 0 ? sources_[loop].device : &instruction.device->host();
      if (instruction.device->memory() == nullptr) instruction.device = cpu;
      sources_.push_back({cpu, instruction.node.get()});
    }
  }

  void Run() {
    for (int i = 0; i < std::ssize(program_.code); i = nest_.Last(i) + 1) {
      const auto together = std::span(program_.code).subspan(i, nest_.Last(i) - i + 1);
      const Device* cpu = sources_[i].device;
      for (Instruction& instruction : together) {
        ForEachOperand(instruction, [&](ValueId& value) { value = Bring(value, cpu, true); });
        for (ValueId& value : instruction.after) value = Bring(value, cpu, false);
      }
      std::ranges::move(together, std::back_inserter(code_));
    }
    program_.code = std::move(code_);
  }

 private:
  struct Source {
    const Device* device;  // the CPU that runs or launches it
    const NodeInfo* node;
  };

  // `value` on `device` or, without `with_data`, a value there that tells that it was computed.
  // Transfers have no guards: on a branch that is not taken they carry nothing of use, and the
  // receiver's consumers are skipped by guards of their own.
  ValueId Bring(ValueId value, const Device* device, bool with_data) {
    const int producer = producers_[value];
    if (producer < 0 || sources_[producer].device == device) return value;
    const auto [entry, added] = received_.try_emplace({value, device, with_data});
    if (!added) return entry->second;

    const int64_t channel = program_.num_channels++;
    const std::string name = StrCat(sources_[producer].node->name, "/_", channel);
    const ValueId sent = with_data ? value : program_.AddConstant(Tensor::Scalar(true));
    code_.push_back(program_.NewInstruction("_Send", name + "_send", sources_[producer].device,
                                            {sent}, {{"channel", channel}}));
    code_.back().after = {value};
    const Attrs attrs = {{"tensor_type", program_.values[sent].facts.dtype}, {"channel", channel}};
    code_.push_back(program_.NewInstruction("_Recv", name + "_recv", device, {}, attrs));
    entry->second = code_.back().outputs[0];
    program_.values[entry->second].variable = program_.values[sent].variable;
    return entry->second;
  }

  Program& program_;
  LoopNest nest_;
  std::vector<int> producers_;
  std::vector<Source> sources_;  // by position in the old list
  std::map<std::tuple<ValueId, const Device*, bool>, ValueId> received_;
  std::vector<Instruction> code_;
};

}  // namespace

void Partition(Program& program) { Partitioner(program).Run(); }

}  // namespace headrace
