// Kernels that compute their elements from positions and shapes.
#include <algorithm>
#include <utility>
#include <vector>

#include "devices/cpu/rows.h"
#include "devices/cpu/strided_copy.h"
#include "devices/kernel_registry.h"
#include "graph/shape_context.h"

namespace headrace {
namespace {

class BoundShapes : public ShapeContext {
 public:
  BoundShapes(const BindContext& b, std::span<const ValueFacts* const> inputs)
      : ShapeContext(b.node(), inputs), bound_(b) {}

  const Tensor* input_value(int i) override {
    return bound_.input_value(i).present() ? &bound_.input_value(i) : nullptr;
  }

 private:
  const BindContext& bound_;
};

// For ops whose shape function works out every element of the results.
Kernel BindInferredValues(BindContext& b) {
  std::vector<ValueFacts> facts(b.num_inputs());
  std::vector<const ValueFacts*> inputs(b.num_inputs());
  for (int i = 0; i < b.num_inputs(); ++i) {
    facts[i] = {b.input(i).dtype, b.input_shape(i)};
    inputs[i] = &facts[i];
  }
  std::vector<Tensor> values;
  for (const ValueFacts& output : BoundShapes(b, inputs).Infer()) {
    values.push_back(output.KnownValue());
    if (!values.back().present()) throw InvalidArgument("A size does not fit in ", output.dtype);
  }
  return [values = std::move(values)](KernelContext& k) {
    for (int i = 0; i < std::ssize(values); ++i) {
      CopyElements(values[i].dtype(), values[i].data(), k.output(i), values[i].num_elements());
    }
  };
}

Kernel BindIdentityN(BindContext& b) {
  std::vector<TensorType> types(b.num_inputs());
  for (int i = 0; i < b.num_inputs(); ++i) types[i] = b.output(i);
  return [types = std::move(types)](KernelContext& k) {
    for (int i = 0; i < std::ssize(types); ++i) {
      CopyElements(types[i].dtype, k.input(i), k.output(i), types[i].shape.num_elements());
    }
  };
}

// For integers T is unsigned: i * delta may wrap around, though the sum always fits.
template <typename T>
Kernel BindRange(BindContext& b) {
  return [start = *b.input_value(0).data<T>(), delta = *b.input_value(2).data<T>(),
          count = b.output_shape(0).num_elements()](KernelContext& k) {
    T* result = k.output<T>(0);
    result[0] = start;
    for (int64_t i = 1; i < count; ++i) result[i] = start + static_cast<T>(i) * delta;
  };
}

template <typename T>
Kernel BindLinSpace(BindContext& b) {
  return [last = b.output_shape(0).num_elements() - 1](KernelContext& k) {
    const T start = *k.input<T>(0);
    const T stop = *k.input<T>(1);
    const T step = (stop - start) / static_cast<T>(last);
    T* result = k.output<T>(0);
    result[last] = stop;
    result[0] = start;
    for (int64_t i = 1; i < last; ++i) result[i] = start + step * static_cast<T>(i);
  };
}

template <typename T>
Kernel BindInvertPermutation(BindContext& b) {
  return [count = b.output_shape(0).num_elements()](KernelContext& k) {
    const Indices order(kDTypeOf<T>, k.input(0));
    T* inverse = k.output<T>(0);
    std::fill_n(inverse, count, -1);
    for (int64_t i = 0; i < count; ++i) {
      T& slot = inverse[order.Checked(i, count)];
      if (slot != -1) throw InvalidArgument(order[i], " occurs twice in a permutation");
      slot = static_cast<T>(i);
    }
  };
}

Kernel BindOneHot(BindContext& b) {
  const TensorType& result = b.output(0);
  const int axis = CanonicalAxis(b.attr("axis").AsInt(), result.shape.rank());
  return [fill = Repeater(result.dtype, result.shape.num_elements()),
          elements = Rows(result.dtype, 1), outer = result.shape.Slice(0, axis).num_elements(),
          depth = result.shape.dim(axis), inner = result.shape.Slice(axis + 1).num_elements(),
          index_type = b.input(0).dtype](KernelContext& k) {
    fill(k.input(3), k.output(0), k.pool());
    const Indices indices(index_type, k.input(0));
    for (int64_t i = 0, at = 0; i < outer; ++i) {
      for (int64_t j = 0; j < inner; ++j, ++at) {
        const int64_t hot = index_type == DType::kUInt8 ? k.input<uint8_t>(0)[at] : indices[at];
        if (hot < 0 || hot >= depth) continue;
        elements.Copy(k.input(2), 0, k.output(0), (i * depth + hot) * inner + j);
      }
    }
  };
}

void AddKernels(KernelRegistry& kernels) {
  for (const char* op : {"Shape", "ShapeN", "VariableShape", "Size", "Rank", "BroadcastArgs",
                         "BroadcastGradientArgs", "ConcatOffset"}) {
    kernels.Add(op, kAllTypes, BindInferredValues);
  }
  kernels.Add("IdentityN", kAllTypes, BindIdentityN);
  kernels.Add("Range", {DType::kInt32}, BindRange<uint32_t>);
  kernels.Add("Range", {DType::kInt64}, BindRange<uint64_t>);
  kernels.Add("Range", {DType::kFloat32}, BindRange<float>);
  kernels.Add("Range", {DType::kFloat64}, BindRange<double>);
  kernels.Add("LinSpace", {DType::kFloat32}, BindLinSpace<float>);
  kernels.Add("LinSpace", {DType::kFloat64}, BindLinSpace<double>);
  kernels.Add("InvertPermutation", {DType::kInt32}, BindInvertPermutation<int32_t>);
  kernels.Add("InvertPermutation", {DType::kInt64}, BindInvertPermutation<int64_t>);
  kernels.Add("OneHot", kAllTypes, BindOneHot);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
