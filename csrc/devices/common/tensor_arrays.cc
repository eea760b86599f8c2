// Kernels of the TensorArray ops.
#include <vector>

#include "base/copy_bytes.h"
#include "devices/common/tensor_array.h"
#include "devices/device.h"
#include "devices/kernel_registry.h"

namespace headrace {
namespace {

Kernel BindArray(BindContext& b) {
  const TensorArray::Options options = {
      .element = {b.attr("dtype").AsType(), b.attr("element_shape").AsShape()},
      .grows = b.attr("dynamic_size").AsBool(),
      .clears_after_read = b.attr("clear_after_read").AsBool(),
      .has_identical_shapes = b.attr("identical_element_shapes").AsBool(),
      .is_shared = b.attr("_is_shared").AsBool(),
      .memory = b.device().shared_memory()};
  return [options, spares = SpareBlocksOf(b.device())](KernelContext& k) {
    *k.output<Handle>(0) = std::make_shared<TensorArray>(options, *k.input<int32_t>(0), spares);
    *k.output<float>(1) = 0;
  };
}

Kernel BindGradients(BindContext& b) {
  const Shape leading = b.num_inputs() > 2 ? Shape(b.input_value(2).ToInts()) : Shape();
  return [leading, source = b.attr("source").AsString()](KernelContext& k) {
    auto& array = ResourceOf<TensorArray>(k);
    const auto lock = array.Open();
    // The handle keeps alive the array that owns the gradients.
    *k.output<Handle>(0) = Handle(*k.input<Handle>(0), &array.Gradients(source, leading));
    *k.output<float>(1) = 0;
  };
}

// A write is a scatter to one index.
Kernel BindScatter(BindContext& b) {
  return [count = static_cast<size_t>(b.input_shape(1).num_elements()), dtype = b.input(2).dtype,
          shape = b.input_shape(2).Slice(b.input_shape(1).rank()),
          memory = b.memory()](KernelContext& k) {
    auto& array = ResourceOf<TensorArray>(k);
    const auto lock = array.Open(dtype);
    array.Write({k.input<int32_t>(1), count}, shape, memory, k.input(2), k.pool());
    *k.output<float>(0) = 0;
  };
}

void CheckLengths(std::span<const int64_t> lengths, int64_t rows) {
  int64_t total = 0;
  for (const int64_t length : lengths) {
    if (length < 0) throw InvalidArgument("A length must be >= 0, but is ", length);
    total = AddDims(total, length);
  }
  if (total != rows)
    throw InvalidArgument("The lengths add up to ", total, ", but the value has ", rows, " rows");
}

Kernel BindSplit(BindContext& b) {
  return [type = b.input(1), count = b.input_shape(2).num_elements(),
          memory = b.memory()](KernelContext& k) {
    const std::span lengths(k.input<int64_t>(2), count);
    CheckLengths(lengths, type.shape.dim(0));
    auto& array = ResourceOf<TensorArray>(k);
    const auto lock = array.Open(type.dtype);
    if (count < array.size() || (count > array.size() && !array.grows())) {
      throw InvalidArgument("The TensorArray has size ", array.size(), ", but there are ", count,
                            " lengths");
    }
    const char* from = k.input<char>(1);
    for (int32_t index = 0; index < count; ++index) {
      const Shape shape = type.shape.WithDim(0, lengths[index]);
      array.Write({&index, 1}, shape, memory, from, k.pool());
      from += shape.num_elements() * array.element_bytes();
    }
    *k.output<float>(0) = 0;
  };
}

[[gnu::noinline]] void Read(KernelContext& k, TensorArray& array, const TensorType& planned,
                            Accelerator* memory) {
  const TensorArray::Element element = array.Read(*k.input<int32_t>(1));
  GiveOutput(k, 0, planned, *element.shape, memory,
             [&](void* to) { array.CopyOut(element, memory, to); });
}

Kernel BindRead(BindContext& b) {
  const bool is_host_scalar =
      b.output_shape(0).is_scalar() && IsPlain(b.output(0).dtype) && b.memory() == nullptr;
  return [is_host_scalar, planned = b.output(0), memory = b.memory()](KernelContext& k) {
    auto& array = ResourceOf<TensorArray>(k);
    const auto lock = array.Open(planned.dtype);
    const void* scalar = is_host_scalar ? array.TryToReadScalar(*k.input<int32_t>(1)) : nullptr;
    if (scalar == nullptr) return Read(k, array, planned, memory);
    CopyBytes(k.output(0), scalar, array.element_bytes());
  };
}

Kernel BindRow(BindContext& b) {
  return [size = b.input_shape(0).dim(0), bytes = b.output(0).bytes(),
          memory = b.memory()](KernelContext& k) {
    const int32_t index = *k.input<int32_t>(1);
    if (index < 0 || index >= size) TensorArray::RefuseToRead(index, size);
    const char* row = k.input<char>(0) + index * bytes;
    if (memory != nullptr) return memory->Copy(k.output(0), row, bytes);
    CopyBytes(k.output(0), row, bytes);
  };
}

void GiveJoined(KernelContext& k, const TensorArray& array,
                const std::vector<TensorArray::Element>& elements, const TensorType& planned,
                const Shape& shape, Accelerator* memory) {
  if (!shape.is_known()) {
    throw Unimplemented("There are no elements to join, and the shape of the result, ", shape,
                        ", is not fully defined. Give the TensorArray an element_shape.");
  }
  GiveOutput(k, 0, planned, shape, memory, [&](void* result) {
    char* to = static_cast<char*>(result);
    for (const TensorArray::Element& element : elements) {
      array.CopyOut(element, memory, to);
      to += element.shape->num_elements() * array.element_bytes();
    }
  });
}

// Adds what `seen` tells to `shape`, which all the elements share.
void Agree(Shape& shape, const Shape& seen, int64_t index) {
  if (shape == seen) return;
  if (!shape.IsCompatibleWith(seen)) {
    throw InvalidArgument("TensorArray has inconsistent shapes: index ", index, " has ", seen,
                          " where ", shape, " was expected");
  }
  shape = seen;
}

Kernel BindGather(BindContext& b) {
  return [planned = b.output(0), count = b.input_shape(1).num_elements(),
          declared = b.attr("element_shape").AsShape(), memory = b.memory()](KernelContext& k) {
    auto& array = ResourceOf<TensorArray>(k);
    const auto lock = array.Open(planned.dtype);
    array.ExpectElements(declared);
    Shape shape = count == 0 ? array.element_shape().Merge(planned.shape.Slice(1)) : declared;
    std::vector<TensorArray::Element> elements;
    elements.reserve(count);
    for (const int32_t index : std::span(k.input<int32_t>(1), count))
      Agree(shape, *elements.emplace_back(array.Read(index)).shape, index);
    GiveJoined(k, array, elements, planned, Shape{count}.Concat(shape), memory);
  };
}

Kernel BindConcat(BindContext& b) {
  return [planned = b.output(0), declared = b.attr("element_shape_except0").AsShape(),
          memory = b.memory()](KernelContext& k) {
    auto& array = ResourceOf<TensorArray>(k);
    const auto lock = array.Open(planned.dtype);
    Tensor lengths(DType::kInt64, {array.size()});
    std::vector<TensorArray::Element> elements;
    Shape row = declared;
    int64_t rows = 0;
    for (int32_t index = 0; index < array.size(); ++index) {
      const Shape& shape = *elements.emplace_back(array.Read(index)).shape;
      if (shape.is_scalar())
        throw InvalidArgument("Scalars can be stacked, but not concatenated: see index ", index);
      Agree(row, shape.Slice(1), index);
      rows = AddDims(rows, shape.dim(0));
      lengths.data<int64_t>()[index] = shape.dim(0);
    }
    GiveJoined(k, array, elements, planned, Shape{rows}.Concat(row), memory);
    k.SetOutput(1, std::move(lengths));
  };
}

Kernel BindSize(BindContext& /*b*/) {
  return [](KernelContext& k) {
    auto& array = ResourceOf<TensorArray>(k);
    const auto lock = array.Open();
    *k.output<int32_t>(0) = static_cast<int32_t>(array.size());
  };
}

Kernel BindClose(BindContext& /*b*/) {
  return [](KernelContext& k) {
    auto& array = ResourceOf<TensorArray>(k);
    const auto lock = array.Open();
    array.Close();
  };
}

void AddCpuKernels(KernelRegistry& kernels) {
  kernels.Add("TensorArrayV3", kAllTypes, BindArray);
  kernels.Add("TensorArrayGradV3", kAllTypes, BindGradients);
  kernels.Add("TensorArrayGradWithShape", kAllTypes, BindGradients);
  kernels.Add("TensorArrayWriteV3", kAllTypes, BindScatter);
  kernels.Add("TensorArrayScatterV3", kAllTypes, BindScatter);
  kernels.Add("TensorArraySplitV3", kAllTypes, BindSplit);
  kernels.Add("TensorArrayReadV3", kAllTypes, BindRead);
  kernels.Add("_Row", kPlainTypes, BindRow);
  kernels.Add("TensorArrayGatherV3", kAllTypes, BindGather);
  kernels.Add("TensorArrayConcatV3", kAllTypes, BindConcat);
  kernels.Add("TensorArraySizeV3", kAllTypes, BindSize);
  kernels.Add("TensorArrayCloseV3", kAllTypes, BindClose);
}

// Only the elements are on the device, and only floating-point ones.
void AddGpuKernels(KernelRegistry& kernels) {
  const auto add = [&](std::string_view op, Binder bind, Site site = Site::kWithHandle) {
    kernels.Add(op, {.dtypes = kGpuFloatTypes,
                     .bind = bind,
                     .site = site,
                     .on_host = {"size", "index", "indices", "lengths", "flow", "flow_out"},
                     .unread = {"flow_in"}});
    kernels.Add(op, {.dtypes = kGpuTypes, .site = Site::kHost, .unread = {"flow_in"}});
  };
  add("TensorArrayV3", BindArray, Site::kDevice);
  add("TensorArrayGradV3", BindGradients);
  add("TensorArrayGradWithShape", BindGradients);
  add("TensorArrayWriteV3", BindScatter);
  add("TensorArrayScatterV3", BindScatter);
  add("TensorArraySplitV3", BindSplit);
  add("TensorArrayReadV3", BindRead);
  add("_Row", BindRow, Site::kDevice);
  add("TensorArrayGatherV3", BindGather);
  add("TensorArrayConcatV3", BindConcat);
  add("TensorArraySizeV3", BindSize);
  add("TensorArrayCloseV3", BindClose);
}

const KernelFamily kCpuFamily(kCpu, AddCpuKernels);
const KernelFamily kGpuFamily(kGpu, AddGpuKernels);

}  // namespace
}  // namespace headrace
