#include "devices/gpu/self_test.h"

#include <numeric>

#include "devices/gpu/kernel_text.h"

namespace headrace::gpu {

void SelfTest(Stream& stream) {
  constexpr int kGroups = 3;
  constexpr int kCount = kGroups * kGroupSize;
  constexpr size_t kBytes = kCount * sizeof(float);
  Share share(stream, false, {.limit = 4 * kBytes});
  const std::shared_ptr<void> memory = share.Allocate(3 * kBytes);
  auto* input = static_cast<float*>(memory.get());
  std::vector<float> values(kCount);
  std::iota(values.begin(), values.end(), 0);
  share.Upload(input, values.data(), kBytes);
  share.Copy(input + kCount, input, kBytes);
  KernelText(share, DType::kFloat32, kCount)
      .Reads("x", Place::Passed(DType::kFloat32))
      .Writes("y", Place::Passed(DType::kFloat32))
      .Word("large")
      .InGroups(kGroups, R"(
SHARED T row[GROUP_SIZE];
const Index i = GROUP * GROUP_SIZE + THREAD;
row[THREAD] = x[i];
BARRIER;
y[i] = 2 * row[GROUP_SIZE - 1 - THREAD] + (T)(large >> 40);)")
      .Run(nullptr, {std::array<const void*, 2>{input + kCount, input + 2 * kCount},
                     std::array{int64_t{5} << 40}});
  share.Download(values.data(), input + 2 * kCount, kBytes);
  for (int i = 0; i < kCount; ++i) {
    if (values[i] != static_cast<float>(2 * (i ^ (kGroupSize - 1)) + 5))
      throw Internal("it gave a wrong result in its self-test");
  }
}

}  // namespace headrace::gpu
