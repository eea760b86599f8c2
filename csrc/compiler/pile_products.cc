// A recurrent layer's gradient adds a product as deep as the batch to a weight's total in every
// iteration. One product of several iterations' operands passes over the total less often.
#include <algorithm>
#include <utility>

#include "compiler/loop_nest.h"
#include "compiler/passes.h"
#include "devices/product_pile.h"

namespace headrace {
namespace {

class ProductPiler {
 public:
  explicit ProductPiler(Program& program)
      : program_(program),
        nest_(program),
        producers_(program.Producers()),
        uses_(program.UseCounts()),
        uses_in_loop_(program.values.size()),
        before_(program.code.size()),
        after_(program.code.size()) {
    for (int i = 0; i < std::ssize(program.code); ++i) {
      ForEachOperand(program.code[i], [&](ValueId value) {
        if (producers_[value] >= 0 && i <= nest_.Last(producers_[value])) ++uses_in_loop_[value];
      });
    }
  }

  void Run() {
    std::vector<Instruction>& code = program_.code;
    for (int i = 0; i < std::ssize(code); ++i) {
      if (code[i].marker != Marker::kLoopBegin || code[i].late) continue;
      for (size_t variable = 0; variable < code[i].outputs.size(); ++variable) {
        if (Instruction* sum = SumFor(i, variable)) Pile(i, variable, *sum);
      }
    }
    std::vector<Instruction> result;
    result.reserve(code.size());
    for (size_t i = 0; i < code.size(); ++i) {
      std::ranges::move(before_[i], std::back_inserter(result));
      result.push_back(std::move(code[i]));
      std::ranges::move(after_[i], std::back_inserter(result));
    }
    code = std::move(result);
  }

 private:
  Shape& shape(ValueId id) { return program_.values[id].facts.shape; }

  // What makes the variable's next value, if nothing else in the loop sees that or the present one.
  Instruction* SumFor(int loop, size_t variable) {
    const Instruction& begin = program_.code[loop];
    const ValueId total = begin.outputs[variable];
    const ValueId next = program_.code[nest_.Last(loop)].inputs[variable];
    if (producers_[next] < 0 || nest_.Around(producers_[next]) != loop) return nullptr;
    Instruction& sum = program_.code[producers_[next]];
    if (sum.node->op->name() != "_AddMatMul" || sum.device->memory() != nullptr ||
        sum.inputs[2] != total || uses_[next] > 1 || uses_in_loop_[total] > 1 ||
        (sum.guard != kNoValue && sum.guard != begin.guard) ||
        !sum.node->attr("transpose_a").AsBool() || sum.node->attr("transpose_b").AsBool()) {
      return nullptr;
    }
    const int64_t depth = shape(sum.inputs[0]).dim(0);
    const int64_t copied =
        shape(sum.inputs[0]).num_elements() + shape(sum.inputs[1]).num_elements();
    const bool pays =
        2 * depth <= ProductPile::kCapacity && 2 * copied <= shape(total).num_elements();
    return pays ? &sum : nullptr;
  }

  // The pile takes the total's place as the loop's variable.
  void Pile(int loop, size_t variable, Instruction& sum) {
    Instruction& begin = program_.code[loop];
    const ValueId total = begin.outputs[variable];
    const Shape matrix = shape(total);
    const Shape flat = {ProductPile{matrix.dim(0), matrix.dim(1)}.size()};
    const auto make = [&](const char* op, std::vector<ValueId> inputs, const Shape& result) {
      Instruction made = program_.NewInstruction(op, sum.node->name, sum.device, std::move(inputs),
                                                 {{"shape", result}});
      made.guard = begin.guard;
      made.segment = begin.segment;
      shape(made.outputs[0]) = result;
      return made;
    };
    const ValueId pile = program_.AddValue(program_.values[total].facts.dtype);
    shape(pile) = shape(sum.outputs[0]) = flat;

    before_[loop].push_back(make("_StartPile", {begin.inputs[variable]}, flat));
    begin.inputs[variable] = before_[loop].back().outputs[0];
    begin.outputs[variable] = pile;
    sum.inputs[2] = pile;
    sum.node = make("_PileProduct", sum.inputs, flat).node;
    after_[nest_.Last(loop)].emplace_back(make("_FinishPile", {pile}, matrix)).outputs = {total};
  }

  Program& program_;
  LoopNest nest_;
  std::vector<int> producers_;
  std::vector<int> uses_;
  std::vector<int> uses_in_loop_;  // of each loop's variables
  // What is to be inserted beside each instruction.
  std::vector<std::vector<Instruction>> before_;
  std::vector<std::vector<Instruction>> after_;
};

}  // namespace

void PileProducts(Program& program) { ProductPiler(program).Run(); }

}  // namespace headrace
