// Kernels that move the elements of sparse tensors about, whatever their dtype.
#include <algorithm>
#include <utility>
#include <vector>

#include "devices/cpu/rows.h"
#include "devices/cpu/sparse/coordinates.h"
#include "devices/kernel_registry.h"

namespace headrace {
namespace {

// Sets outputs 0 and 1.
void SetInOrder(KernelContext& k, const Coordinates& indices, DType dtype, const void* values) {
  const std::vector<int64_t> order = indices.Order();
  k.SetOutput(0, indices.Select(order));
  k.SetOutput(1, Rows(dtype, 1).Select(values, order));
}

// The dense shape plays no part, so that programs which give a wrong one still work.
Kernel BindReorder(BindContext& b) {
  return [matrix = b.input_shape(0), dtype = b.input(1).dtype](KernelContext& k) {
    SetInOrder(k, {k.input<int64_t>(0), matrix}, dtype, k.input(1));
  };
}

// `wanted` with its -1, if it has one, replaced.
Dims CompleteShape(const Shape& old_shape, Point wanted) {
  Dims sizes(wanted);
  if (int64_t* open = std::ranges::find(sizes, -1); open != sizes.end()) {
    *open = 1;
    *open = old_shape.num_elements() / std::max<int64_t>(Shape(sizes).num_elements(), 1);
  }
  if (Shape(sizes).num_elements() != old_shape.num_elements()) {
    throw InvalidArgument("Cannot reshape a sparse tensor of shape ", old_shape, " to ",
                          Dims(wanted));
  }
  return sizes;
}

Kernel BindReshape(BindContext& b) {
  return [matrix = b.input_shape(0), rank = b.input_shape(2).dim(0)](KernelContext& k) {
    const Coordinates indices(k.input<int64_t>(0), matrix);
    const Dims old_sizes(Point(k.input<int64_t>(1), indices.rank()));
    indices.CheckWithin(old_sizes);
    const Dims sizes = CompleteShape(Shape(old_sizes), Point(k.input<int64_t>(2), rank));
    std::ranges::copy(sizes, k.output<int64_t>(1));
    const Indices old_indices(DType::kInt64, k.input(0));
    for (int64_t i = 0; i < indices.count(); ++i) {
      int64_t rest = old_indices.CheckedTuple(i, old_sizes);
      for (int64_t axis = rank - 1; axis >= 0; --axis) {
        k.output<int64_t>(0)[i * rank + axis] = rest % sizes[axis];
        rest /= sizes[axis];
      }
    }
  };
}

Kernel BindConcat(BindContext& b) {
  const int parts = b.num_inputs() / 3;
  std::vector<SparseInput> inputs;
  inputs.reserve(parts);
  for (int i = 0; i < parts; ++i) inputs.emplace_back(b, i, parts);
  const Shape matrix = b.output_shape(0);
  const int axis = CanonicalAxis(b.attr("concat_dim").AsInt(), matrix.dim(1));
  return [=, elements = Rows(b.output(1).dtype, 1)](KernelContext& k) {
    const Tensor indices(DType::kInt64, matrix);
    const Tensor values(elements.dtype(), {matrix.dim(0)});
    Dims shape(inputs[0].Read(k).shape);
    shape[axis] = 0;
    int64_t next = 0;
    for (const SparseInput& input : inputs) {
      const SparseView part = input.Read(k);
      const int64_t start = std::exchange(shape[axis], part.shape[axis]);
      if (Compare(shape, part.shape) != 0) {
        throw InvalidArgument("Cannot join shape ", Dims(part.shape), " to ",
                              Dims(inputs[0].Read(k).shape), " along axis ", axis);
      }
      shape[axis] = AddDims(start, part.shape[axis]);
      for (int64_t i = 0; i < part.indices.count(); ++i, ++next) {
        int64_t* point = indices.data<int64_t>() + next * part.indices.rank();
        std::ranges::copy(part.indices[i], point);
        point[axis] += start;
        elements.Copy(part.values, i, values.data(), next);
      }
    }
    SetInOrder(k, {indices.data<int64_t>(), matrix}, values.dtype(), values.data());
    k.SetOutput(2, Int64Vector(shape));
  };
}

// Sets the outputs first, first + step and first + 2 * step to the elements `kept`, which lie in
// the box of shape `size` at `start`.
void SetPart(KernelContext& k, int first, int step, const SparseView& whole, DType dtype,
             std::span<const int64_t> kept, Point start, Point size) {
  Tensor indices = whole.indices.Select(kept);
  int64_t* coordinate = indices.data<int64_t>();
  for (size_t i = 0; i < kept.size(); ++i) {
    for (const int64_t offset : start) *coordinate++ -= offset;
  }
  k.SetOutput(first, std::move(indices));
  k.SetOutput(first + step, Rows(dtype, 1).Select(whole.values, kept));
  k.SetOutput(first + 2 * step, Int64Vector(size));
}

Kernel BindSlice(BindContext& b) {
  return [input = SparseInput(b, 0)](KernelContext& k) {
    const SparseView whole = input.Read(k);
    const Point start(k.input<int64_t>(3), whole.shape.size());
    Dims size(Point(k.input<int64_t>(4), whole.shape.size()));
    for (size_t axis = 0; axis < size.size(); ++axis) {
      if (start[axis] < 0 || size[axis] < 0) {
        throw InvalidArgument("The start and the size of a sparse slice must not be negative");
      }
      size[axis] = std::clamp<int64_t>(whole.shape[axis] - start[axis], 0, size[axis]);
    }
    const auto is_inside = [&](Point point) {
      for (size_t axis = 0; axis < point.size(); ++axis) {
        if (point[axis] < start[axis] || point[axis] - start[axis] >= size[axis]) return false;
      }
      return true;
    };
    std::vector<int64_t> kept;
    for (int64_t i = 0; i < whole.indices.count(); ++i) {
      if (is_inside(whole.indices[i])) kept.push_back(i);
    }
    SetPart(k, 0, 1, whole, input.dtype(), kept, start, size);
  };
}

// If the axis does not divide evenly, the first parts are longer by one.
Kernel BindSplit(BindContext& b) {
  return [input = SparseInput(b, 1), parts = b.num_outputs() / 3](KernelContext& k) {
    const SparseView whole = input.Read(k);
    const int axis = CanonicalAxis(*k.input<int64_t>(0), whole.indices.rank());
    const int64_t shorter = whole.shape[axis] / parts;
    const int64_t longer_parts = whole.shape[axis] % parts;
    if (shorter == 0) {
      throw InvalidArgument("Cannot split an axis of size ", whole.shape[axis], " in ", parts);
    }
    std::vector<std::vector<int64_t>> members(parts);
    for (int64_t i = 0; i < whole.indices.count(); ++i) {
      const int64_t at = whole.indices[i][axis];
      members[at < longer_parts * shorter + longer_parts ? at / (shorter + 1)
                                                         : (at - longer_parts) / shorter]
          .push_back(i);
    }
    Dims start(whole.shape.size());
    Dims size(whole.shape);
    for (int part = 0; part < parts; ++part) {
      size[axis] = shorter + (part < longer_parts ? 1 : 0);
      SetPart(k, part, parts, whole, input.dtype(), members[part], start, size);
      start[axis] += size[axis];
    }
  };
}

// The rows come in order, and the elements of each keep theirs.
Kernel BindFillEmptyRows(BindContext& b) {
  return [input = SparseInput(b, 0), elements = Rows(b.input(1).dtype, 1)](KernelContext& k) {
    const SparseView x = input.Read(k);
    const int64_t rows = x.shape[0];
    const int64_t rank = x.indices.rank();
    Tensor is_empty(DType::kBool, {rows});
    std::vector<int64_t> next(rows);  // first each row's length, then its next free place
    for (int64_t i = 0; i < x.indices.count(); ++i) ++next[x.indices[i][0]];
    const int64_t count = x.indices.count() + std::ranges::count(next, 0);

    Tensor indices = Tensor::Filled(DType::kInt64, {count, rank}, 0);
    Tensor values(elements.dtype(), {count});
    for (int64_t row = 0, place = 0; row < rows; ++row) {
      const int64_t length = std::exchange(next[row], place);
      is_empty.data<bool>()[row] = length == 0;
      if (length == 0) {
        indices.data<int64_t>()[place * rank] = row;
        elements.Copy(k.input(3), 0, values.data(), place++);
      }
      place += length;
    }
    for (int64_t i = 0; i < x.indices.count(); ++i) {
      const int64_t place = k.output<int64_t>(3)[i] = next[x.indices[i][0]]++;
      std::ranges::copy(x.indices[i], indices.data<int64_t>() + place * rank);
      elements.Copy(x.values, i, values.data(), place);
    }
    k.SetOutput(0, std::move(indices));
    k.SetOutput(1, std::move(values));
    k.SetOutput(2, std::move(is_empty));
  };
}

void AddKernels(KernelRegistry& kernels) {
  kernels.Add("SparseReorder", kAllTypes, BindReorder);
  kernels.Add("SparseReshape", kAllTypes, BindReshape);
  kernels.Add("SparseConcat", kAllTypes, BindConcat);
  kernels.Add("SparseSlice", kAllTypes, BindSlice);
  kernels.Add("SparseSplit", kAllTypes, BindSplit);
  kernels.Add("SparseFillEmptyRows", kAllTypes, BindFillEmptyRows);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
