// Sum and its kin, and the positions of extremes.
#include "devices/gpu/kernels/teams.h"
#include "devices/kernel_registry.h"

namespace headrace::gpu {
namespace {

using Rule = Reduction::Rule;

Kernel Reduce(BindContext& b, Reduction reduction) {
  reduction.shape = b.input_shape(0);
  if (b.input(0).dtype == DType::kBool) reduction.element = "x[at] != 0";
  return reduction.Bind(b, KernelText(b, b.output(0).dtype).Input("x", 0), Place::Output(b));
}

Dims NamedAxes(const BindContext& b) {
  const int rank = b.input_shape(0).rank();
  Dims is_reduced(rank);
  for (const int64_t axis : b.input_value(1).ToInts()) is_reduced[CanonicalAxis(axis, rank)] = 1;
  return is_reduced;
}

template <Rule kRule>
Kernel BindReduction(BindContext& b) {
  return Reduce(b, {.rule = kRule, .is_reduced = NamedAxes(b)});
}

Kernel BindMean(BindContext& b) {
  return Reduce(b, {.is_reduced = NamedAxes(b),
                    .divisor = b.input_shape(0).num_elements() / b.output_shape(0).num_elements()});
}

Kernel BindBiasAddGrad(BindContext& b) {
  const int rank = b.input_shape(0).rank();
  Dims is_reduced(rank, 1);
  is_reduced[b.attr("data_format").AsString() == "NCHW" ? 1 : rank - 1] = 0;
  return Reduce(b, {.is_reduced = is_reduced});
}

Kernel BindL2Loss(BindContext& b) {
  return Reduce(
      b,
      {.is_reduced = Dims(b.input_shape(0).rank(), 1), .element = "x[at] * x[at]", .divisor = 2});
}

// A team finds the extreme, and then the first place that has it. NaN never wins.
template <bool kLargest>
Kernel BindSearch(BindContext& b) {
  const auto& [dtype, shape] = b.input(0);
  const int64_t named = b.input_value(1).ToInts()[0];
  const int axis = CanonicalAxis(named, shape.rank());
  if (shape.dim(axis) == 0)
    throw InvalidArgument("Reduction axis ", named, " is empty in shape ", shape);
  const int64_t inner = shape.Slice(axis + 1).num_elements();
  const Teams teams(b.output_shape(0).num_elements(), shape.dim(axis), inner == 1);
  KernelText text(b, dtype);
  teams.DeclareIn(text);
  text.Define(StrCat("#define WORST ", Extreme(dtype, kLargest), "\n#define OUTDOES ",
                     kLargest ? '>' : '<'));
  text.Input("x", 0).Output("y").Size("length", shape.dim(axis)).Size("inner", inner);
  return text.InGroups(teams.groups(), StrCat(R"(
SHARED T values[GROUP_SIZE];
SHARED Index positions[GROUP_SIZE];
const Index group = GROUP;)",
                                              kFindTeam, R"(
T own = WORST;
Index position = 0;
for (Index j = lane; team < teams && j < length; j += lanes) {
  const T value = x[(team / inner * length + j) * inner + team % inner];
  if (value OUTDOES own) { own = value; position = j; }
}
T best = own;
ACROSS_TEAM(values, best, b OUTDOES a ? b : a);
if (own != best) position = length;
{
  typedef Index T;
  ACROSS_TEAM(positions, position, b < a ? b : a);
}
if (team < teams && lane == 0) y[team] = position;)"));
}

void AddKernels(KernelRegistry& kernels) {
  kernels.Add("Sum", kGpuNumberTypes, BindReduction<Rule::kSum>);
  kernels.Add("Mean", kGpuNumberTypes, BindMean);
  kernels.Add("Prod", kGpuNumberTypes, BindReduction<Rule::kProduct>);
  kernels.Add("Max", kGpuNumberTypes, BindReduction<Rule::kMax>);
  kernels.Add("Min", kGpuNumberTypes, BindReduction<Rule::kMin>);
  // These two have no attribute `T`, so the dtype of their axes selects the kernel.
  kernels.Add("Any", kIndexTypes, BindReduction<Rule::kMax>);
  kernels.Add("All", kIndexTypes, BindReduction<Rule::kMin>);
  kernels.Add("BiasAddGrad", kGpuNumberTypes, BindBiasAddGrad);
  kernels.Add("L2Loss", kGpuFloatTypes, BindL2Loss);
  kernels.Add("ArgMax", kGpuNumberTypes, BindSearch</*kLargest=*/true>);
  kernels.Add("ArgMin", kGpuNumberTypes, BindSearch</*kLargest=*/false>);
}

const KernelFamily kFamily(kGpu, AddKernels);

}  // namespace
}  // namespace headrace::gpu
