// The gradient of concat([input, state]) @ weights is a product of which an RNN's first layer wants
// only the state's columns. With transposed weights, those come from adjacent rows.
#include "compiler/passes.h"
#include "devices/narrow_product.h"

namespace headrace {
namespace {

bool IsByTransposed(const Instruction& product) {
  const NodeInfo& node = *product.node;
  if (product.device->memory() != nullptr) return false;
  if (product.late || node.op->name() != "MatMul" || !node.attr("transpose_b").AsBool())
    return false;
  return node.output_types[0] == DType::kFloat32 || node.output_types[0] == DType::kFloat64;
}

}  // namespace

void NarrowProducts(Program& program) {
  const std::vector<int> producers = program.Producers();
  const std::vector<int> uses = program.UseCounts();
  int last_marker = -1;  // nothing moves into, out of or across a loop
  for (int i = 0; i < std::ssize(program.code); ++i) {
    Instruction& slice = program.code[i];
    if (slice.marker != Marker::kNone) last_marker = i;
    if (slice.late || slice.node->op->name() != "Slice") continue;
    const ValueId whole = slice.inputs[0];
    if (producers[whole] <= last_marker || uses[whole] != 1) continue;
    Instruction& product = program.code[producers[whole]];
    if (!product.node || !IsByTransposed(product) || product.guard != slice.guard ||
        product.segment != slice.segment)
      continue;
    const Shape& shape = program.values[whole].facts.shape;
    const Shape& taken = program.values[slice.outputs[0]].facts.shape;
    if (taken.dim(0) != shape.dim(0) || shape.dim(1) >= kMostNarrowedColumns) continue;
    auto node = std::make_shared<NodeInfo>(*product.node);
    node->attrs.Set(kFirstColumn, program.values[slice.inputs[1]].tensor.ToInts()[1]);
    product.node = std::move(node);
    product.outputs = slice.outputs;
    slice.node = nullptr;
  }
  program.Rewrite([](const Instruction& instruction) { return instruction.node != nullptr; });
}

}  // namespace headrace
