// Elementwise ops, alone or fused. A group becomes one kernel, in which a thread reads each input
// once, keeps all that lies between in registers, and writes each output.
#include <algorithm>
#include <numeric>

#include "devices/elementwise_aliases.h"
#include "devices/fused_group.h"
#include "devices/gpu/kernel_text.h"
#include "devices/gpu/kernels/formulas.h"
#include "devices/kernel_registry.h"
#include "graph/op_registry.h"

namespace headrace::gpu {
namespace {

struct Operand {
  Place place;
  Shape shape;  // which broadcasts to the result's
};

// The result's axes, merged wherever each operand treats two neighbours alike.
struct Axes {
  Axes(const Shape& result, std::span<const Operand> operands) {
    for (int axis = -result.rank(); axis < 0; ++axis) {
      if (result.dim(axis) == 1) continue;
      std::vector<bool> varies;
      for (const Operand& operand : operands)
        varies.push_back(-axis <= operand.shape.rank() && operand.shape.dim(axis) != 1);
      if (!sizes.empty() && varies == varying.back()) {
        sizes.back() *= result.dim(axis);
      } else {
        sizes.push_back(result.dim(axis));
        varying.push_back(std::move(varies));
      }
    }
  }

  std::string OffsetIn(size_t operand) const {
    std::string offset = "0";
    size_t count = 0;
    for (size_t axis = 0; axis < sizes.size(); ++axis) {
      if (!varying[axis][operand]) continue;
      offset =
          count++ == 0 ? StrCat("at", axis) : StrCat('(', offset, ") * size", axis, " + at", axis);
    }
    return count > 0 && count == sizes.size() ? "i" : offset;
  }

  Dims sizes;
  std::vector<std::vector<bool>> varying;  // by axis, and then by operand
};

// A float that an integer cannot hold becomes the lowest one, as on the CPU.
std::string_view CastOf(DType from, DType to, bool truncates) {
  if (to == DType::kBool) return "a != 0";
  if (truncates && from == DType::kFloat64 && to == DType::kFloat32)
    return "TO_FLOAT_TOWARD_ZERO(a)";
  if (!kGpuFloatTypes.contains(from) || kGpuFloatTypes.contains(to)) return "a";
  return to == DType::kInt64 ? "fabs(a) < (T)9223372036854775808.0f ? (i64)a : (i64)((u64)1 << 63)"
                             : "fabs(a) < (T)2147483648.0f ? (int)a : (int)(1u << 31)";
}

// Values are numbered as in a FusedGroup.
class Fusion {
 public:
  Fusion(const BindContext& b, std::span<const Operand> operands)
      : result_(b.output_shape(0)), text_(b, DType::kFloat32) {
    const Axes axes(result_, operands);
    std::vector<std::string> sizes;
    for (size_t axis = 0; axis < axes.sizes.size(); ++axis) {
      sizes.push_back(StrCat("size", axis));
      if (axis > 0) text_.Size(sizes.back(), axes.sizes[axis]);
    }
    if (sizes.size() > 1) body_ = Unravel("i", "at", sizes);
    for (size_t i = 0; i < operands.size(); ++i) {
      const DType dtype = operands[i].place.dtype;
      text_.Reads(StrCat('x', i), operands[i].place);
      // A fed bool may be any byte.
      body_ += StrCat(Declare(dtype), " = x", i, '[', axes.OffsetIn(i), ']',
                      dtype == DType::kBool ? " != 0;\n" : ";\n");
    }
  }

  // Returns the number of the node's result.
  int Add(const std::shared_ptr<const NodeInfo>& node, std::span<const int> operands) {
    const std::string& op = node->op->name();
    const DType dtype = types_[operands.back()];
    const DType result = BaseType(node->output_types[0]);
    if (op == "Cast")
      return Apply(node, {.value = CastOf(dtype, result, node->attr("Truncate").AsBool())},
                   operands);
    const Formula& formula = FindFormula(op, dtype);
    if (op != "AddN") return Apply(node, formula, operands);
    return std::accumulate(
        operands.begin() + 1, operands.end(), operands[0],
        [&](int sum, int next) { return Apply(node, formula, std::array{sum, next}); });
  }

  void Store(int value, Place place) {
    const std::string name = StrCat('y', outputs_++);
    text_.Writes(name, place);
    body_ += StrCat(name, "[i] = v", value, ";\n");
  }

  Launch Finish() const { return text_.ForEach(result_.num_elements(), body_); }

 private:
  std::string Declare(DType dtype) {
    types_.push_back(dtype);
    return StrCat(TypeName(dtype), " v", types_.size() - 1);
  }

  int Apply(const std::shared_ptr<const NodeInfo>& node, const Formula& formula,
            std::span<const int> operands) {
    const DType dtype = types_[operands.back()];
    const DType result = BaseType(node->output_types[0]);
    const int number = static_cast<int>(types_.size());
    body_ += StrCat(Declare(result), "; { typedef ", TypeName(dtype), " T;");
    if (kIndexTypes.contains(dtype))
      body_ += dtype == DType::kInt64 ? " typedef u64 U;" : " typedef unsigned U;";
    char name = 'a';
    for (const int operand : operands)
      body_ += StrCat(" const ", TypeName(types_[operand]), ' ', name++, " = v", operand, ';');
    for (const AttrDef& attr : node->op->attrs()) {
      if (attr.kind != AttrKind::kFloat) continue;
      const std::string parameter = StrCat(attr.name, number);
      text_.Number(parameter, dtype, node->attr(attr.name).AsFloat());
      body_ += StrCat(" const T ", name++, " = ", parameter, ';');
    }
    if (formula.divides) {
      const auto describe = [](const Fault&, const NodeInfo&) -> std::string {
        return "Integer division by zero";
      };
      body_ +=
          StrCat(" if (b == 0) { v", number, " = 0; ", text_.Report({node, describe}), " } else");
    }
    body_ += StrCat(" v", number, " = (", TypeName(result), ")(", formula.value, "); }\n");
    return number;
  }

  Shape result_;
  KernelText text_;
  std::string body_;
  std::vector<DType> types_;  // of each value
  int outputs_ = 0;
};

std::vector<Operand> OperandsOf(const BindContext& b) {
  const OperandShapeFn align = b.node().op->operand_shape_function();
  std::vector<Operand> operands;
  for (int i = 0; i < b.num_inputs(); ++i) {
    const Shape& shape = b.input_shape(i);
    operands.push_back(
        {Place::Input(b, i), align ? align(b.node(), i, shape, b.output_shape(0)) : shape});
  }
  return operands;
}

Launch BindOne(const BindContext& b, std::span<const Operand> operands, Place result) {
  std::vector<int> numbers(operands.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  Fusion fusion(b, operands);
  fusion.Store(fusion.Add(b.shared_node(), numbers), result);
  return fusion.Finish();
}

Kernel BindElementwise(BindContext& b) {
  // Only Equal and NotEqual make a scalar of more than that, when their operands do not broadcast.
  if (b.output_shape(0).is_scalar() && !b.input_shape(0).is_scalar()) {
    return [verdict = b.node().op->name() == "NotEqual", memory = b.memory()](KernelContext& k) {
      memory->Upload(k.output(0), &verdict, sizeof verdict);
    };
  }
  // An AddN may have more operands than a kernel can take.
  constexpr size_t kMostOperands = Accelerator::kMostOperands;
  std::vector<Operand> operands = OperandsOf(b);
  std::span rest(operands);
  std::vector<Kernel> launches;
  if (rest.size() > kMostOperands) {
    const Operand sum = {Place::Scratch(b, b.output(0).dtype, b.output_shape(0).num_elements()),
                         b.output_shape(0)};
    while (rest.size() > kMostOperands) {
      launches.emplace_back(BindOne(b, rest.first(kMostOperands), sum.place));
      rest = rest.subspan(kMostOperands - 1);
      rest.front() = sum;
    }
  }
  launches.emplace_back(BindOne(b, rest, Place::Output(b)));
  return InTurn(std::move(launches));
}

Kernel BindFused(BindContext& b) {
  const FusedGroup& group = *b.fused_group();
  Fusion fusion(b, OperandsOf(b));
  std::vector<int> values(group.num_inputs);  // the fusion's number for each of the group's
  std::iota(values.begin(), values.end(), 0);
  for (const FusedGroup::Member& member : group.members) {
    std::vector<int> operands = member.operands;
    for (int& operand : operands) operand = values[operand];
    values.push_back(fusion.Add(member.node, operands));
  }
  for (int i = 0; i < b.num_outputs(); ++i)
    fusion.Store(values[group.outputs[i]], Place::Output(b, i));
  return fusion.Finish();
}

void AddKernels(KernelRegistry& kernels) {
  for (const OpDef* op : OpRegistry::Global().All()) {
    for (const Formula& formula : Formulas()) {
      if (formula.op == CanonicalElementwiseOp(op->name()))
        kernels.Add(op->name(), formula.dtypes, BindElementwise, /*fusable=*/true);
    }
  }
  kernels.Add("Cast", kGpuTypes, BindElementwise, /*fusable=*/true);
  kernels.Add("_Fused", kGpuTypes, BindFused);
}

const KernelFamily kFamily(kGpu, AddKernels);

}  // namespace
}  // namespace headrace::gpu
