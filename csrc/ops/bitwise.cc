// Ops on the bits of numbers.
#include <cstdint>

#include "graph/expansion.h"
#include "ops/array_support.h"
#include "ops/elementwise_support.h"

namespace headrace {
namespace {

// A wide element is a row of narrow ones, on an axis of its own.
void BitcastShape(ShapeContext& c) {
  const auto from = static_cast<int64_t>(SizeOf(c.input_dtype(0)));
  const auto to = static_cast<int64_t>(SizeOf(c.attr("type").AsType()));
  Shape shape = c.input(0);
  if (from > to) shape = shape.Concat({from / to});
  if (from < to) {
    MergeDims(shape.WithRankAtLeast(1).dim(-1), to / from);
    shape = shape.Slice(0, -1);
  }
  c.set_output(0, shape);
}

void CompareAndBitpackShape(ShapeContext& c) {
  c.input(1).WithRank(0);
  const Shape input = c.input(0).WithRankAtLeast(1);
  const int64_t bits = input.dim(-1);
  if (bits != kUnknownDim && bits % 8 != 0) {
    throw InvalidArgument("The last size of ", input, " must be a multiple of 8");
  }
  c.set_output(0, bits == kUnknownDim ? input : input.WithDim(-1, bits / 8));
}

// As in TensorFlow, booleans are packed as they are, whatever the threshold.
void ExpandCompareAndBitpack(ExpansionContext& c) {
  Output bits = c.input(0);
  if (c.attr("T").AsType() != DType::kBool) bits = c.Op("Greater", {bits, c.input(1)});
  const Output octets = array::Reshape(c, CastTo(c, bits, DType::kInt32), {-1, 8});
  const Output weighted = c.Op("Mul", {octets, c.Ints({128, 64, 32, 16, 8, 4, 2, 1})});
  const Output bytes = CastTo(c, c.Op("Sum", {weighted, c.Int(1)}), DType::kUInt8);
  c.set(0, array::Reshape(c, bytes, bits.shape().WithDim(-1, bits.shape().dim(-1) / 8).dims()));
}

void DefineOps(OpRegistry& ops) {
  for (const char* name : {"BitwiseAnd", "BitwiseOr", "BitwiseXor", "LeftShift", "RightShift"}) {
    Binary(ops, name, kIntegerTypes).NotDifferentiable();
  }
  Unary(ops, "Invert", kIntegerTypes).NotDifferentiable();
  ops.Add("PopulationCount")
      .Input("x: T")
      .Output("y: uint8")
      .TypeAttr("T", kIntegerTypes)
      .Is(Trait::kElementwise)
      .Infer(UnchangedShape)
      .NotDifferentiable();
  ops.Add("CompareAndBitpack")
      .Input("input: T")
      .Input("threshold: T")
      .Output("output: uint8")
      .TypeAttr("T", kRealTypes | DTypeSet{DType::kBool})
      .Infer(CompareAndBitpackShape)
      .Expand(ExpandCompareAndBitpack);
  ops.Add("Bitcast")
      .Input("input: T")
      .Output("output: type")
      .TypeAttr("T", kNumberTypes)
      .TypeAttr("type", kNumberTypes)
      .Infer(BitcastShape);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
