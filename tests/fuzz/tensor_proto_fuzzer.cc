// Whatever decodes as a TensorProto must come back the same from either of its encodings.
#include <cstdlib>

#include "base/status.h"
#include "graph/tensor_proto.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace headrace;
  Tensor tensor;
  try {
    DecodeBudget budget{.bytes_left = 1 << 20};
    tensor = DecodeTensor({reinterpret_cast<const char*>(data), size}, budget);
  } catch (const Error&) {
    return 0;
  }
  for (const std::string& encoded : {EncodeTensor(tensor), EncodeTensorContent(tensor)}) {
    if (!DecodeTensor(encoded).IsIdenticalTo(tensor)) std::abort();
  }
  return 0;
}
