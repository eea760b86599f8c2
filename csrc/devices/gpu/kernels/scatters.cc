// Kernels that write rows at indices which are themselves data, into a new tensor or a variable.
#include <limits>

#include "devices/common/scatter_rules.h"
#include "devices/gpu/kernels/formulas.h"
#include "devices/gpu/kernels/row_updates.h"
#include "devices/kernel_registry.h"
#include "devices/variable.h"

namespace headrace::gpu {
namespace {

// An expression of the target `a` and the update `b`.
std::string_view RuleOf(const BindContext& b, DType dtype) {
  const std::string_view op = ScatterRuleOf(b.node()).op;
  return op.empty() ? "b" : FindFormula(op, dtype).value;
}

RowUpdates Combining(BindContext& b, const RowUpdates::Indices& indices, int updates, Place target,
                     std::string_view rule, bool is_one_value = false) {
  KernelText text(b, target.dtype);
  text.Writes("target", target).Input("updates", updates).Size("step", is_one_value ? 0 : 1);
  return {
      b, indices, text,
      StrCat("const T a = target[at], b = updates[(pick * width + column) * step];\ntarget[at] = ",
             rule, ';')};
}

// The last axis of the indices names a slice.
RowUpdates::Indices Tuples(const BindContext& b, int input) {
  return {input, b.input_shape(input).Slice(0, -1).num_elements(), b.input_shape(input).dim(-1)};
}

// Fills the output with `start`, and combines the updates with that.
Kernel CombineAnew(BindContext& b, const RowUpdates::Indices& indices, int updates,
                   std::string_view rule, double start) {
  const TensorType& result = b.output(0);
  const Launch fill = KernelText(b, result.dtype)
                          .Output("y")
                          .Number("start", result.dtype, start)
                          .ForEach(result.shape.num_elements(), "y[i] = start;");
  return [=, rows = Combining(b, indices, updates, Place::Output(b), rule)](KernelContext& k) {
    fill(k);
    rows.Run(k, result.shape);
  };
}

// The extreme of no rows is the nearest finite number to an infinity.
Kernel BindSegments(BindContext& b) {
  const std::string& op = b.node().op->name();
  const RowUpdates::Indices ids = {
      .input = 1, .count = b.input_shape(1).num_elements(), .skips_negative = true};
  if (op.ends_with("Sum")) return CombineAnew(b, ids, 0, "a + b", 0);
  if (op.ends_with("Prod")) return CombineAnew(b, ids, 0, "a * b", 1);
  const double largest = b.output(0).dtype == DType::kFloat32 ? std::numeric_limits<float>::max()
                                                              : std::numeric_limits<double>::max();
  return CombineAnew(b, ids, 0, RuleOf(b, b.output(0).dtype),
                     op.ends_with("Max") ? -largest : largest);
}

Kernel BindScatterNd(BindContext& b) { return CombineAnew(b, Tuples(b, 0), 1, "a + b", 0); }

Kernel BindTensorScatter(BindContext& b) {
  return [rows = Combining(b, Tuples(b, 1), 2, Place::Output(b), RuleOf(b, b.output(0).dtype)),
          result = b.output(0), memory = b.memory()](KernelContext& k) {
    memory->Copy(k.output(0), k.input(0), result.bytes());
    rows.Run(k, result.shape);
  };
}

template <bool kByTuples>
Kernel BindScatter(BindContext& b) {
  const Shape picks = kByTuples ? b.input_shape(1).Slice(0, -1) : b.input_shape(1);
  const RowUpdates::Indices indices =
      kByTuples ? Tuples(b, 1) : RowUpdates::Indices{1, picks.num_elements()};
  const TensorType& updates = b.input(2);
  const bool is_one_value = !kByTuples && updates.shape.is_scalar();
  const RowUpdates rows = Combining(b, indices, 2, Place::Passed(updates.dtype),
                                    RuleOf(b, updates.dtype), is_one_value);
  // The variable's shape is known only when the kernel runs.
  return [=, variable = b.variable(0), memory = b.memory()](KernelContext& k) {
    const Variable::Update target(*variable, updates.dtype, /*exclusive=*/false, memory);
    target.shape().WithRankAtLeast(indices.depth);
    if (!is_one_value) ExpectUpdatesFit(updates.shape, picks, indices.depth, target.shape());
    rows.Run(k, target.shape(), std::array<const void*, 1>{target.data()});
  };
}

void AddKernels(KernelRegistry& kernels) {
  for (const char* rule : {"Sum", "Prod", "Max", "Min"})
    kernels.Add(StrCat("UnsortedSegment", rule), kGpuFloatTypes, BindSegments);
  kernels.Add("ScatterNd", kGpuFloatTypes, BindScatterNd);
  for (const ScatterRule& rule : kScatterRules) {
    if (rule.has_tuple_form)
      kernels.Add(StrCat("TensorScatter", rule.suffix), kGpuFloatTypes, BindTensorScatter);
    for (const char* prefix : {"Scatter", "ResourceScatter"}) {
      kernels.Add(StrCat(prefix, rule.suffix), kGpuFloatTypes, BindScatter<false>);
      if (rule.has_tuple_form)
        kernels.Add(StrCat(prefix, "Nd", rule.suffix), kGpuFloatTypes, BindScatter<true>);
    }
  }
}

const KernelFamily kFamily(kGpu, AddKernels);

}  // namespace
}  // namespace headrace::gpu
