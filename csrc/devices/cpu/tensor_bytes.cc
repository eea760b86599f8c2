// Kernels that serialize, parse and hash whole tensors.
#include <string>
#include <utility>
#include <vector>

#include "base/hashes.h"
#include "devices/kernel_registry.h"
#include "graph/tensor_proto.h"

namespace headrace {
namespace {

void RefuseHandles(DType dtype) {
  if (dtype == DType::kResource) throw InvalidArgument("A resource has no bytes");
}

Kernel BindSerialize(BindContext& b) {
  RefuseHandles(b.input(0).dtype);
  return [type = b.input(0)](KernelContext& k) {
    *k.output<std::string>(0) = EncodeTensorContent(Tensor::Borrow(type, k.input(0)));
  };
}

Kernel BindParse(BindContext& b) {
  return [dtype = b.attr("out_type").AsType()](KernelContext& k) {
    Tensor parsed = DecodeTensor(*k.input<std::string>(0));
    if (parsed.dtype() != dtype) {
      throw InvalidArgument("Type mismatch between the parsed tensor (", parsed.dtype(),
                            ") and out_type (", dtype, ")");
    }
    k.SetOutput(0, std::move(parsed));
  };
}

// Several strings are hashed through their own hashes, so that their boundaries count.
uint64_t HashStrings(const std::string* strings, int64_t count) {
  if (count == 1) return Fingerprint64(*strings);
  std::vector<uint64_t> hashes(count);
  for (int64_t i = 0; i < count; ++i) hashes[i] = Fingerprint64(strings[i]);
  return Fingerprint64({reinterpret_cast<const char*>(hashes.data()), count * sizeof(uint64_t)});
}

Kernel BindFingerprint(BindContext& b) {
  const DType dtype = b.input(0).dtype;
  RefuseHandles(dtype);
  return [dtype, rows = b.input_shape(0).dim(0),
          width = b.input_shape(0).Slice(1).num_elements()](KernelContext& k) {
    const std::string& method = *k.input<std::string>(1);
    if (method != "farmhash64") throw InvalidArgument("Unsupported method: ", method);
    const size_t bytes = width * SizeOf(dtype);
    for (int64_t i = 0; i < rows; ++i) {
      k.output<uint64_t>(0)[i] = dtype == DType::kString
                                     ? HashStrings(k.input<std::string>(0) + i * width, width)
                                     : Fingerprint64({k.input<char>(0) + i * bytes, bytes});
    }
  };
}

void AddKernels(KernelRegistry& kernels) {
  kernels.Add("SerializeTensor", kAllTypes, BindSerialize);
  kernels.Add("ParseTensor", kAllTypes, BindParse);
  kernels.Add("Fingerprint", kAllTypes, BindFingerprint);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
