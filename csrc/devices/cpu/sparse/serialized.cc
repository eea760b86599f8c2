#include "devices/cpu/sparse/serialized.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "devices/cpu/rows.h"
#include "devices/cpu/sparse/coordinates.h"
#include "devices/cpu/variants.h"
#include "graph/tensor_proto.h"

namespace headrace {
namespace {

DType FormatOf(const BindContext& b) {
  return b.output(0).dtype == DType::kVariant ? DType::kVariant : DType::kString;
}

void WritePart(const Tensor& part, const Tensor& parts, int64_t i) {
  if (parts.dtype() == DType::kString) {
    parts.data<std::string>()[i] = EncodeTensorContent(part);
  } else {
    parts.data<Handle>()[i] = std::make_shared<Box>(std::vector{part.Clone()});
  }
}

Tensor ReadPart(DType format, const void* parts, int64_t i) {
  if (format == DType::kString) return DecodeTensor(static_cast<const std::string*>(parts)[i]);
  const Box& box = Box::In(static_cast<const Handle*>(parts)[i]);
  if (box.tensors.size() != 1) throw InvalidArgument("The variant is no part of a sparse tensor");
  return box.tensors[0];
}

struct Decoded {
  Decoded(DType format, const void* parts, int64_t first, DType dtype)
      : indices(ReadPart(format, parts, first)),
        values(ReadPart(format, parts, first + 1)),
        shape(ReadPart(format, parts, first + 2)) {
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
  return [types = std::vector{b.input(0), b.input(1), b.input(2)},
          format = FormatOf(b)](const KernelContext& k) {
    Tensor serialized(format, {3});
    for (int i = 0; i < 3; ++i) WritePart(Tensor::Borrow(types[i], k.input(i)), serialized, i);
    return serialized;
  };
}

SparseSerializer RowSerializer(const BindContext& b) {
  return [input = SparseInput(b, 0), format = FormatOf(b)](const KernelContext& k) {
    const SparseView x = input.Read(k);
    const int64_t rank = x.indices.rank() - 1;
    Tensor serialized(format, {x.shape[0], 3});
    int64_t next = 0;
    for (const std::vector<int64_t>& members : MembersByRow(x)) {
      const Tensor indices(DType::kInt64, {std::ssize(members), rank});
      for (int64_t i = 0; i < std::ssize(members); ++i) {
        std::ranges::copy(x.indices[members[i]].subspan(1), indices.data<int64_t>() + i * rank);
      }
      WritePart(indices, serialized, next++);
      WritePart(Rows(input.dtype(), 1).Select(x.values, members), serialized, next++);
      WritePart(Int64Vector(x.shape.subspan(1)), serialized, next++);
    }
    return serialized;
  };
}

// The axes of the batch come first, and each of the others fits the largest member.
void OutputDeserialized(DType format, const void* parts, const Shape& batch, DType dtype,
                        KernelContext& k) {
  if (batch.num_elements() == 0) throw InvalidArgument("There is nothing to deserialize");
  const Rows elements(dtype, 1);
  std::vector<Decoded> members;
  int64_t count = 0;
  for (int64_t i = 0; i < batch.num_elements(); ++i) {
    const Decoded& member = members.emplace_back(format, parts, 3 * i, dtype);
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
