// A product reads either operand transposed at little or no cost, and the transpose of a product is
// that of the transposed operands in the other order.
#include <array>
#include <utility>

#include "compiler/passes.h"
#include "compiler/products.h"

namespace headrace {
namespace {

// The attributes of a product that transpose each operand.
std::array<const char*, 2> TransposeFlags(const NodeInfo& product) {
  if (product.op->name() == "MatMul") return {"transpose_a", "transpose_b"};
  return {"adj_x", "adj_y"};
}

class TransposeFolder {
 public:
  TransposeFolder(Program& program, bool folds_results)
      : program_(program),
        folds_results_(folds_results),
        producers_(program.Producers()),
        uses_(program.UseCounts()) {}

  bool Run() {
    for (int i = 0; i < std::ssize(program_.code); ++i) {
      Instruction& instruction = program_.code[i];
      if (instruction.marker != Marker::kNone) last_marker_ = i;
      if (IsWideProduct(program_, instruction)) FoldIntoProduct(instruction);
      if (folds_results_ && TransposesMatrices(instruction)) FoldIntoTranspose(instruction);
    }
    return changed_;
  }

 private:
  bool TransposesMatrices(const Instruction& instruction) const {
    if (instruction.late || instruction.node->op->name() != "Transpose") return false;
    const Dims order = program_.values[instruction.inputs[1]].tensor.ToInts();
    const int64_t rank = std::ssize(order);
    for (int64_t axis = 0; axis < rank; ++axis) {
      const int64_t wanted = axis < rank - 2 ? axis : 2 * rank - 3 - axis;
      if (order[axis] != wanted && order[axis] != wanted - rank) return false;
    }
    return rank >= 2;
  }

  // The producer of an input, if `user` could do its work instead.
  const Instruction* Source(const Instruction& user, int input) const {
    const int position = producers_[user.inputs[input]];
    if (position <= last_marker_) return nullptr;
    const Instruction& source = program_.code[position];
    const bool is_beside = source.device == user.device && source.segment == user.segment &&
                           source.guard == user.guard;
    return is_beside ? &source : nullptr;
  }

  void FoldIntoProduct(Instruction& product) {
    for (int i = 0; i < 2; ++i) {
      const Instruction* source = Source(product, i);
      if (source == nullptr || !TransposesMatrices(*source)) continue;
      const char* flag = TransposeFlags(*product.node)[i];
      auto node = std::make_shared<NodeInfo>(*product.node);
      node->attrs.Set(flag, !node->attr(flag).AsBool());
      product.node = std::move(node);
      product.inputs[i] = source->inputs[0];
      ++uses_[product.inputs[i]];
      changed_ = true;
    }
  }

  void FoldIntoTranspose(Instruction& transpose) {
    const Instruction* source = Source(transpose, 0);
    if (source == nullptr || !IsWideProduct(program_, *source) || uses_[transpose.inputs[0]] > 1)
      return;
    const auto [left, right] = TransposeFlags(*source->node);
    auto node = std::make_shared<NodeInfo>(*source->node);
    node->attrs.Set(left, !source->node->attr(right).AsBool());
    node->attrs.Set(right, !source->node->attr(left).AsBool());
    transpose.node = std::move(node);
    transpose.inputs = {source->inputs[1], source->inputs[0]};
    changed_ = true;
  }

  Program& program_;
  bool folds_results_;
  std::vector<int> producers_;
  std::vector<int> uses_;
  bool changed_ = false;
  int last_marker_ = -1;  // nothing moves into, out of or across a loop
};

}  // namespace

bool FoldTransposes(Program& program, bool of_results) {
  return TransposeFolder(program, of_results).Run();
}

}  // namespace headrace
