// A caller's C function as a HostFunction.
#include "c_api/host_functions.h"

#include "c_api/handles.h"

using namespace headrace;

namespace {

void Call(HR_HostFunction function, void* arg, std::span<const Tensor> inputs,
          std::span<Tensor> outputs) {
  std::vector<TensorHandle> converted;
  std::vector<HR_TensorView> views;
  for (const Tensor& input : inputs) {
    const void* data = input.data();
    if (!IsPlain(input.dtype())) data = converted.emplace_back(ToHandle(input))->storage.data();
    views.push_back(
        {ToHandle(input.dtype()), input.shape().rank(), input.shape().dims().data(), data});
  }

  std::vector<TF_Tensor*> results(outputs.size());
  std::vector<TensorHandle> owned(outputs.size());
  TF_Status status;
  function(arg, views.data(), static_cast<int>(views.size()), results.data(),
           static_cast<int>(results.size()), &status);
  for (size_t i = 0; i < results.size(); ++i) owned[i].reset(results[i]);
  ThrowIfError(status);
  // Copied, so that the engine never holds on to the host's memory or its deallocators.
  for (size_t i = 0; i < results.size(); ++i) outputs[i] = ToTensor(results[i]).Clone();
}

}  // namespace

HostFunction headrace::ToHostFunction(HR_HostFunction function, void* arg, void (*release)(void*)) {
  const std::shared_ptr<void> owner(arg, [release](void* held) {
    if (release != nullptr) release(held);
  });
  if (function == nullptr) ThrowNull("a function");
  return [function, owner](std::span<const Tensor> inputs, std::span<Tensor> outputs) {
    Call(function, owner.get(), inputs, outputs);
  };
}

void HR_RegisterHostFunction(const char* token, HR_HostFunction function, void* arg,
                             void (*release)(void*), TF_Status* status) {
  Guard(status, [&] {
    HostFunction converted = ToHostFunction(function, arg, release);
    RegisterHostFunction(ToText(token), std::move(converted));
  });
}

void HR_UnregisterHostFunction(const char* token) {
  Guard(nullptr, [&] { UnregisterHostFunction(ToText(token)); });
}
