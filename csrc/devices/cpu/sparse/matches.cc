// Kernels that match the elements of a sparse tensor with other elements, so that dense arithmetic
// can do the rest.
#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "devices/cpu/elementwise.h"
#include "devices/cpu/rows.h"
#include "devices/cpu/sparse/coordinates.h"
#include "devices/kernel_registry.h"

namespace headrace {
namespace {

constexpr int64_t kMissing = -1;

// For each point of the union, in order, its number in either operand.
struct Pairs {
  std::vector<int64_t> a;
  std::vector<int64_t> b;
};

Pairs Pair(const Coordinates& a, const Coordinates& b) {
  const std::vector<int64_t> a_order = a.Order();
  const std::vector<int64_t> b_order = b.Order();
  Pairs pairs;
  for (int64_t i = 0, j = 0; i < a.count() || j < b.count();) {
    const std::strong_ordering ordering = i == a.count() || j == b.count()
                                              ? (i == a.count()) <=> (j == b.count())
                                              : Compare(a[a_order[i]], b[b_order[j]]);
    pairs.a.push_back(ordering <= 0 ? a_order[i++] : kMissing);
    pairs.b.push_back(ordering >= 0 ? b_order[j++] : kMissing);
  }
  return pairs;
}

Tensor SelectOrZero(DType dtype, const void* values, std::span<const int64_t> positions) {
  Tensor selected(dtype, {std::ssize(positions)});
  std::memset(selected.data(), 0, selected.bytes());
  const Rows elements(dtype, 1);
  for (int64_t i = 0; i < std::ssize(positions); ++i) {
    if (positions[i] != kMissing) elements.Copy(values, positions[i], selected.data(), i);
  }
  return selected;
}

Kernel BindAlign(BindContext& b) {
  return [first = SparseInput(b, 0), second = SparseInput(b, 3)](KernelContext& k) {
    const SparseView x = first.Read(k);
    const SparseView y = second.Read(k);
    if (Compare(x.shape, y.shape) != 0) {
      throw InvalidArgument("The shapes ", Dims(x.shape), " and ", Dims(y.shape), " must be equal");
    }
    const auto [in_x, in_y] = Pair(x.indices, y.indices);
    Tensor indices(DType::kInt64, {std::ssize(in_x), x.indices.rank()});
    Tensor is_shared(DType::kBool, {std::ssize(in_x)});
    for (int64_t i = 0; i < std::ssize(in_x); ++i) {
      const Point point = in_x[i] != kMissing ? x.indices[in_x[i]] : y.indices[in_y[i]];
      std::ranges::copy(point, indices.data<int64_t>() + i * x.indices.rank());
      is_shared.data<bool>()[i] = in_x[i] != kMissing && in_y[i] != kMissing;
    }
    k.SetOutput(0, std::move(indices));
    k.SetOutput(1, SelectOrZero(first.dtype(), x.values, in_x));
    k.SetOutput(2, SelectOrZero(first.dtype(), y.values, in_y));
    k.SetOutput(3, std::move(is_shared));
  };
}

Kernel BindLookUp(BindContext& b) {
  return [table = b.input_shape(0), wanted = b.input_shape(2),
          dtype = b.input(1).dtype](KernelContext& k) {
    const auto [in_table, in_wanted] =
        Pair({k.input<int64_t>(0), table}, {k.input<int64_t>(2), wanted});
    std::vector<int64_t> positions(wanted.dim(0));
    for (size_t i = 0; i < in_table.size(); ++i) {
      if (in_wanted[i] != kMissing) positions[in_wanted[i]] = in_table[i];
    }
    k.SetOutput(0, SelectOrZero(dtype, k.input(1), positions));
  };
}

Kernel BindGroups(BindContext& b) {
  return [matrix = b.input_shape(0), axes = b.input(2),
          keep_dims = b.attr("keep_dims").AsBool()](KernelContext& k) {
    const Coordinates indices(k.input<int64_t>(0), matrix);
    const Point shape(k.input<int64_t>(1), indices.rank());
    indices.CheckWithin(shape);
    Dims is_reduced(shape.size());
    for (const int64_t axis : Tensor::Borrow(axes, k.input(2)).ToInts()) {
      is_reduced[CanonicalAxis(axis, indices.rank())] = 1;
    }
    const auto project = [&](Point point, int64_t stand_in, std::vector<int64_t>& to) {
      for (size_t axis = 0; axis < point.size(); ++axis) {
        if (is_reduced[axis] == 0 || keep_dims)
          to.push_back(is_reduced[axis] == 0 ? point[axis] : stand_in);
      }
    };
    std::vector<int64_t> group_shape;
    std::vector<int64_t> table;
    project(shape, 1, group_shape);
    for (int64_t i = 0; i < indices.count(); ++i) project(indices[i], 0, table);

    const Coordinates projected(table.data(), indices.count(), std::ssize(group_shape));
    std::vector<int64_t> firsts;
    for (const int64_t i : projected.Order()) {
      if (firsts.empty() || Compare(projected[i], projected[firsts.back()]) != 0)
        firsts.push_back(i);
      k.output<int64_t>(2)[i] = std::ssize(firsts) - 1;
    }
    k.SetOutput(0, projected.Select(firsts));
    k.SetOutput(1, Int64Vector(group_shape));
  };
}

// The step in `dense` along each axis of the shape that it is broadcast to.
Dims BroadcastStrides(const Shape& dense, Point target) {
  Dims strides(target.size());
  int64_t stride = 1;
  for (int back = 1; back <= dense.rank(); ++back) {
    const int64_t axis = std::ssize(target) - back;
    const int64_t size = dense.dim(-back);
    if (axis < 0 || (size != 1 && size != target[axis])) {
      throw InvalidArgument("Cannot broadcast shape ", dense, " to the sparse ", Dims(target));
    }
    strides[axis] = size == 1 ? 0 : stride;
    stride *= size;
  }
  return strides;
}

// Combines each stored element with the dense one at its place, by the binary op `op`.
Kernel BindCwise(BindContext& b, std::string_view op) {
  const TensorType result = b.output(0);
  b.ReserveScratch(result.bytes());
  return [input = SparseInput(b, 0), dense = b.input_shape(3), elements = Rows(result.dtype, 1),
          combine = BindInPlace(op, result.dtype, result.shape.num_elements())](KernelContext& k) {
    const SparseView x = input.Read(k);
    const Dims strides = BroadcastStrides(dense, x.shape);
    for (int64_t i = 0; i < x.indices.count(); ++i) {
      const Point point = x.indices[i];
      int64_t position = 0;
      for (size_t axis = 0; axis < point.size(); ++axis) position += point[axis] * strides[axis];
      elements.Copy(k.input(3), position, k.scratch(), i);
    }
    CopyElements(input.dtype(), x.values, k.output(0), x.indices.count());
    combine(k.output(0), k.scratch(), k.pool());
  };
}

void AddKernels(KernelRegistry& kernels) {
  constexpr DTypeSet kTypes = kRealTypes | kComplexTypes;
  kernels.Add("_SparseAlign", kTypes, BindAlign);
  kernels.Add("_SparseLookUp", kTypes, BindLookUp);
  kernels.Add("_SparseGroups", kAllTypes, BindGroups);
  kernels.Add("SparseDenseCwiseAdd", kTypes, [](BindContext& b) { return BindCwise(b, "Add"); });
  kernels.Add("SparseDenseCwiseMul", kTypes, [](BindContext& b) { return BindCwise(b, "Mul"); });
  kernels.Add("SparseDenseCwiseDiv", kTypes, [](BindContext& b) { return BindCwise(b, "Div"); });
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
