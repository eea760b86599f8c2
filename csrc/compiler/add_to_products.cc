// A loop's gradient adds a product to the total for a weight in every iteration. Such a product is
// as large as the weight but shallow, so that writing it out and reading it back is much of its
// cost.
#include <utility>

#include "compiler/passes.h"
#include "compiler/products.h"
#include "graph/op_registry.h"

namespace headrace {
namespace {

// Kernels finish a product this shallow in one pass, so adding to it then rounds as Add does.
constexpr int64_t kDeepestProduct = 256;

class ProductAdder {
 public:
  explicit ProductAdder(Program& program)
      : program_(program), producers_(program.Producers()), uses_(program.UseCounts()) {}

  void Run() {
    for (int i = 0; i < std::ssize(program_.code); ++i) {
      Instruction& instruction = program_.code[i];
      if (instruction.marker != Marker::kNone) last_marker_ = i;
      if (AddsTwoAlike(instruction) && !Absorb(instruction, 1)) Absorb(instruction, 0);
    }
  }

 private:
  const Shape& shape(ValueId id) const { return program_.values[id].facts.shape; }

  bool AddsTwoAlike(const Instruction& sum) const {
    const std::string& op = sum.node->op->name();
    return !sum.late && (op == "Add" || op == "AddV2" || op == "AddN") && sum.inputs.size() == 2 &&
           shape(sum.inputs[0]) == shape(sum.inputs[1]);
  }

  // A total that something else needs would have to be copied first. The other use of a loop's
  // variable is most likely that of its last value.
  bool IsSpent(ValueId total) const {
    const int producer = producers_[total];
    return producer >= 0 &&
           uses_[total] <= (program_.code[producer].marker == Marker::kLoopBegin ? 2 : 1);
  }

  bool Absorb(Instruction& sum, int input) {
    const ValueId term = sum.inputs[input];
    const ValueId total = sum.inputs[1 - input];
    if (producers_[term] <= last_marker_ || uses_[term] > 1 || !IsSpent(total)) return false;
    const Instruction& product = program_.code[producers_[term]];
    if (product.node->op->name() != "MatMul" || !IsWideProduct(program_, product) ||
        product.device != sum.device || product.segment != sum.segment ||
        product.guard != sum.guard) {
      return false;
    }
    const bool transposes_a = product.node->attr("transpose_a").AsBool();
    const int64_t depth = shape(product.inputs[0]).dim(transposes_a ? 0 : 1);
    if (depth == 0 || depth > kDeepestProduct) return false;
    auto node = std::make_shared<NodeInfo>(*product.node);
    node->op = &OpRegistry::Global().at("_AddMatMul");
    node->input_uses.push_back(InputUse::kData);
    sum.node = std::move(node);
    sum.inputs = {product.inputs[0], product.inputs[1], total};
    return true;
  }

  Program& program_;
  std::vector<int> producers_;
  std::vector<int> uses_;
  int last_marker_ = -1;  // nothing moves into, out of or across a loop
};

}  // namespace

void AddToProducts(Program& program) { ProductAdder(program).Run(); }

}  // namespace headrace
