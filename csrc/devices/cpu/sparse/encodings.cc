// Kernels that turn sparse tensors into strings or hashes, and back.
#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "base/hashes.h"
#include "devices/cpu/rows.h"
#include "devices/cpu/sparse/coordinates.h"
#include "devices/kernel_registry.h"
#include "graph/tensor_proto.h"

namespace headrace {
namespace {

// The numbers of the elements in each slice along axis 0.
std::vector<std::vector<int64_t>> MembersByRow(const SparseView& x) {
  std::vector<std::vector<int64_t>> members(x.shape[0]);
  for (int64_t i = 0; i < x.indices.count(); ++i) members[x.indices[i][0]].push_back(i);
  return members;
}

Kernel BindSerialize(BindContext& b) {
  return [types = std::vector{b.input(0), b.input(1), b.input(2)}](KernelContext& k) {
    for (int i = 0; i < 3; ++i) {
      k.output<std::string>(0)[i] = EncodeTensor(Tensor::Borrow(types[i], k.input(i)));
    }
  };
}

Kernel BindSerializeMany(BindContext& b) {
  return [input = SparseInput(b, 0)](KernelContext& k) {
    const SparseView x = input.Read(k);
    const int64_t rank = x.indices.rank() - 1;
    Tensor serialized(DType::kString, {x.shape[0], 3});
    std::string* next = serialized.data<std::string>();
    for (const std::vector<int64_t>& members : MembersByRow(x)) {
      const Tensor indices(DType::kInt64, {std::ssize(members), rank});
      for (int64_t i = 0; i < std::ssize(members); ++i) {
        std::ranges::copy(x.indices[members[i]].subspan(1), indices.data<int64_t>() + i * rank);
      }
      *next++ = EncodeTensor(indices);
      *next++ = EncodeTensor(Rows(input.dtype(), 1).Select(x.values, members));
      *next++ = EncodeTensor(Int64Vector(x.shape.subspan(1)));
    }
    k.SetOutput(0, std::move(serialized));
  };
}

struct Decoded {
  Decoded(const std::string* parts, DType dtype)
      : indices(DecodeTensor(parts[0])),
        values(DecodeTensor(parts[1])),
        shape(DecodeTensor(parts[2])) {
    if (values.type() != TensorType{dtype, {values.num_elements()}} ||
        shape.type() != TensorType{DType::kInt64, {shape.num_elements()}} ||
        indices.type() !=
            TensorType{DType::kInt64, {values.num_elements(), shape.num_elements()}}) {
      throw InvalidArgument(indices.type(), ", ", values.type(), " and ", shape.type(),
                            " do not make a sparse tensor of ", dtype);
    }
  }

  Tensor indices;
  Tensor values;
  Tensor shape;
};

// The axes of the batch come first, and each of the others fits the largest member.
Kernel BindDeserialize(BindContext& b) {
  const Shape batch = b.input_shape(0).Slice(0, -1);
  if (batch.num_elements() == 0) throw InvalidArgument("There is nothing to deserialize");
  return [batch, elements = Rows(b.output(1).dtype, 1)](KernelContext& k) {
    std::vector<Decoded> members;
    int64_t count = 0;
    for (int64_t i = 0; i < batch.num_elements(); ++i) {
      const Decoded& member =
          members.emplace_back(k.input<std::string>(0) + 3 * i, elements.dtype());
      member.shape.shape().Merge(members[0].shape.shape());
      count += member.values.num_elements();
    }
    const int64_t rank = members[0].shape.num_elements();
    Dims shape = batch.dims();
    shape.resize(shape.size() + rank);
    Tensor indices(DType::kInt64, {count, std::ssize(shape)});
    Tensor values(elements.dtype(), {count});
    int64_t* coordinate = indices.data<int64_t>();
    Dims place(batch.dims().size());
    int64_t next = 0;
    for (const Decoded& member : members) {
      for (int64_t i = 0; i < member.values.num_elements(); ++i) {
        coordinate = std::copy_n(member.indices.data<int64_t>() + i * rank, rank,
                                 std::ranges::copy(place, coordinate).out);
        elements.Copy(member.values.data(), i, values.data(), next++);
      }
      for (int64_t axis = 0; axis < rank; ++axis) {
        int64_t& size = shape[batch.rank() + axis];
        size = std::max(size, member.shape.data<int64_t>()[axis]);
      }
      for (int axis = batch.rank() - 1; axis >= 0 && ++place[axis] == shape[axis]; --axis) {
        place[axis] = 0;
      }
    }
    k.SetOutput(0, std::move(indices));
    k.SetOutput(1, std::move(values));
    k.SetOutput(2, Int64Vector(shape));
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
  kernels.Add("SerializeSparse", kTypes, BindSerialize);
  kernels.Add("SerializeManySparse", kTypes, BindSerializeMany);
  kernels.Add("DeserializeSparse", kTypes, BindDeserialize);
  kernels.Add("DeserializeManySparse", kTypes, BindDeserialize);
  kernels.Add("SparseCross", kTypes, [](BindContext& b) -> Kernel { return Cross(b); });
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
