// scan, map_fn and recurrent layers unstack a tensor into an array, only to read it row by row.
#include <algorithm>
#include <unordered_map>
#include <utility>

#include "compiler/loop_nest.h"
#include "compiler/passes.h"

namespace headrace {
namespace {

// On a larger row the work outweighs the cost of a step, and the row is better used while in cache.
constexpr int64_t kLargestMappedRow = 256;

bool Is(const Instruction& instruction, std::string_view op) {
  return instruction.node->op->name() == op && !instruction.late;
}

Instruction RowOf(Program& program, ValueId rows, ValueId index, const Instruction& replaced) {
  Instruction row =
      program.NewInstruction("_Row", replaced.node->name, replaced.device, {rows, index});
  auto node = std::make_shared<NodeInfo>(*row.node);
  node->origin = replaced.node->origin;
  row.node = std::move(node);
  row.outputs = replaced.outputs;
  row.guard = replaced.guard;
  row.segment = replaced.segment;
  return row;
}

class ArrayBypasser {
 public:
  explicit ArrayBypasser(Program& program)
      : program_(program),
        code_(program.code),
        nest_(program),
        producers_(program.Producers()),
        uses_(program.UseCounts()) {}

  bool Run() {
    std::unordered_map<ValueId, std::vector<int>> users;  // of each array's handle
    for (int i = 0; i < std::ssize(code_); ++i) {
      if (Is(code_[i], "TensorArrayV3")) users.try_emplace(code_[i].outputs[0]);
      if (code_[i].inputs.empty()) continue;
      if (const auto found = users.find(code_[i].inputs[0]); found != users.end())
        found->second.push_back(i);
    }
    bool changed = false;
    for (int i = 0; i < std::ssize(code_); ++i) {
      if (code_[i].node == nullptr || !Is(code_[i], "TensorArrayV3")) continue;
      const ValueId handle = code_[i].outputs[0];
      if (std::ssize(users[handle]) == uses_[handle]) changed |= Bypass(i, users[handle]);
    }
    program_.Rewrite([](const Instruction& instruction) { return instruction.node != nullptr; });
    return changed;
  }

 private:
  const Value& value(ValueId id) const { return program_.values[id]; }

  bool Bypass(int array, const std::vector<int>& users) {
    if (users.empty() || !Unstacks(users.front(), array)) return false;
    const ValueId rows = code_[users.front()].inputs[2];
    std::vector<int> reads;
    bool has_gradients = false;
    for (const int user : std::span(users).subspan(1)) {
      if (Is(code_[user], "TensorArrayGradV3")) {
        has_gradients = true;
      } else if (ReadsRowOf(code_[user], rows) && code_[user].segment == code_[array].segment) {
        reads.push_back(user);
      } else {
        return false;
      }
    }
    // A second read of an element that is cleared must fail.
    if (code_[array].node->attr("clear_after_read").AsBool() &&
        (reads.size() != 1 || !NeverRepeats(reads.front(), array))) {
      return false;
    }
    for (const int read : reads)
      code_[read] = RowOf(program_, rows, code_[read].inputs[1], code_[read]);
    // The gradients take their shapes from the array.
    if (has_gradients) return true;
    for (const int position : {array, users.front()}) {
      program_.values[code_[position].outputs.back()].MakeConstant(
          Tensor::Filled(DType::kFloat32, {}, 0));  // the flow
      code_[position] = {};
    }
    return true;
  }

  // Whether the instruction fills the whole array in order, and cannot fail.
  bool Unstacks(int position, int array) const {
    const Instruction& scatter = code_[position];
    const Instruction& creator = code_[array];
    if (!Is(scatter, "TensorArrayScatterV3") || scatter.guard != creator.guard ||
        scatter.segment != creator.segment || nest_.Around(position) != nest_.Around(array)) {
      return false;
    }
    const Value& size = value(creator.inputs[0]);
    const Value& indices = value(scatter.inputs[1]);
    const ValueFacts& rows = value(scatter.inputs[2]).facts;
    if (!size.tensor.present() || !size.is_constant() || !indices.tensor.present() ||
        !indices.is_constant() || !IsPlain(rows.dtype) ||
        rows.dtype != creator.node->attr("dtype").AsType() ||
        !creator.node->attr("element_shape").AsShape().IsCompatibleWith(rows.shape.Slice(1))) {
      return false;
    }
    int64_t next = 0;
    return std::ranges::all_of(indices.tensor.ToInts(), [&](int64_t i) { return i == next++; }) &&
           next == size.tensor.ToInts()[0] && rows.shape.num_elements() > 0;
  }

  bool ReadsRowOf(const Instruction& read, ValueId rows) const {
    const ValueFacts& whole = value(rows).facts;
    return Is(read, "TensorArrayReadV3") &&
           value(read.outputs[0]).type() == TensorType{whole.dtype, whole.shape.Slice(1)};
  }

  // Whether the index counts the iterations of the one loop between the array and the read.
  bool NeverRepeats(int read, int array) const {
    const ValueId index = code_[read].inputs[1];
    const int loop = nest_.Around(read);
    if (loop == nest_.Around(array)) return true;
    if (producers_[index] != loop || nest_.Around(loop) != nest_.Around(array)) return false;
    const std::vector<ValueId>& variables = code_[loop].outputs;
    const auto variable = std::ranges::find(variables, index) - variables.begin();
    const int next = producers_[code_[nest_.Last(loop)].inputs[variable]];
    if (next < 0 || code_[next].node == nullptr) return false;
    const Instruction& step = code_[next];
    if (!(Is(step, "Add") || Is(step, "AddV2") || Is(step, "Sub"))) return false;
    const Value& stride = value(step.inputs[1]);
    return step.inputs[0] == index && stride.is_constant() && stride.tensor.present() &&
           stride.tensor.ToInts() == Dims{1};
  }

  Program& program_;
  std::vector<Instruction>& code_;
  LoopNest nest_;
  std::vector<int> producers_;
  std::vector<int> uses_;
};

class RowMapper {
 public:
  explicit RowMapper(Program& program)
      : program_(program),
        nest_(program),
        producers_(program.Producers()),
        ahead_(program.code.size()) {}

  void Run() {
    std::vector<Instruction>& code = program_.code;
    for (int i = 0; i < std::ssize(code); ++i) {
      const int loop = nest_.Around(i);
      if (loop == LoopNest::kNoLoop) continue;
      if (code[i].guard != kNoValue && code[i].guard != code[loop].guard) continue;
      if (!Is(code[i], "_Row")) {
        Map(code[i], loop);
      } else if (producers_[code[i].inputs[0]] < loop) {
        rows_[code[i].outputs[0]] = {code[i].inputs[0], code[i].inputs[1], loop};
      }
    }
    std::vector<Instruction> result;
    result.reserve(code.size());
    for (size_t i = 0; i < code.size(); ++i) {
      std::ranges::move(ahead_[i], std::back_inserter(result));
      result.push_back(std::move(code[i]));
    }
    code = std::move(result);
  }

 private:
  struct Row {
    ValueId whole;
    ValueId index;
    int loop;
  };

  const ValueFacts& facts(ValueId id) const { return program_.values[id].facts; }

  void Map(Instruction& instruction, int loop) {
    if (!IsFusable(program_, instruction) || instruction.node->op->operand_shape_function()) return;
    const ValueFacts result = facts(instruction.outputs[0]);
    if (result.shape.num_elements() > kLargestMappedRow) return;
    Instruction mapped = instruction;
    const Row* first = nullptr;
    for (ValueId& input : mapped.inputs) {
      // The loop may stop short of some rows, and only floating-point arithmetic cannot fail.
      if (!kFloatTypes.contains(facts(input).dtype)) return;
      if (program_.values[input].is_constant() && facts(input).shape.is_scalar()) continue;
      const auto found = rows_.find(input);
      if (found == rows_.end() || facts(input).shape != result.shape) return;
      const Row& row = found->second;
      if (first == nullptr) first = &row;
      if (row.loop != loop || row.index != first->index ||
          facts(row.whole).shape != facts(first->whole).shape) {
        return;
      }
      input = row.whole;
    }
    if (first == nullptr) return;

    const Row row = {program_.AddValue(result.dtype), first->index, loop};
    program_.values[row.whole].facts.shape = facts(first->whole).shape;
    mapped.outputs = {row.whole};
    mapped.guard = program_.code[loop].guard;
    ahead_[loop].push_back(std::move(mapped));
    instruction = RowOf(program_, row.whole, row.index, instruction);
    rows_[instruction.outputs[0]] = row;
  }

  Program& program_;
  LoopNest nest_;
  std::vector<int> producers_;
  std::unordered_map<ValueId, Row> rows_;        // of values that their loop does not change
  std::vector<std::vector<Instruction>> ahead_;  // what is to be inserted before each loop
};

}  // namespace

void ReadRows(Program& program) {
  if (!ArrayBypasser(program).Run()) return;
  RowMapper(program).Run();
  RemoveDeadCode(program);
}

}  // namespace headrace
