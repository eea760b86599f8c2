#include "devices/cpu/converted.h"

#include <utility>

#include "devices/cpu/loops.h"

namespace headrace {

Tensor Converted(Tensor tensor, DType dtype) {
  if (tensor.dtype() == dtype) return tensor;
  for (const DType step : {WideType(tensor.dtype()), WideType(dtype), dtype}) {
    if (step == tensor.dtype()) continue;
    Tensor next(step, tensor.shape());
    FindLoop("Cast", tensor.dtype(), step)
        .loop(next.data(), tensor.data(), nullptr, nullptr, tensor.num_elements());
    tensor = std::move(next);
  }
  return tensor;
}

}  // namespace headrace
