// Kernels that turn sparse tensors into strings or hashes, and back.
#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "base/hashes.h"
#include "devices/cpu/sparse/coordinates.h"
#include "devices/cpu/sparse/serialized.h"
#include "devices/kernel_registry.h"

namespace headrace {
namespace {

template <SparseSerializer (*kSerializer)(const BindContext&)>
Kernel BindSerialize(BindContext& b) {
  return [serialize = kSerializer(b)](KernelContext& k) { k.SetOutput(0, serialize(k)); };
}

Kernel BindDeserialize(BindContext& b) {
  return [format = b.input(0).dtype, batch = b.input_shape(0).Slice(0, -1),
          dtype = b.output(1).dtype](KernelContext& k) {
    OutputDeserialized(format, k.input(0), batch, dtype, k);
  };
}

// The int64 or string features of each example, from one input of a cross.
struct Column {
  std::string Text(int64_t i) const {
    return is_text ? static_cast<const std::string*>(values)[i]
                   : std::to_string(static_cast<const int64_t*>(values)[i]);
  }
  uint64_t Hash(int64_t i) const {
    return is_text ? Fingerprint64(static_cast<const std::string*>(values)[i])
                   : static_cast<const int64_t*>(values)[i];
  }

  bool is_text;
  const void* values;
  std::vector<std::vector<int64_t>> members;
};

// The finalizer of MurmurHash64A, over both.
uint64_t CombineHashes(uint64_t a, uint64_t b) {
  constexpr uint64_t kMultiplier = 0xc6a4'a793'5bd1'e995;
  const auto mix = [](uint64_t x) { return x ^ x >> 47; };
  return mix(mix((a ^ kMultiplier ^ mix(b * kMultiplier) * kMultiplier) * kMultiplier) *
             kMultiplier);
}

class Cross {
 public:
  explicit Cross(const BindContext& b)
      : dtype_(b.output(1).dtype),
        key_(b.attr("hash_key").AsInt()),
        buckets_(b.attr("num_buckets").AsInt()) {
    const int sparse = b.attr("N").AsInt();
    for (int i = 0; i < sparse; ++i) sparse_.emplace_back(b, i, sparse);
    for (int i = 3 * sparse; i < b.num_inputs(); ++i) dense_.push_back(b.input(i));
  }

  void operator()(KernelContext& k) const {
    const std::vector<Column> columns = ReadColumns(k);
    std::vector<int64_t> widths(columns[0].members.size(), 1);
    Dims shape = {std::ssize(widths), 0};
    int64_t count = 0;
    for (int64_t row = 0; row < shape[0]; ++row) {
      for (const Column& column : columns) {
        widths[row] = MultiplyDims(widths[row], std::ssize(column.members[row]));
      }
      count = AddDims(count, widths[row]);
      shape[1] = std::max(shape[1], widths[row]);
    }
    Tensor indices(DType::kInt64, {count, 2});
    Tensor values(dtype_, {count});
    for (int64_t row = 0, next = 0; row < shape[0]; ++row) {
      for (int64_t choice = 0; choice < widths[row]; ++choice, ++next) {
        indices.data<int64_t>()[2 * next] = row;
        indices.data<int64_t>()[2 * next + 1] = choice;
        Write(columns, row, choice, widths[row], values, next);
      }
    }
    k.SetOutput(0, std::move(indices));
    k.SetOutput(1, std::move(values));
    k.SetOutput(2, Int64Vector(shape));
  }

 private:
  std::vector<Column> ReadColumns(const KernelContext& k) const {
    std::vector<Column> columns;
    for (const SparseInput& input : sparse_) {
      const SparseView x = input.Read(k);
      columns.push_back({input.dtype() == DType::kString, x.values, MembersByRow(x)});
    }
    int input = 3 * std::ssize(sparse_);
    for (const auto& [dtype, shape] : dense_) {
      std::vector<std::vector<int64_t>> members(shape.dim(0));
      for (int64_t i = 0; i < shape.num_elements(); ++i) members[i / shape.dim(1)].push_back(i);
      columns.push_back({dtype == DType::kString, k.input(input++), std::move(members)});
    }
    for (const Column& column : columns) {
      MergeDims(std::ssize(column.members), std::ssize(columns[0].members));
    }
    return columns;
  }

  // Among the choices of a row, the last column changes fastest.
  void Write(std::span<const Column> columns, int64_t row, int64_t choice, int64_t choices,
             const Tensor& values, int64_t position) const {
    uint64_t hash = key_;
    for (const Column& column : columns) {
      const std::vector<int64_t>& members = column.members[row];
      choices /= std::ssize(members);
      const int64_t member = members[choice / choices % std::ssize(members)];
      if (dtype_ == DType::kInt64) {
        hash = CombineHashes(hash, column.Hash(member));
      } else {
        values.data<std::string>()[position] +=
            (&column == columns.data() ? "" : "_X_") + column.Text(member);
      }
    }
    if (dtype_ == DType::kInt64)
      values.data<uint64_t>()[position] = hash % (buckets_ > 0 ? buckets_ : INT64_MAX);
  }

  DType dtype_;
  uint64_t key_;
  int64_t buckets_;
  std::vector<SparseInput> sparse_;
  std::vector<TensorType> dense_;
};

void AddKernels(KernelRegistry& kernels) {
  constexpr DTypeSet kTypes = kPlainTypes | DTypeSet{DType::kString};
  kernels.Add("SerializeSparse", kTypes, BindSerialize<WholeSerializer>);
  kernels.Add("SerializeManySparse", kTypes, BindSerialize<RowSerializer>);
  kernels.Add("DeserializeSparse", kTypes, BindDeserialize);
  kernels.Add("DeserializeManySparse", kTypes, BindDeserialize);
  kernels.Add("SparseCross", kTypes, [](BindContext& b) -> Kernel { return Cross(b); });
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
