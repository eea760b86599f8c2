// Kernels of the tensor list ops.
#include "ops/tensor_lists.h"

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>
#include <vector>

#include "devices/kernel_registry.h"

namespace headrace {
namespace {

// No list changes once an op has given it out. A copy shares the blocks of elements, so a loop that
// sets one element in each iteration copies little.
class TensorList final : public Resource {
 public:
  TensorList(TensorType element, int32_t size) : element_(std::move(element)), size_(size) {
    if (size < 0) throw InvalidArgument("A list cannot have ", size, " elements");
  }

  int32_t size() const { return size_; }
  const TensorType& element() const { return element_; }
  void set_capacity(int32_t capacity) { capacity_ = capacity; }

  // Null if the element has not been set.
  const Tensor* Find(int32_t index) const {
    CheckIndex(index, size_);
    const size_t block = index / kBlockSize;
    if (block >= blocks_.size() || !blocks_[block]) return nullptr;
    return (*blocks_[block])[index % kBlockSize].get();
  }

  void Set(int32_t index, Tensor item, bool grows) {
    CheckIndex(index, grows ? capacity_ : size_);
    if (!element_.shape.IsCompatibleWith(item.shape())) {
      throw InvalidArgument("An element of shape ", item.shape(), " does not fit a list of ",
                            element_);
    }
    size_ = std::max(size_, index + 1);
    blocks_.resize(std::max<size_t>(blocks_.size(), index / kBlockSize + 1));
    std::shared_ptr<Block>& block = blocks_[index / kBlockSize];
    if (!block) block = std::make_shared<Block>();
    if (block.use_count() > 1) block = std::make_shared<Block>(*block);
    (*block)[index % kBlockSize] = std::make_shared<Tensor>(std::move(item));
  }

  // The elements at `indices`, one after another. Those that have not been set are zeros.
  Tensor Gather(std::span<const int32_t> indices, const Shape& given_shape) const {
    Shape shape = element_.shape.Merge(given_shape);
    for (const int32_t index : indices) {
      if (const Tensor* item = Find(index)) shape = shape.Merge(item->shape());
    }
    for (int32_t index = 0; index < size_ && !shape.is_known(); ++index) {
      if (const Tensor* item = Find(index)) shape = shape.Merge(item->shape());
    }
    if (!shape.is_known()) {
      throw InvalidArgument("Cannot make zeros for a list whose elements have the shape ", shape);
    }
    Tensor result(element_.dtype, Shape{std::ssize(indices)}.Concat(shape));
    const size_t stride = TensorType{element_.dtype, shape}.bytes();
    char* next = result.data<char>();
    for (const int32_t index : indices) {
      if (const Tensor* item = Find(index)) {
        CopyElements(element_.dtype, item->data(), next, shape.num_elements());
      } else if (IsPlain(element_.dtype)) {
        std::fill_n(next, stride, 0);
      }
      next += stride;
    }
    return result;
  }

 private:
  static constexpr int kBlockSize = 32;
  using Block = std::array<std::shared_ptr<const Tensor>, kBlockSize>;

  static void CheckIndex(int32_t index, int32_t end) {
    if (index >= 0 && index < end) return;
    throw InvalidArgument("There is no element ", index, " in a list with room for ", end);
  }

  TensorType element_;
  int32_t size_;
  int32_t capacity_ = std::numeric_limits<int32_t>::max();
  std::vector<std::shared_ptr<Block>> blocks_;
};

const TensorList& ListAt(const KernelContext& k) {
  const auto* list = dynamic_cast<const TensorList*>(k.input<Handle>(0)->get());
  if (list == nullptr) throw InvalidArgument("The input is not a tensor list");
  return *list;
}

const TensorList& ListAt(const KernelContext& k, DType dtype) {
  const TensorList& list = ListAt(k);
  if (list.element().dtype == dtype) return list;
  throw InvalidArgument("The list holds ", list.element().dtype, ", not ", dtype);
}

void Give(KernelContext& k, TensorList list) {
  *k.output<Handle>(0) = std::make_shared<TensorList>(std::move(list));
}

TensorType DeclaredElement(const BindContext& b, int shape_input) {
  return {b.attr("element_dtype").AsType(), ElementShape(b.input_value(shape_input))};
}

Kernel BindEmpty(BindContext& b) {
  return [element = DeclaredElement(b, 0)](KernelContext& k) {
    TensorList list(element, 0);
    if (const int32_t most = *k.input<int32_t>(1); most >= 0) list.set_capacity(most);
    Give(k, std::move(list));
  };
}

Kernel BindReserve(BindContext& b) {
  return [element = DeclaredElement(b, 0)](KernelContext& k) {
    Give(k, {element, *k.input<int32_t>(1)});
  };
}

Kernel BindFromTensor(BindContext& b) {
  const TensorType row{b.input(0).dtype, b.input_shape(0).Slice(1)};
  const int64_t rows = b.input_shape(0).dim(0);
  if (!std::in_range<int32_t>(rows))
    throw InvalidArgument("A list cannot have ", rows, " elements");
  return [element = DeclaredElement(b, 1), row, rows](KernelContext& k) {
    TensorList list(element, static_cast<int32_t>(rows));
    for (int32_t i = 0; i < rows; ++i) {
      list.Set(i, Tensor::CopyOf(row, k.input<char>(0) + i * row.bytes()), false);
    }
    Give(k, std::move(list));
  };
}

Kernel BindGetItem(BindContext& b) {
  return [element = DeclaredElement(b, 2)](KernelContext& k) {
    const Tensor one = ListAt(k, element.dtype).Gather({k.input<int32_t>(1), 1}, element.shape);
    k.SetOutput(0, one.Reshaped(one.shape().Slice(1)));
  };
}

Kernel BindSetItem(BindContext& b) {
  const bool grows = b.attr("resize_if_index_out_of_bounds").AsBool();
  return [item = b.input(2), grows](KernelContext& k) {
    TensorList list = ListAt(k, item.dtype);
    list.Set(*k.input<int32_t>(1), Tensor::CopyOf(item, k.input(2)), grows);
    Give(k, std::move(list));
  };
}

Kernel BindPushBack(BindContext& b) {
  return [item = b.input(1)](KernelContext& k) {
    TensorList list = ListAt(k, item.dtype);
    list.Set(list.size(), Tensor::CopyOf(item, k.input(1)), true);
    Give(k, std::move(list));
  };
}

Kernel BindStack(BindContext& b) {
  const int64_t expected = b.attr("num_elements").AsInt();
  return [element = DeclaredElement(b, 1), expected](KernelContext& k) {
    const TensorList& list = ListAt(k, element.dtype);
    if (expected >= 0 && expected != list.size()) {
      throw InvalidArgument("The list has ", list.size(), " elements, not ", expected);
    }
    std::vector<int32_t> all(list.size());
    std::iota(all.begin(), all.end(), 0);
    k.SetOutput(0, list.Gather(all, element.shape));
  };
}

Kernel BindGather(BindContext& b) {
  const auto count = static_cast<size_t>(b.input_shape(1).num_elements());
  return [element = DeclaredElement(b, 2), count](KernelContext& k) {
    k.SetOutput(0, ListAt(k, element.dtype).Gather({k.input<int32_t>(1), count}, element.shape));
  };
}

Kernel BindLength(BindContext& /*b*/) {
  return [](KernelContext& k) { *k.output<int32_t>(0) = ListAt(k).size(); };
}

void AddKernels(KernelRegistry& kernels) {
  kernels.Add("EmptyTensorList", kAllTypes, BindEmpty);
  kernels.Add("TensorListReserve", kAllTypes, BindReserve);
  kernels.Add("TensorListFromTensor", kAllTypes, BindFromTensor);
  kernels.Add("TensorListGetItem", kAllTypes, BindGetItem);
  kernels.Add("TensorListSetItem", kAllTypes, BindSetItem);
  kernels.Add("TensorListPushBack", kAllTypes, BindPushBack);
  kernels.Add("TensorListStack", kAllTypes, BindStack);
  kernels.Add("TensorListGather", kAllTypes, BindGather);
  kernels.Add("TensorListLength", kAllTypes, BindLength);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
