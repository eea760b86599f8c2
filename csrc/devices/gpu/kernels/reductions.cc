// Sum and its kin, their running forms, and the positions of extremes.
#include "devices/common/reduced_axes.h"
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

template <Rule kRule>
Kernel BindReduction(BindContext& b) {
  return Reduce(b, {.rule = kRule, .is_reduced = NamedAxes(b)});
}

Kernel BindMean(BindContext& b) {
  return Reduce(b, {.is_reduced = NamedAxes(b),
                    .divisor = b.input_shape(0).num_elements() / b.output_shape(0).num_elements()});
}

Kernel BindBiasAddGrad(BindContext& b) { return Reduce(b, {.is_reduced = AllButChannels(b)}); }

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

// Each member of a team has a stretch of a line, and starts from the totals of those before it.
template <Rule kRule>
Kernel BindScan(BindContext& b) {
  const auto& [dtype, shape] = b.input(0);
  const int axis = CanonicalAxis(b.input_value(1).ToInts()[0], shape.rank());
  const int64_t inner = shape.Slice(axis + 1).num_elements();
  const Teams teams(shape.num_elements() / shape.dim(axis), shape.dim(axis), inner == 1);
  KernelText text(b, dtype);
  teams.DeclareIn(text);
  text.Define(RuleText(kRule, dtype))
      .Input("x", 0)
      .Output("y")
      .Size("length", shape.dim(axis))
      .Size("inner", inner);
  text.Size("exclusive", b.attr("exclusive").AsBool()).Size("reverse", b.attr("reverse").AsBool());
  text.Define(
      "#define AT ((team / inner * length + (reverse ? length - 1 - j : j)) * inner + team % "
      "inner)");
  text.Define("#define TAKE(value) { const T a = total, b = value; total = COMBINED; }");
  return text.InGroups(teams.groups(), StrCat(R"(
SHARED T totals[GROUP_SIZE];
const Index group = GROUP;)",
                                              kFindTeam, R"(
const Index stretch = (length + lanes - 1) / lanes, first = lane * stretch;
const Index end = team < teams ? min(first + stretch, length) : 0;
T total = IDENTITY;
for (Index j = first; j < end; ++j) TAKE(x[AT])
totals[THREAD] = total;
BARRIER;
total = IDENTITY;
for (int back = lane; back > 0; --back) TAKE(totals[THREAD - back * lane_step])
for (Index j = first; j < end; ++j) {
  const T before = total;
  TAKE(x[AT])
  y[AT] = exclusive ? before : total;
})"));
}

// `value` counts the infinities in its low half, and the NaNs in its high one.
std::string DescribeNumerics(const Fault& fault, const NodeInfo& node) {
  const bool has_nan = fault.value >> 32 != 0;
  const bool has_inf = static_cast<uint32_t>(fault.value) != 0;
  return StrCat(node.attr("message").AsString(), " : Tensor had ",
                !has_nan   ? "Inf"
                : !has_inf ? "NaN"
                           : "Inf and NaN",
                " values");
}

Kernel BindCheckNumerics(BindContext& b) {
  const auto& [dtype, shape] = b.input(0);
  const Place found = Place::Scratch(b, DType::kInt64, 1);
  const Reduction count = {.shape = {shape.num_elements()},
                           .is_reduced = {1},
                           .element = "x[at] != x[at] ? (i64)1 << 32 : fabs(x[at]) == INF"};
  KernelText copy(b, dtype);
  copy.Input("x", 0).Output("y").Reads("found", found);
  const std::string report = copy.Report({b.shared_node(), DescribeNumerics}, "0", "found[0]");
  return InTurn(
      {count.Bind(b, KernelText(b, DType::kInt64).Input("x", 0), found),
       copy.ForEach(shape.num_elements(), "y[i] = x[i];\nif (i == 0 && found[0] != 0) " + report)});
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
  kernels.Add("Cumsum", kGpuNumberTypes, BindScan<Rule::kSum>);
  kernels.Add("Cumprod", kGpuNumberTypes, BindScan<Rule::kProduct>);
  kernels.Add("CheckNumerics", kGpuFloatTypes, BindCheckNumerics);
  kernels.Add("ArgMax", kGpuNumberTypes, BindSearch</*kLargest=*/true>);
  kernels.Add("ArgMin", kGpuNumberTypes, BindSearch</*kLargest=*/false>);
}

const KernelFamily kFamily(kGpu, AddKernels);

}  // namespace
}  // namespace headrace::gpu
