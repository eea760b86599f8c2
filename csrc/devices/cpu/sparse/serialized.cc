#include "devices/cpu/sparse/serialized.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "devices/cpu/rows.h"
#include "devices/cpu/sparse/coordinates.h"
#include "graph/tensor_proto.h"

namespace headrace {
namespace {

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

}  // namespace

SparseSerializer WholeSerializer(const BindContext& b) {
  return [types = std::vector{b.input(0), b.input(1), b.input(2)}](const KernelContext& k) {
    Tensor serialized(DType::kString, {3});
    for (int i = 0; i < 3; ++i) {
      serialized.data<std::string>()[i] = EncodeTensor(Tensor::Borrow(types[i], k.input(i)));
    }
    return serialized;
  };
}

SparseSerializer RowSerializer(const BindContext& b) {
  return [input = SparseInput(b, 0)](const KernelContext& k) {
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
    return serialized;
  };
}

// The axes of the batch come first, and each of the others fits the largest member.
void OutputDeserialized(const std::string* strings, const Shape& batch, DType dtype,
                        KernelContext& k) {
  if (batch.num_elements() == 0) throw InvalidArgument("There is nothing to deserialize");
  const Rows elements(dtype, 1);
  std::vector<Decoded> members;
  int64_t count = 0;
  for (int64_t i = 0; i < batch.num_elements(); ++i) {
    const Decoded& member = members.emplace_back(strings + 3 * i, dtype);
    member.shape.shape().Merge(members[0].shape.shape());
    count += member.values.num_elements();
  }
  const int64_t rank = members[0].shape.num_elements();
  Dims shape = batch.dims();
  shape.resize(shape.size() + rank);
  Tensor indices(DType::kInt64, {count, std::ssize(shape)});
  Tensor values(dtype, {count});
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
}

}  // namespace headrace
