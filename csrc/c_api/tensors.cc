// TF_Tensor, and its conversions to and from the engine's Tensor.
#include <utility>

#include "c_api/handles.h"

namespace headrace {
namespace {

void CheckCrossesApi(DType dtype) {
  if (IsRef(dtype) || (!IsPlain(dtype) && dtype != DType::kString)) {
    throw InvalidArgument("A tensor of ", dtype, " cannot be passed in or out of the engine");
  }
}

TensorType ToTensorType(TF_DataType dtype, const int64_t* dims, int num_dims) {
  TensorType type{ToDType(dtype), ToShape(dims, num_dims)};
  CheckCrossesApi(type.dtype);
  if (!type.shape.is_known()) throw InvalidArgument("Shape ", type.shape, " is not fully defined");
  return type;
}

size_t StorageBytes(const TensorType& type) {
  const size_t bytes = type.bytes();
  return type.dtype == DType::kString ? bytes / sizeof(std::string) * sizeof(TF_TString) : bytes;
}

bool IsAligned(DType dtype, const void* data) {
  const size_t alignment = dtype == DType::kString         ? alignof(TF_TString)
                           : kComplexTypes.contains(dtype) ? SizeOf(dtype) / 2
                                                           : SizeOf(dtype);
  return (reinterpret_cast<uintptr_t>(data) & (alignment - 1)) == 0;
}

Tensor AllocateStorage(const TensorType& type) {
  if (type.dtype != DType::kString) return Tensor(type);
  const size_t count = StorageBytes(type) / sizeof(TF_TString);
  auto* strings = new TF_TString[count]{};
  const std::shared_ptr<TF_TString> owner(strings, [count](TF_TString* first) {
    for (TF_TString& string : std::span(first, count)) TF_StringDealloc(&string);
    delete[] first;
  });
  return Tensor::Borrow(type, strings, owner);
}

Tensor ReadStrings(const Shape& shape, const void* data) {
  Tensor tensor(DType::kString, shape);
  for (int64_t i = 0; i < tensor.num_elements(); ++i) {
    const TF_TString* string = static_cast<const TF_TString*>(data) + i;
    tensor.data<std::string>()[i] =
        ToBytes(TF_StringGetDataPointer(string), TF_StringGetSize(string));
  }
  return tensor;
}

Tensor WriteStrings(const Tensor& tensor) {
  Tensor storage = AllocateStorage(tensor.type());
  for (int64_t i = 0; i < tensor.num_elements(); ++i) {
    const std::string& text = tensor.data<std::string>()[i];
    TF_TString* string = storage.data<TF_TString>() + i;
    TF_StringCopy(string, text.data(), text.size());
    if (TF_StringGetSize(string) != text.size()) throw ResourceExhausted("Out of memory");
  }
  return storage;
}

}  // namespace

Tensor ToTensor(const TF_Tensor* tensor) {
  const Tensor& storage = Required(tensor, "a tensor").storage;
  if (storage.dtype() == DType::kString) return ReadStrings(storage.shape(), storage.data());
  return Tensor::Borrow(storage.type(), storage.data());
}

Tensor ToTensor(const HR_TensorView& view) {
  TensorType type = ToTensorType(view.dtype, view.dims, view.num_dims);
  if (type.shape.num_elements() > 0 &&
      (view.data == nullptr || !IsAligned(type.dtype, view.data))) {
    throw InvalidArgument("The data of a ", type, " tensor is NULL or misaligned");
  }
  if (type.dtype == DType::kString) return ReadStrings(type.shape, view.data);
  return Tensor::Borrow(std::move(type), view.data);
}

TensorHandle ToHandle(Tensor tensor) {
  CheckCrossesApi(tensor.dtype());
  if (tensor.dtype() == DType::kString) return TensorHandle(new TF_Tensor{WriteStrings(tensor)});
  return TensorHandle(new TF_Tensor{tensor.is_exclusive() ? std::move(tensor) : tensor.Clone()});
}

void ToHandles(std::span<Tensor> tensors, TF_Tensor** handles) {
  ToSpan(handles, std::ssize(tensors));
  size_t done = 0;
  try {
    for (; done < tensors.size(); ++done)
      handles[done] = ToHandle(std::move(tensors[done])).release();
  } catch (...) {
    for (TF_Tensor*& handle : std::span(handles, done)) delete std::exchange(handle, nullptr);
    throw;
  }
}

}  // namespace headrace

using namespace headrace;

size_t TF_DataTypeSize(TF_DataType dtype) {
  return Guard(nullptr, [&] { return IsPlain(ToDType(dtype)) ? SizeOf(ToDType(dtype)) : 0; });
}

TF_Tensor* TF_NewTensor(TF_DataType dtype, const int64_t* dims, int num_dims, void* data,
                        size_t length, void (*deallocator)(void*, size_t, void*),
                        void* deallocator_arg) {
  return Guard(nullptr, [&]() -> TF_Tensor* {
    const std::shared_ptr<void> owner(data, [=](void* bytes) {
      if (deallocator != nullptr) deallocator(bytes, length, deallocator_arg);
    });
    const TensorType type = ToTensorType(dtype, dims, num_dims);
    const size_t bytes = StorageBytes(type);
    if (bytes == 0) return new TF_Tensor{AllocateStorage(type)};
    if (length < bytes || data == nullptr) return nullptr;
    if (IsAligned(type.dtype, data)) return new TF_Tensor{Tensor::Borrow(type, data, owner)};
    return IsPlain(type.dtype) ? new TF_Tensor{Tensor::CopyOf(type, data)} : nullptr;
  });
}

TF_Tensor* TF_AllocateTensor(TF_DataType dtype, const int64_t* dims, int num_dims, size_t length) {
  return Guard(nullptr, [&] {
    const TensorType type = ToTensorType(dtype, dims, num_dims);
    return length < StorageBytes(type) ? nullptr : new TF_Tensor{AllocateStorage(type)};
  });
}

void TF_DeleteTensor(TF_Tensor* tensor) { delete tensor; }

TF_DataType TF_TensorType(const TF_Tensor* tensor) {
  return tensor != nullptr ? ToHandle(tensor->storage.dtype()) : HR_NO_DATA_TYPE;
}

int TF_NumDims(const TF_Tensor* tensor) {
  return tensor != nullptr ? tensor->storage.shape().rank() : 0;
}

int64_t TF_Dim(const TF_Tensor* tensor, int index) {
  return index >= 0 && index < TF_NumDims(tensor) ? tensor->storage.shape().dims()[index] : 0;
}

int64_t TF_TensorElementCount(const TF_Tensor* tensor) {
  return tensor != nullptr ? tensor->storage.num_elements() : 0;
}

size_t TF_TensorByteSize(const TF_Tensor* tensor) {
  return tensor != nullptr ? StorageBytes(tensor->storage.type()) : 0;
}

void* TF_TensorData(const TF_Tensor* tensor) {
  return tensor != nullptr ? tensor->storage.data() : nullptr;
}
