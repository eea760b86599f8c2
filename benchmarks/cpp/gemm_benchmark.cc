// Matrix multiplication against the processor's multiply-add peak, measured beside each shape.
// The matrix unit is not bound by that peak.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <memory>
#include <string_view>

#include "base/tensor.h"
#include "devices/cpu/multiplier.h"
#include "devices/cpu/simd/module.h"

namespace headrace {
namespace {

// Twelve independent multiply-adds on `prefix` registers, with zero for both factors.
#define TWELVE_FMAS(prefix)                                                                    \
  asm volatile("vzeroall\n 1:\n .irp r,0,1,2,3,4,5,6,7,8,9,10,11\n vfmadd231ps %%" prefix      \
               "14, %%" prefix "15, %%" prefix "\\r\n .endr\n dec %0\n jnz 1b\n vzeroupper"    \
               : "+r"(rounds)                                                                  \
               :                                                                               \
               : "cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", \
                 "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15")

// Returns the float32 operations done: none, if the active instruction set has no multiply-add.
double RunMultiplyAdds([[maybe_unused]] int64_t rounds) {
#ifdef __x86_64__
  const std::string_view isa = simd::ActiveModule().isa;
  const auto operations_per_lane = static_cast<double>(rounds * 12 * 2);
  if (isa == "avx2") {
    TWELVE_FMAS("ymm");
    return 8 * operations_per_lane;
  }
  if (isa == "avx512") {
    TWELVE_FMAS("zmm");
    return 16 * operations_per_lane;
  }
#endif
  return 0;
}

double Seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// Of one core, at its best over a few milliseconds.
double PeakFlops() {
  double peak = 0;
  for (int i = 0; i < 200; ++i) {
    const double start = Seconds();
    const double operations = RunMultiplyAdds(50'000);
    if (operations > 0) peak = std::max(peak, operations / (Seconds() - start));
  }
  return peak;
}

enum Form : uint8_t { kPlain, kTransposedA, kTransposedB, kConstantB };

void MatMul(benchmark::State& state, Form form) {
  const GemmShape shape = {state.range(0), state.range(1), state.range(2), form == kTransposedA,
                           form == kTransposedB};
  const auto threads = static_cast<int>(state.range(3));
  const Tensor a = Tensor::Filled(DType::kFloat32, {shape.rows, shape.depth}, 0.3);
  const Tensor b = Tensor::Filled(DType::kFloat32, {shape.depth, shape.columns}, 0.7);
  const Tensor c(DType::kFloat32, {shape.rows, shape.columns});
  const GemmOperands<float> operands = {a.data<float>(), b.data<float>(), c.data<float>()};
  const GemmCaches caches = {.b = form == kConstantB ? std::make_shared<DerivedCache>() : nullptr};
  const Multiplier<float> multiplier(shape, 1, threads, caches);
  const std::shared_ptr<void> scratch = AllocateBytes(multiplier.scratch_bytes());
  ThreadPool pool(threads, 1);
  const double peak = threads * PeakFlops();

  const double start = Seconds();
  for ([[maybe_unused]] auto iteration : state) {
    if (const Gemm<float>* direct = multiplier.direct()) {
      direct->RunDirectly(operands.a, operands.b, operands.c);
    } else {
      multiplier.Run([&](int64_t) { return operands; }, static_cast<float*>(scratch.get()), pool);
    }
  }

  const int64_t operations = 2 * shape.rows * shape.depth * shape.columns * state.iterations();
  const double flops = static_cast<double>(operations) / (Seconds() - start);
  state.counters["GFLOPS"] = flops / 1e9;
  if (peak > 0) state.counters["percent_of_peak"] = 100 * flops / peak;
}

const bool kRegistered = [] {
  const auto add = [](const char* name, Form form, int64_t rows, int64_t depth, int64_t columns) {
    auto* benchmark = benchmark::RegisterBenchmark(name, MatMul, form);
    benchmark->ArgNames({"m", "k", "n", "threads"})->UseRealTime()->Args({rows, depth, columns, 1});
    const int cores = ThreadPool::AvailableCores();
    if (cores > 1 && rows * depth * columns > 100'000)
      benchmark->Args({rows, depth, columns, cores});
  };
  add("MatMul", kPlain, 1, 8, 8);
  add("MatMul", kPlain, 100, 2, 1);
  add("MatMul", kPlain, 1, 512, 1000);
  add("MatMul", kPlain, 100, 784, 10);
  add("MatMul", kPlain, 128, 784, 256);
  add("MatMul", kPlain, 1024, 1024, 1024);
  add("MatMulTransposedA", kTransposedA, 784, 100, 10);
  add("MatMulTransposedA", kTransposedA, 784, 128, 256);
  add("MatMulTransposedB", kTransposedB, 128, 256, 256);
  add("MatMulConstantB", kConstantB, 32, 256, 1024);
  add("MatMulConstantB", kConstantB, 1024, 1024, 1024);
  return true;
}();

}  // namespace
}  // namespace headrace
