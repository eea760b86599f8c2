// Kernels that read at indices which are themselves data. A thread writes one element.
#include <algorithm>

#include "devices/gpu/kernel_text.h"
#include "devices/kernel_registry.h"

namespace headrace::gpu {
namespace {

// Inputs 0 and 1 are `x` and `indices`.
KernelText GatherText(const BindContext& b) {
  // A handle does not fix the dtype of its variable.
  if (b.input(0).dtype != b.output(0).dtype)
    throw InvalidArgument("Cannot gather ", b.output(0).dtype, " from a variable of ",
                          b.input(0).dtype);
  return KernelText(b, b.output(0).dtype).Input("x", 0).Input("indices", 1).Output("y");
}

// Defines `index` as element `pick` of the indices, or leaves if that is not below `limit`.
std::string TakeIndex(const BindContext& b, KernelText& text, std::string_view limit) {
  return StrCat(
      "const i64 index = indices[pick];\nif (index < 0 || index >= ", limit, ") {\ny[i] = 0;\n",
      text.Report({b.shared_node(), DescribeBadIndex}, "pick", "index", limit), "\nreturn;\n}\n");
}

// The params are a list of tables. Each member of the batch has its own tables and indices.
Kernel BindGather(BindContext& b) {
  const Shape& params = b.input_shape(0);
  const Shape& indices = b.input_shape(1);
  const int batch_rank = params.rank() - 1 + indices.rank() - b.output_shape(0).rank();
  const int axis =
      b.num_inputs() == 3 ? CanonicalAxis(b.input_value(2).ToInts()[0], params.rank()) : batch_rank;
  KernelText text = GatherText(b);
  text.Size("tables", params.Slice(batch_rank, axis).num_elements()).Size("rows", params.dim(axis));
  text.Size("picks", indices.Slice(batch_rank).num_elements())
      .Size("width", params.Slice(axis + 1).num_elements());
  const std::string take = TakeIndex(b, text, "rows");
  return text.ForEach(b.output_shape(0).num_elements(),
                      StrCat(R"(
const Index table = i / width / picks, pick = table / tables * picks + i / width % picks;
)",
                             take, "y[i] = x[(table * rows + (Index)index) * width + i % width];"));
}

Kernel BindGatherNd(BindContext& b) {
  const Shape& params = b.input_shape(0);
  const int64_t depth = b.input_shape(1).dim(-1);
  KernelText text = GatherText(b).Size("width", params.Slice(depth).num_elements());
  std::string body = "Index row = 0;\n";
  for (int64_t axis = 0; axis < depth; ++axis) {
    const std::string size = StrCat("size", axis);
    text.Size(size, params.dim(axis));
    body += StrCat("{\nconst Index pick = i / width * ", depth, " + ", axis, ";\n",
                   TakeIndex(b, text, size), "row = row * ", size, " + (Index)index;\n}\n");
  }
  return text.ForEach(b.output_shape(0).num_elements(),
                      body + "y[i] = x[row * width + i % width];");
}

Kernel BindReverseSequence(BindContext& b) {
  const Shape& shape = b.input_shape(0);
  const int64_t time_axis = b.attr("seq_dim").AsInt();
  const int64_t batch_axis = b.attr("batch_dim").AsInt();
  KernelText text = GatherText(b);
  text.Size("steps", shape.dim(time_axis))
      .Size("time_stride", shape.Slice(time_axis + 1).num_elements());
  text.Size("batch", shape.dim(batch_axis))
      .Size("batch_stride", shape.Slice(batch_axis + 1).num_elements());
  const auto describe = [](const Fault& fault, const NodeInfo& /*node*/) {
    return StrCat("seq_lengths[", fault.position, "] = ", fault.value, " is not in [0, ",
                  fault.limit, "]");
  };
  const std::string report = text.Report({b.shared_node(), describe}, "member", "length", "steps");
  return text.ForEach(shape.num_elements(), StrCat(R"(
const Index time = i / time_stride % steps, member = i / batch_stride % batch;
i64 length = indices[member];
if (length < 0 || length > steps) { )",
                                                   report, R"( length = 0; }
y[i] = x[time < length ? i + (length - 1 - 2 * time) * time_stride : i];)"));
}

Kernel BindOneHot(BindContext& b) {
  const auto& [dtype, shape] = b.output(0);
  const int axis = CanonicalAxis(b.attr("axis").AsInt(), shape.rank());
  return KernelText(b, dtype)
      .Input("indices", 0)
      .Input("on", 2)
      .Input("off", 3)
      .Output("y")
      .Size("depth", shape.dim(axis))
      .Size("inner", shape.Slice(axis + 1).num_elements())
      .ForEach(shape.num_elements(), R"(
const i64 hot = indices[i / inner / depth * inner + i % inner];
y[i] = hot == i / inner % depth ? on[0] : off[0];)");
}

void AddKernels(KernelRegistry& kernels) {
  for (const char* op : {"Gather", "GatherV2", "ResourceGather"})
    kernels.Add(op, {.dtypes = kGpuTypes, .bind = BindGather, .site = Site::kWithTable});
  for (const char* op : {"GatherNd", "ResourceGatherNd"})
    kernels.Add(op, {.dtypes = kGpuTypes, .bind = BindGatherNd, .site = Site::kWithTable});
  kernels.Add("ReverseSequence", kGpuTypes, BindReverseSequence);
  kernels.Add("OneHot", kGpuTypes, BindOneHot);
}

const KernelFamily kFamily(kGpu, AddKernels);

}  // namespace
}  // namespace headrace::gpu
