// Datasets that gather consecutive elements into batches or windows, or take batches apart.
#include <algorithm>
#include <deque>
#include <utility>

#include "devices/cpu/data/arguments.h"
#include "devices/cpu/data/combinators.h"
#include "devices/cpu/strided_copy.h"
#include "devices/cpu/variants.h"

namespace headrace::data {
namespace {

using Members = std::vector<Element>;
// Makes one component of a group from that of each member.
using Joiner = std::function<Tensor(const Members& members, size_t component)>;

Element JoinAll(const Members& members, const Joiner& join) {
  for (const Element& member : members) {
    if (!std::ranges::equal(member, members[0], {}, &Tensor::dtype, &Tensor::dtype))
      throw InvalidArgument("Cannot group elements whose components have different types");
  }
  Element group;
  for (size_t i = 0; i < members[0].size(); ++i) group.push_back(join(members, i));
  return group;
}

DatasetPtr Batches(const DatasetPtr& input, int64_t size, bool drop_remainder, const Joiner& join) {
  int64_t count = input->count;
  if (count > 0) count = count / size + (count % size != 0 && !drop_remainder ? 1 : 0);
  return MakeDataset(count, [=](const Scope& scope) {
    return Cursor::Of([=, cursor = input->open(scope), members = Members()](
                          Caller& caller, Element& element) mutable {
      try {
        while (std::ssize(members) < size && cursor.Next(caller, element))
          members.push_back(std::move(element));
        if (members.empty() || (drop_remainder && std::ssize(members) < size)) return false;
        element = JoinAll(members, join);
      } catch (const Error& error) {
        if (!IsInterruption(error)) members.clear();
        throw;
      }
      members.clear();
      return true;
    });
  });
}

Tensor Stack(const Members& members, size_t component) {
  const TensorType& type = members[0][component].type();
  Tensor batch(type.dtype, Shape{std::ssize(members)}.Concat(type.shape));
  const size_t bytes = type.bytes();
  for (size_t i = 0; i < members.size(); ++i) {
    const Tensor& value = members[i][component];
    if (value.shape() != type.shape) {
      throw InvalidArgument("Cannot batch tensors with different shapes in component ", component,
                            ": the first has ", type.shape, " and element ", i, " has ",
                            value.shape(), ". padded_batch pads them to one shape");
    }
    CopyElements(type.dtype, value.data(), batch.data<char>() + i * bytes, value.num_elements());
  }
  return batch;
}

DatasetPtr Batch(const Arguments& a) {
  return Batched(a.Input(), a.Positive("batch_size"), a.Flag("drop_remainder"));
}

// `wanted`, with the largest size of any member where it has none.
Dims PaddedSizes(const Members& members, size_t component, const Shape& wanted) {
  Dims sizes = wanted.dims();
  for (const Element& member : members) {
    const Shape& shape = member[component].shape();
    if (shape.rank() != wanted.rank())
      throw InvalidArgument("Cannot pad an element of shape ", shape, " to ", wanted);
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (wanted.dim(axis) != kUnknownDim && shape.dim(axis) > wanted.dim(axis)) {
        throw DataLoss("Attempted to pad to a smaller size than the input element: from ", shape,
                       " to ", wanted);
      }
      sizes[axis] = std::max(sizes[axis], shape.dim(axis));
    }
  }
  return sizes;
}

Tensor StackPadded(const Members& members, size_t component, const Shape& wanted,
                   const Tensor& padding) {
  static ThreadPool& one_thread = *new ThreadPool(1, 1);
  const DType dtype = members[0][component].dtype();
  if (padding.type() != TensorType{dtype, {}})
    throw InvalidArgument("Cannot pad ", dtype, " with ", padding.type());
  const Shape shape(PaddedSizes(members, component, wanted));
  Tensor batch(dtype, Shape{std::ssize(members)}.Concat(shape));
  Repeater(dtype, batch.num_elements())(padding.data(), batch.data(), one_thread);
  Window place = Window::Of(shape);
  for (const Element& member : members) {
    const Tensor& value = member[component];
    place.sizes = value.shape().dims();
    StridedCopy(dtype, Window::Of(value.shape()), place)(value.data(), batch.data(), one_thread);
    place.offset += shape.num_elements();
  }
  return batch;
}

DatasetPtr PaddedBatch(const Arguments& a) {
  std::vector<Shape> shapes;
  for (const Tensor& sizes : a.List("padded_shapes")) shapes.emplace_back(sizes.ToInts());
  const auto join = [shapes, paddings = a.List("padding_values")](const Members& members,
                                                                  size_t i) {
    if (i >= std::min(shapes.size(), paddings.size()))
      throw InvalidArgument("Component ", i, " has no padded shape or no padding value");
    return StackPadded(members, i, shapes[i], paddings[i]);
  };
  return Batches(a.Input(), a.Positive("batch_size"), a.Flag("drop_remainder"), join);
}

DatasetPtr Unbatch(const Arguments& a) {
  return MakeDataset(kUnknownCount, [input = a.Input()](const Scope& scope) {
    return Cursor::Of([batches = input->open(scope), slices = Cursor()](Caller& caller,
                                                                        Element& element) mutable {
      while (!slices.Next(caller, element)) {
        if (!batches.Next(caller, element)) return false;
        slices = Slices(std::move(element));
      }
      return true;
    });
  });
}

Tensor AsWindow(const Members& members, size_t component) {
  Members values;
  for (const Element& member : members) values.push_back({member[component]});
  return VariantScalar(DatasetOf(std::move(values)));
}

DatasetPtr Windows(const Arguments& a) {
  const DatasetPtr input = a.Input();
  const int64_t shift = a.Positive("shift");
  const int64_t stride = a.Positive("stride");
  const int64_t span = AddDims(MultiplyDims(a.Positive("size") - 1, stride), 1);
  const int64_t shortest = a.Flag("drop_remainder") ? span : 1;
  int64_t count = input->count;
  if (count > 0) count = count < shortest ? 0 : (count - shortest) / shift + 1;
  return MakeDataset(count, [=](const Scope& scope) {
    return Cursor::Of([=, cursor = input->open(scope), buffer = std::deque<Element>(),
                       passed = int64_t{0}](Caller& caller, Element& element) mutable {
      for (; passed > 0 && !buffer.empty(); --passed) buffer.pop_front();
      while (passed > 0 && cursor.Next(caller, element)) --passed;
      while (std::ssize(buffer) < span && cursor.Next(caller, element))
        buffer.push_back(std::move(element));
      if (std::ssize(buffer) < shortest) return false;
      Members members;
      for (size_t i = 0; i < buffer.size(); i += stride) members.push_back(buffer[i]);
      passed = shift;
      element = JoinAll(members, AsWindow);
      return true;
    });
  });
}

void AddKernels(KernelRegistry& kernels) {
  for (const std::string version : {"", "V2"}) {
    AddDataset<Batch>(kernels, "BatchDataset" + version);
    AddDataset<PaddedBatch>(kernels, "PaddedBatchDataset" + version);
  }
  AddDataset<Unbatch>(kernels, "UnbatchDataset");
  AddDataset<Windows>(kernels, "WindowDataset");
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace

DatasetPtr Batched(const DatasetPtr& input, int64_t size, bool drop_remainder) {
  return Batches(input, size, drop_remainder, Stack);
}

}  // namespace headrace::data
