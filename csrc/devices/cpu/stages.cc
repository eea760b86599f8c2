#include "devices/cpu/stages.h"

#include <utility>

#include "devices/cpu/loops.h"

namespace headrace {

void Stages::Add(Stage stage, DType dtype, int64_t count) {
  steps_.push_back({std::move(stage), bytes_});
  dtype_ = dtype;
  count_ = count;
  bytes_ += (TensorType{dtype, {count}}.bytes() + kAlignment - 1) / kAlignment * kAlignment;
}

void Stages::Convert(DType dtype) {
  if (dtype == dtype_) return;
  const simd::Loop cast = FindLoop("Cast", dtype_, dtype).loop;
  Add([cast, count = count_](void* out, const void* in,
                             ThreadPool&) { cast(out, in, nullptr, nullptr, count); },
      dtype, count_);
}

Kernel Stages::Bind(BindContext& b) && {
  Step last = std::move(steps_.back());
  steps_.pop_back();
  b.ReserveScratch(last.offset);
  return [steps = std::move(steps_), finish = std::move(last.run)](KernelContext& k) {
    const void* in = k.input(0);
    for (const Step& step : steps) {
      void* out = k.scratch<char>() + step.offset;
      step.run(out, in, k.pool());
      in = out;
    }
    finish(k.output(0), in, k.pool());
  };
}

}  // namespace headrace
