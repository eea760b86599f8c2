// What a run of one op costs through the C API, beside libtensorflow in the same process.
//
//   run_cost libheadrace.so [libtensorflow_cc.so.2]
//
// It fails if TF_SessionRun is not 10 times as fast as the peer's, or HR_SessionRunInto allocates.
#include <dlfcn.h>

#include <algorithm>
#include <chrono>
#include <iomanip>
#include <iostream>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "allocations.h"
#include "headrace/c_api.h"

namespace headrace {
namespace {

// Both libraries have the same names, so each is called through its own handle.
#define FUNCTION(name) reinterpret_cast<decltype(&(name))>(dlsym(library_, #name))

struct Cost {
  double nanos = 0;
  double allocations = 0;
};

Cost Measure(std::string_view label, const auto& run) {
  constexpr int kRuns = 5000;
  constexpr int kSamples = 15;
  for (int i = 0; i < kRuns; ++i) run();
  std::vector<double> nanos(kSamples);
  const int64_t before = num_allocations;
  for (double& sample : nanos) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < kRuns; ++i) run();
    sample =
        std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
  }
  const auto allocations = static_cast<double>(num_allocations - before);
  std::ranges::sort(nanos);
  const Cost cost{nanos[kSamples / 2] / kRuns, allocations / (kRuns * kSamples)};
  std::cout << std::left << std::setw(32) << label << std::right << std::fixed
            << std::setprecision(0) << std::setw(8) << cost.nanos << " ns" << std::setw(6)
            << cost.allocations << " allocations\n";
  return cost;
}

// y = -x, for a scalar. Its objects last until the process ends.
class Negation {
 public:
  explicit Negation(const char* path) : library_(dlopen(path, RTLD_LAZY | RTLD_LOCAL)) {
    if (library_ == nullptr) throw std::runtime_error(dlerror());
    status_ = FUNCTION(TF_NewStatus)();
    TF_Graph* graph = FUNCTION(TF_NewGraph)();
    TF_OperationDescription* x = FUNCTION(TF_NewOperation)(graph, "Placeholder", "x");
    FUNCTION(TF_SetAttrType)(x, "dtype", TF_FLOAT);
    x_ = {FUNCTION(TF_FinishOperation)(x, status_), 0};
    TF_OperationDescription* y = FUNCTION(TF_NewOperation)(graph, "Neg", "y");
    FUNCTION(TF_AddInput)(y, x_);
    y_ = {FUNCTION(TF_FinishOperation)(y, status_), 0};
    session_ = FUNCTION(TF_NewSession)(graph, FUNCTION(TF_NewSessionOptions)(), status_);
  }

  Cost TimeSessionRun(std::string_view label) {
    const auto run = FUNCTION(TF_SessionRun);
    const auto release = FUNCTION(TF_DeleteTensor);
    TF_Tensor* feed = Scalar(2);
    TF_Tensor* result = nullptr;
    const Cost cost = Measure(label, [&] {
      release(result);
      run(session_, nullptr, &x_, &feed, 1, &y_, &result, 1, nullptr, 0, nullptr, status_);
    });
    Check(result);
    return cost;
  }

  Cost TimeRunInto(std::string_view label) {
    const auto run = FUNCTION(HR_SessionRunInto);
    HR_PreparedRun* prepared =
        FUNCTION(HR_SessionPrepare)(session_, &x_, 1, &y_, 1, nullptr, 0, status_);
    const float two = 2;
    const HR_TensorView feed = {TF_FLOAT, 0, nullptr, &two};
    TF_Tensor* result = Scalar(0);
    const Cost cost =
        Measure(label, [&] { run(session_, prepared, nullptr, &feed, &result, status_); });
    Check(result);
    return cost;
  }

 private:
  float& ValueOf(TF_Tensor* tensor) {
    return *static_cast<float*>(FUNCTION(TF_TensorData)(tensor));
  }

  TF_Tensor* Scalar(float value) {
    TF_Tensor* tensor = FUNCTION(TF_AllocateTensor)(TF_FLOAT, nullptr, 0, sizeof value);
    ValueOf(tensor) = value;
    return tensor;
  }

  void Check(TF_Tensor* result) {
    if (FUNCTION(TF_GetCode)(status_) != TF_OK)
      throw std::runtime_error(FUNCTION(TF_Message)(status_));
    if (ValueOf(result) != -2) throw std::runtime_error("The result is wrong");
  }

  void* library_;
  TF_Status* status_ = nullptr;
  TF_Session* session_ = nullptr;
  TF_Output x_{};
  TF_Output y_{};
};

}  // namespace
}  // namespace headrace

int main(int argc, char** argv) try {
  if (argc < 2) throw std::runtime_error("usage: run_cost libheadrace.so [libtensorflow_cc.so.2]");
  headrace::Negation ours(argv[1]);
  const bool allocates = ours.TimeRunInto("headrace HR_SessionRunInto").allocations > 0;
  const double nanos = ours.TimeSessionRun("headrace TF_SessionRun").nanos;
  if (argc == 2) return allocates;
  const double ratio =
      headrace::Negation(argv[2]).TimeSessionRun("libtensorflow TF_SessionRun").nanos / nanos;
  std::cout << "TF_SessionRun is " << ratio << " times as fast as libtensorflow's\n";
  return allocates || ratio < 10;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
