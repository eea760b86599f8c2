// Softmax, and the cross entropy of its result. A team takes a row, which stays in the cache for
// its three passes.
#include "devices/gpu/kernels/teams.h"
#include "devices/kernel_registry.h"

namespace headrace::gpu {
namespace {

// `text` defines LOGIT, for column `j` of row `team`. In `finish` the row has `top`, its maximum,
// and `sum`, that of exp(LOGIT - top).
Kernel BindRows(KernelText& text, int64_t rows, int64_t columns, std::string_view finish) {
  const Teams teams(rows, columns, true);
  teams.DeclareIn(text);
  text.Size("columns", columns);
  text.Define("#define EACH_COLUMN for (Index j = lane; team < teams && j < columns; j += lanes)");
  return text.InGroups(teams.groups(), StrCat(R"(
SHARED T tops[GROUP_SIZE], sums[GROUP_SIZE];
const Index group = GROUP;)",
                                              kFindTeam, R"(
T top = -INF, sum = 0;
EACH_COLUMN top = top < LOGIT ? LOGIT : top;
ACROSS_TEAM(tops, top, a < b ? b : a);
EACH_COLUMN sum += exp(LOGIT - top);
ACROSS_TEAM(sums, sum, a + b);
const T scale = 1 / sum, log_sum = log(sum);
const Index row = team * columns;
)",
                                              finish));
}

template <bool kLog>
Kernel BindSoftmax(BindContext& b) {
  const auto& [dtype, shape] = b.input(0);
  KernelText text(b, dtype);
  text.Input("x", 0).Output("y").Define("#define LOGIT x[team * columns + j]");
  return BindRows(text, shape.num_elements() / shape.dim(-1), shape.dim(-1),
                  kLog ? "EACH_COLUMN y[row + j] = LOGIT - top - log_sum;"
                       : "EACH_COLUMN y[row + j] = exp(LOGIT - top) * scale;");
}

// An input of rank two or less, as a matrix of the size that it broadcasts to.
void DeclareMatrix(KernelText& text, const BindContext& b, int input, const std::string& name) {
  const Shape& shape = b.input_shape(input);
  const int64_t columns = shape.rank() > 0 ? shape.dim(-1) : 1;
  text.Input(name, input).Size(name + "_row", shape.rank() == 2 && shape.dim(0) > 1 ? columns : 0);
  text.Size(name + "_column", columns > 1 ? 1 : 0);
  text.Define(StrCat("#define ", ToUpper(name), ' ', name, "[team * ", name, "_row + j * ", name,
                     "_column]"));
}

Kernel BindCrossEntropy(BindContext& b) {
  KernelText text(b, b.output(0).dtype);
  DeclareMatrix(text, b, 0, "logit");
  DeclareMatrix(text, b, 1, "label");
  text.Output("losses", 0).Output("backprop", 1);
  return BindRows(text, b.output_shape(1).dim(0), b.output_shape(1).dim(1), R"(
SHARED T shares[GROUP_SIZE];
T loss = 0;
EACH_COLUMN {
  loss += LABEL * (log_sum - (LOGIT - top));
  backprop[row + j] = exp(LOGIT - top) * scale - LABEL;
}
ACROSS_TEAM(shares, loss, a + b);
if (team < teams && lane == 0) losses[team] = loss;)");
}

std::string DescribeBadLabel(const Fault& fault, const NodeInfo& /*node*/) {
  return StrCat("Received a label value of ", fault.value, " for row ", fault.position,
                ", which is outside the valid range of [0, ", fault.limit, ")");
}

Kernel BindSparseCrossEntropy(BindContext& b) {
  KernelText text(b, b.output(0).dtype);
  text.Input("x", 0).Input("labels", 1).Output("losses", 0).Output("backprop", 1);
  text.Define("#define LOGIT x[team * columns + j]");
  const std::string report =
      text.Report({b.shared_node(), DescribeBadLabel}, "team", "label", "columns");
  return BindRows(text, b.input_shape(0).dim(0), b.input_shape(0).dim(1),
                  StrCat(R"(
if (team >= teams) return;
const i64 label = labels[team];
EACH_COLUMN backprop[row + j] = exp(LOGIT - top) * scale - (j == label ? 1 : 0);
if (lane != 0) return;
const int is_valid = label >= 0 && label < columns;
losses[team] = is_valid ? log_sum - (x[row + label] - top) : 0;
if (!is_valid) )",
                         report));
}

void AddKernels(KernelRegistry& kernels) {
  kernels.Add("Softmax", kGpuFloatTypes, BindSoftmax<false>);
  kernels.Add("LogSoftmax", kGpuFloatTypes, BindSoftmax<true>);
  kernels.Add("SoftmaxCrossEntropyWithLogits", kGpuFloatTypes, BindCrossEntropy);
  kernels.Add("SparseSoftmaxCrossEntropyWithLogits", kGpuFloatTypes, BindSparseCrossEntropy);
}

const KernelFamily kFamily(kGpu, AddKernels);

}  // namespace
}  // namespace headrace::gpu
