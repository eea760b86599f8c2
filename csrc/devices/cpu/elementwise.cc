// The kernels of every elementwise op, alone or fused. Each is a Tape.
#include "devices/cpu/elementwise.h"

#include <array>
#include <cstring>
#include <numeric>
#include <utility>
#include <vector>

#include "devices/cpu/loops.h"
#include "devices/cpu/tape.h"
#include "devices/elementwise_aliases.h"
#include "devices/fused_group.h"
#include "devices/kernel_registry.h"
#include "devices/loop_kernel.h"
#include "graph/op_registry.h"

namespace headrace {
namespace {

// Zero for a dtype that is not floating-point.
int MantissaBits(DType dtype) {
  switch (dtype) {
    case DType::kBFloat16: return 7;
    case DType::kFloat16: return 10;
    case DType::kComplex64:
    case DType::kFloat32: return 23;
    case DType::kComplex128:
    case DType::kFloat64: return 52;
    default: return 0;
  }
}

int LowerCast(LoopProgram& program, int value, DType to, bool truncate) {
  const DType from = program.dtype(value);
  if (truncate && MantissaBits(to) > 0 && MantissaBits(from) > MantissaBits(to)) {
    const DType wide = WideType(from);
    const int dropped = program.AddConstant(wide, MantissaBits(wide) - MantissaBits(to));
    value = program.Apply("ClearLastBits", std::array{value, dropped}, wide);
  }
  return program.Cast(value, to);
}

// Adds the calls that compute `node`, and returns its result.
int Lower(LoopProgram& program, const NodeInfo& node, std::vector<int> operands) {
  const std::string_view op = node.op->name();
  const DType dtype = BaseType(node.output_types.front());
  if (op == "Cast") return LowerCast(program, operands[0], dtype, node.attr("Truncate").AsBool());
  if (op == "AddN") {
    if (operands.size() == 1) return program.Apply("Copy", operands, dtype);
    return std::accumulate(
        operands.begin() + 1, operands.end(), operands[0],
        [&](int sum, int next) { return program.Apply("Add", std::array{sum, next}, dtype); });
  }
  const DType last = program.dtype(operands.back());
  // These see a narrow integer widened, so they are told how many bits it had.
  if (op == "LeftShift" || op == "RightShift" || op == "PopulationCount") {
    operands.push_back(
        program.AddConstant(WideType(last), 8.0 * static_cast<double>(SizeOf(last))));
  }
  // A loop takes the op's float attributes, such as LeakyRelu's alpha, after its inputs.
  for (const AttrDef& attr : node.op->attrs()) {
    if (attr.kind != AttrKind::kFloat) continue;
    operands.push_back(program.AddConstant(WideType(last), node.attr(attr.name).AsFloat()));
  }
  return program.Apply(CanonicalElementwiseOp(op), operands, dtype);
}

Kernel BindProgram(BindContext& b, const LoopProgram& program) {
  Tape tape(program, b.output_shape(0));
  const int inputs = b.num_inputs();
  if (const simd::Loop loop = tape.only_loop()) {
    return LoopKernel{loop, b.output_shape(0).num_elements(), inputs > 1 ? 1 : 0,
                      inputs > 2 ? 2 : 0};
  }
  b.ReserveScratch(tape.ScratchBytes(b.pool()));
  return [inputs, outputs = b.num_outputs(), tape = std::move(tape)](KernelContext& k) {
    void** addresses = k.scratch<void*>();
    for (int i = 0; i < inputs; ++i) addresses[i] = const_cast<void*>(k.input(i));
    for (int i = 0; i < outputs; ++i) addresses[inputs + i] = k.output(i);
    tape.Run(addresses, k.pool());
  };
}

Kernel BindElementwise(BindContext& b) {
  // Only Equal and NotEqual make a scalar of more than that, when their operands do not broadcast.
  if (b.output_shape(0).is_scalar() && !b.input_shape(0).is_scalar()) {
    return [verdict = b.node().op->name() == "NotEqual"](KernelContext& k) {
      *k.output<bool>(0) = verdict;
    };
  }
  const OperandShapeFn align = b.node().op->operand_shape_function();
  LoopProgram program;
  std::vector<int> operands(b.num_inputs());
  for (int i = 0; i < b.num_inputs(); ++i) {
    const auto& [dtype, shape] = b.input(i);
    operands[i] =
        program.AddInput(dtype, align ? align(b.node(), i, shape, b.output_shape(0)) : shape);
  }
  program.MarkOutput(Lower(program, b.node(), std::move(operands)));
  return BindProgram(b, program);
}

Kernel BindFused(BindContext& b) {
  const FusedGroup& group = *b.fused_group();
  LoopProgram program;
  std::vector<int> values(group.num_inputs);  // the program's number for each of the group's
  for (int i = 0; i < group.num_inputs; ++i) {
    values[i] = program.AddInput(b.input(i).dtype, b.input_shape(i));
  }
  for (const FusedGroup::Member& member : group.members) {
    std::vector<int> operands = member.operands;
    for (int& operand : operands) operand = values[operand];
    program.BlameErrorsOn(member.node);
    try {
      values.push_back(Lower(program, *member.node, std::move(operands)));
    } catch (const Error& error) {
      throw Blame(error, *member.node);
    }
  }
  for (const int output : group.outputs) program.MarkOutput(values[output]);
  return BindProgram(b, program);
}

Kernel BindBitcast(BindContext& b) {
  return [bytes = b.output(0).bytes()](KernelContext& k) {
    std::memcpy(k.output(0), k.input(0), bytes);
  };
}

// The dtypes of `candidates` that are computed by one of `loops`.
DTypeSet Served(std::span<const simd::LoopDef> loops, DTypeSet candidates) {
  DTypeSet wide;
  for (const simd::LoopDef& def : loops) wide = wide | DTypeSet{def.operand};
  DTypeSet served;
  for (const DType dtype : candidates.ToVector()) {
    if (wide.contains(WideType(dtype))) served = served | DTypeSet{dtype};
  }
  return served;
}

void AddKernels(KernelRegistry& kernels) {
  for (const OpDef* op : OpRegistry::Global().All()) {
    const std::span<const simd::LoopDef> loops = LoopsOf(CanonicalElementwiseOp(op->name()));
    if (loops.empty()) continue;
    kernels.Add(op->name(), Served(loops, kPlainTypes), BindElementwise, /*fusable=*/true);
    // Strings cannot be the temporaries of a tape.
    if (!Served(loops, {DType::kString}).empty()) {
      kernels.Add(op->name(), {DType::kString}, BindElementwise);
    }
  }
  // TensorFlow refuses a cast that it lacks when it is run, and not when it is placed.
  kernels.Add("Cast", {DType::kString}, BindElementwise);
  kernels.Add("Bitcast", kNumberTypes, BindBitcast);
  kernels.Add("_Fused", kAllTypes, BindFused);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace

std::function<void(void*, const void*, ThreadPool&)> BindInPlace(std::string_view op, DType dtype,
                                                                 int64_t count) {
  LoopProgram program;
  const std::array operands = {program.AddInput(dtype, {count}), program.AddInput(dtype, {count})};
  program.MarkOutput(program.Apply(op, operands, BaseType(dtype)));
  if (count == 0) return [](void*, const void*, ThreadPool&) {};

  Tape tape(program, {count});
  if (const simd::Loop loop = tape.only_loop()) {
    return [loop, count](void* target, const void* operand, ThreadPool&) {
      loop(target, target, operand, nullptr, count);
    };
  }
  return [tape = std::move(tape)](void* target, const void* operand, ThreadPool& pool) {
    const std::shared_ptr<void> scratch = AllocateBytes(tape.ScratchBytes(pool));
    auto** addresses = static_cast<void**>(scratch.get());
    addresses[0] = target;
    addresses[1] = const_cast<void*>(operand);
    addresses[2] = target;
    tape.Run(addresses, pool);
  };
}

}  // namespace headrace
