// Kernels that find elements by their values.
#include <string>
#include <utility>
#include <vector>

#include "devices/cpu/keys.h"
#include "devices/cpu/rows.h"
#include "devices/kernel_registry.h"

namespace headrace {
namespace {

Tensor IndexVector(DType dtype, std::span<const int64_t> values) {
  return Tensor::FromInts(dtype, {std::ssize(values)}, values);
}

// A tensor as [outer, count, inner], whose slices along the middle axis are compared.
struct Slices {
  int64_t outer;
  int64_t count;
  int64_t inner;
};

// Numbers the distinct slices, as Numbering does elements.
std::vector<int64_t> NumberSlices(DType dtype, const void* data, Slices slices) {
  const auto [outer, count, inner] = slices;
  std::vector<int64_t> elements = Numbering(dtype).Number(data, outer * count * inner);
  if (outer * inner == 1) return elements;
  std::vector<std::string> spellings(count);
  for (int64_t run = 0; inner > 0 && run < outer * count; ++run) {
    spellings[run % count].append(reinterpret_cast<const char*>(&elements[run * inner]),
                                  inner * sizeof(int64_t));
  }
  return Numbering(DType::kString).Number(spellings.data(), count);
}

Kernel BindUnique(BindContext& b) {
  const Shape& shape = b.input_shape(0);
  const Dims axes = b.num_inputs() == 2 ? b.input_value(1).ToInts() : Dims();
  const int axis = axes.empty() ? 0 : CanonicalAxis(axes[0], shape.rank());
  const Slices slices = {shape.Slice(0, axis).num_elements(), shape.dim(axis),
                         shape.Slice(axis + 1).num_elements()};
  return [=, rows = Rows(b.input(0).dtype, slices.inner), index_type = b.output(1).dtype,
          has_counts = b.num_outputs() == 3](KernelContext& k) {
    const std::vector<int64_t> numbers = NumberSlices(rows.dtype(), k.input(0), slices);
    std::vector<int64_t> firsts;
    std::vector<int64_t> counts(slices.count);
    for (int64_t i = 0; i < slices.count; ++i) {
      if (counts[numbers[i]]++ == 0) firsts.push_back(i);
    }
    const int64_t distinct = std::ssize(firsts);
    counts.resize(distinct);
    Tensor y(rows.dtype(), shape.WithDim(axis, distinct));
    for (int64_t outer = 0; y.num_elements() > 0 && outer < slices.outer; ++outer) {
      for (int64_t i = 0; i < distinct; ++i) {
        rows.Copy(k.input(0), outer * slices.count + firsts[i], y.data(), outer * distinct + i);
      }
    }
    k.SetOutput(0, std::move(y));
    k.SetOutput(1, IndexVector(index_type, numbers));
    if (has_counts) k.SetOutput(2, IndexVector(index_type, counts));
  };
}

Kernel BindListDiff(BindContext& b) {
  return [x = b.input(0), y = b.input(1), index_type = b.output(1).dtype](KernelContext& k) {
    Numbering numbering(x.dtype);
    numbering.Number(k.input(1), y.shape.num_elements());
    const int64_t excluded = numbering.size();
    const std::vector<int64_t> numbers = numbering.Number(k.input(0), x.shape.num_elements());
    std::vector<int64_t> kept;
    for (int64_t i = 0; i < std::ssize(numbers); ++i) {
      if (numbers[i] >= excluded) kept.push_back(i);
    }
    k.SetOutput(0, Rows(x.dtype, 1).Select(k.input(0), kept));
    k.SetOutput(1, IndexVector(index_type, kept));
  };
}

// The positions of the elements that are not zero.
std::vector<int64_t> FindNonzero(const TensorType& type, const void* data) {
  const int64_t count = type.shape.num_elements();
  const int64_t parts = kComplexTypes.contains(type.dtype) ? 2 : 1;
  std::vector<int64_t> found(count * parts);
  WriteKeys(type.dtype, data, found);
  int64_t size = 0;
  for (int64_t i = 0; i < count; ++i) {
    const bool is_set = (found[i * parts] | found[i * parts + parts - 1]) != 0;
    found[size] = i;  // over a key that has been read
    size += static_cast<int64_t>(is_set);
  }
  found.resize(size);
  return found;
}

Kernel BindWhere(BindContext& b) {
  return [type = b.input(0)](KernelContext& k) {
    const std::vector<int64_t> found = FindNonzero(type, k.input(0));
    const Dims& sizes = type.shape.dims();
    const int rank = type.shape.rank();
    Tensor coordinates(DType::kInt64, {std::ssize(found), rank});
    for (int64_t i = 0; i < std::ssize(found) && rank > 0; ++i) {
      int64_t* row = coordinates.data<int64_t>() + i * rank;
      row[0] = found[i];
      for (int axis = rank - 1; axis > 0; --axis) {
        row[axis] = row[0] % sizes[axis];
        row[0] /= sizes[axis];
      }
    }
    k.SetOutput(0, std::move(coordinates));
  };
}

Kernel BindUnravelIndex(BindContext& b) {
  return [result = b.output(0), sizes_type = b.input(1),
          count = b.input_shape(0).num_elements()](KernelContext& k) {
    const Dims sizes = Tensor::Borrow(sizes_type, k.input(1)).ToInts();
    const Shape shape(sizes);
    if (!shape.is_known()) throw InvalidArgument("The sizes ", sizes, " must not be negative");
    const Indices positions(result.dtype, k.input(0));
    std::vector<int64_t> coordinates(result.shape.num_elements());
    for (int64_t i = 0; i < count; ++i) {
      int64_t rest = positions.Checked(i, shape.num_elements());
      for (int axis = shape.rank() - 1; axis >= 0; --axis) {
        coordinates[axis * count + i] = rest % sizes[axis];
        rest /= sizes[axis];
      }
    }
    k.SetOutput(0, Tensor::FromInts(result.dtype, result.shape, coordinates));
  };
}

void AddKernels(KernelRegistry& kernels) {
  for (const char* op : {"Unique", "UniqueV2", "UniqueWithCounts", "UniqueWithCountsV2"}) {
    kernels.Add(op, kComparableTypes, BindUnique);
  }
  kernels.Add("ListDiff", kComparableTypes, BindListDiff);
  kernels.Add("Where", kPlainTypes, BindWhere);
  kernels.Add("UnravelIndex", kIndexTypes, BindUnravelIndex);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
