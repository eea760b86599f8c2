// Datasets that start from tensors, or from functions.
#include <utility>

#include "devices/cpu/data/arguments.h"

namespace headrace::data {
namespace {

DatasetPtr FromTensors(const Arguments& a) { return DatasetOf({a.List("components")}); }

DatasetPtr FromSlices(const Arguments& a) {
  const Element whole = a.List("components");
  return MakeDataset(CountSlices(whole), [whole](const Scope&) { return Slices(whole); });
}

DatasetPtr Range(const Arguments& a) {
  const int64_t start = a.Int("start");
  const int64_t stop = a.Int("stop");
  const int64_t step = a.Int("step");
  if (step == 0) throw InvalidArgument("step must be a non-zero integer.");
  // Unsigned, since the distance may not fit otherwise.
  const auto first = static_cast<uint64_t>(start);
  const auto stride = static_cast<uint64_t>(step);
  uint64_t count = 0;
  if (step > 0 && start < stop) count = (stop - first - 1) / stride + 1;
  if (step < 0 && start > stop) count = (first - stop - 1) / -stride + 1;
  const int64_t known = std::in_range<int64_t>(count) ? static_cast<int64_t>(count) : kUnknownCount;
  return MakeDataset(known, [=](const Scope&) {
    return Cursor::Of([=, next = uint64_t{0}](Caller&, Element& element) mutable {
      if (next == count) return false;
      element.push_back(Tensor::Scalar(static_cast<int64_t>(first + stride * next++)));
      return true;
    });
  });
}

// One pass over a generator, which is finalized however the pass ends.
class Generation {
 public:
  Generation(Function begin, Function next, Function end)
      : begin_(std::move(begin)), next_(std::move(next)), end_(std::move(end)) {}
  Generation(const Generation&) = delete;
  Generation& operator=(const Generation&) = delete;
  ~Generation() {
    try {
      if (has_begun_) end_(nullptr, state_);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): nobody is left to tell
    }
  }

  bool Next(Caller& caller, Element& element) {
    if (!has_begun_) state_ = begin_(&caller, {});
    has_begun_ = true;
    try {
      element = next_(&caller, state_);
    } catch (const Error& error) {
      if (error.code() == Code::kOutOfRange) return false;
      throw;
    }
    return true;
  }

 private:
  Function begin_;
  Function next_;
  Function end_;
  Element state_;
  bool has_begun_ = false;
};

DatasetPtr Generator(const Arguments& a) {
  return MakeDataset(kUnknownCount, [begin = a.Func("init_func", "init_func_other_args"),
                                     next = a.Func("next_func", "next_func_other_args"),
                                     end = a.Func("finalize_func", "finalize_func_other_args")](
                                        const Scope& scope) {
    auto pass = std::make_unique<Generation>(Function(scope, begin), Function(scope, next),
                                             Function(scope, end));
    return Cursor::Of([pass = std::move(pass)](Caller& caller, Element& element) {
      return pass->Next(caller, element);
    });
  });
}

void AddKernels(KernelRegistry& kernels) {
  AddDataset<FromTensors>(kernels, "TensorDataset");
  AddDataset<FromSlices>(kernels, "TensorSliceDataset");
  AddDataset<Range>(kernels, "RangeDataset");
  AddDataset<Generator>(kernels, "GeneratorDataset");
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace::data
