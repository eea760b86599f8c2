// Kernels that read rows at indices which are themselves data.
#include <algorithm>
#include <vector>

#include "devices/cpu/rows.h"
#include "devices/kernel_registry.h"

namespace headrace {
namespace {

// A handle does not fix the dtype of its variable.
void CheckGatheredType(const BindContext& b) {
  if (b.input(0).dtype != b.output(0).dtype) {
    throw InvalidArgument("Cannot gather ", b.output(0).dtype, " from a variable of ",
                          b.input(0).dtype);
  }
}

Kernel BindGather(BindContext& b) {
  const Shape& params = b.input_shape(0);
  const Shape& indices = b.input_shape(1);
  CheckGatheredType(b);
  const int batch_rank = params.rank() - 1 + indices.rank() - b.output_shape(0).rank();
  const int axis =
      b.num_inputs() == 3 ? CanonicalAxis(b.input_value(2).ToInts()[0], params.rank()) : batch_rank;
  // The params are a list of tables. Each member of the batch has its own tables and indices.
  const int64_t tables = params.Slice(0, axis).num_elements();
  const int64_t tables_per_member = params.Slice(batch_rank, axis).num_elements();
  const int64_t table_rows = params.dim(axis);
  const int64_t picks = indices.Slice(batch_rank).num_elements();
  const Rows rows(b.output(0).dtype, params.Slice(axis + 1).num_elements());
  return [=, index_type = b.input(1)](KernelContext& k) {
    const Indices index(index_type.dtype, k.input(1));
    // Checked first, so that the index which is reported does not depend on the threads.
    for (int64_t i = 0; i < index_type.shape.num_elements(); ++i) index.Checked(i, table_rows);
    const void* from = k.input(0);
    void* to = k.output(0);
    k.pool().ParallelRanges(tables * picks, rows.copy_nanos(), [&](int64_t row, int64_t end) {
      for (int64_t table = row / picks; row < end; ++table) {
        const int64_t shift = (table / tables_per_member - table) * picks;
        const int64_t ahead = rows.rows_ahead();
        for (const int64_t stop = std::min(end, (table + 1) * picks); row < stop; ++row) {
          if (row + ahead < stop)
            rows.Prefetch(from, table * table_rows + index[row + shift + ahead]);
          rows.Copy(from, table * table_rows + index[row + shift], to, row);
        }
      }
    });
  };
}

Kernel BindGatherNd(BindContext& b) {
  CheckGatheredType(b);
  const Shape& params = b.input_shape(0);
  const int64_t depth = b.input_shape(1).dim(-1);
  return [rows = Rows(b.output(0).dtype, params.Slice(depth).num_elements()),
          sizes = params.Slice(0, depth).dims(), index_type = b.input(1).dtype,
          count = b.input_shape(1).Slice(0, -1).num_elements()](KernelContext& k) {
    const Indices index(index_type, k.input(1));
    for (int64_t i = 0; i < count; ++i) {
      rows.Copy(k.input(0), index.CheckedTuple(i, sizes), k.output(0), i);
    }
  };
}

Kernel BindDynamicPartition(BindContext& b) {
  const Shape row_shape = b.input_shape(0).Slice(b.input_shape(1).rank());
  return [row_shape, rows = Rows(b.input(0).dtype, row_shape.num_elements()),
          count = b.input_shape(1).num_elements(), parts = b.num_outputs()](KernelContext& k) {
    const Indices part_of(DType::kInt32, k.input(1));
    std::vector<std::vector<int64_t>> members(parts);
    for (int64_t i = 0; i < count; ++i) members[part_of.Checked(i, parts)].push_back(i);
    for (int i = 0; i < parts; ++i) k.SetOutput(i, rows.Select(k.input(0), members[i], row_shape));
  };
}

Kernel BindReverseSequence(BindContext& b) {
  const Shape& shape = b.input_shape(0);
  const int64_t time_axis = b.attr("seq_dim").AsInt();
  const int64_t batch_axis = b.attr("batch_dim").AsInt();
  // Whatever follows both axes moves as one row.
  const int64_t end_axis = std::max(time_axis, batch_axis) + 1;
  return [rows = Rows(b.input(0).dtype, shape.Slice(end_axis).num_elements()),
          count = shape.Slice(0, end_axis).num_elements(), steps = shape.dim(time_axis),
          time_stride = shape.Slice(time_axis + 1, end_axis).num_elements(),
          batch_stride = shape.Slice(batch_axis + 1, end_axis).num_elements(),
          batch = shape.dim(batch_axis), index_type = b.input(1).dtype](KernelContext& k) {
    const Indices lengths(index_type, k.input(1));
    for (int64_t i = 0; i < batch; ++i) {
      if (lengths[i] < 0 || lengths[i] > steps) {
        throw InvalidArgument("seq_lengths[", i, "] = ", lengths[i], " is not in [0, ", steps, "]");
      }
    }
    k.pool().ParallelRanges(count, 10 + rows.copy_nanos(), [&](int64_t row, int64_t end) {
      for (; row < end; ++row) {
        const int64_t time = row / time_stride % steps;
        const int64_t length = lengths[row / batch_stride % batch];
        const int64_t distance = time < length ? length - 1 - 2 * time : 0;
        rows.Copy(k.input(0), row + distance * time_stride, k.output(0), row);
      }
    });
  };
}

void AddKernels(KernelRegistry& kernels) {
  for (const char* op : {"Gather", "GatherV2", "ResourceGather"}) {
    kernels.Add(op, kAllTypes, BindGather);
  }
  for (const char* op : {"GatherNd", "ResourceGatherNd"}) kernels.Add(op, kAllTypes, BindGatherNd);
  kernels.Add("ReverseSequence", kAllTypes, BindReverseSequence);
  kernels.Add("DynamicPartition", kAllTypes, BindDynamicPartition);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
