// Ops that walk along one axis in order: Cumsum and its kin, ArgMax and ArgMin.
#include <algorithm>
#include <cmath>
#include <complex>
#include <functional>
#include <limits>
#include <numbers>
#include <type_traits>
#include <utility>

#include "devices/cpu/loops.h"
#include "devices/cpu/reduction_pass.h"
#include "devices/cpu/stages.h"
#include "devices/kernel_registry.h"

namespace headrace {
namespace {

constexpr double kElementNanos = 0.7;

AxisView NamedAxis(const BindContext& b) {
  const Shape& shape = b.input_shape(0);
  return AxisView::Of(shape.dims(), CanonicalAxis(b.input_value(1).ToInts()[0], shape.rank()));
}

// Calls body(i) for each i in [0, view.outer), on the pool.
void ForEachSlab(AxisView view, ThreadPool& pool, FunctionRef<void(int64_t)> body) {
  const double nanos = kElementNanos * static_cast<double>(view.length * view.inner);
  pool.ParallelRanges(view.outer, nanos, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) body(i);
  });
}

struct ScanOptions {
  bool exclusive;
  bool reverse;
  Tensor identity;  // in the wide dtype
};

template <typename T, typename Combine>
void ScanSlab(T* out, const T* in, AxisView view, const ScanOptions& options, Combine combine) {
  const T identity = *options.identity.data<T>();
  const int64_t step = options.reverse ? -view.inner : view.inner;
  const int64_t lag = options.exclusive ? step : 0;
  int64_t row = options.reverse ? (view.length - 1) * view.inner : 0;
  for (int64_t i = row; i < row + view.inner; ++i) {
    out[i] = options.exclusive ? identity : combine(identity, in[i]);
  }
  for (int64_t done = 1; done < view.length; ++done) {
    row += step;
    for (int64_t i = row; i < row + view.inner; ++i) out[i] = combine(out[i - step], in[i - lag]);
  }
}

template <typename T, typename Combine>
Stage Scan(AxisView view, const ScanOptions& options) {
  return [=](void* out, const void* in, ThreadPool& pool) {
    ForEachSlab(view, pool, [&](int64_t slab) {
      const int64_t first = slab * view.length * view.inner;
      ScanSlab(static_cast<T*>(out) + first, static_cast<const T*>(in) + first, view, options,
               Combine());
    });
  };
}

struct LogAddExp {
  template <typename T>
  T operator()(T x, T y) const {
    if (x == y) return x + std::numbers::ln2_v<T>;  // infinities too
    return std::max(x, y) + std::log1p(std::exp(-std::abs(x - y)));
  }
};

// Signed integers are scanned as unsigned ones, which have the same bits and may overflow.
template <typename Combine>
Stage Scan(DType dtype, AxisView view, const ScanOptions& options) {
  if constexpr (!std::is_same_v<Combine, LogAddExp>) {
    if (dtype == DType::kComplex128) return Scan<std::complex<double>, Combine>(view, options);
    if (dtype == DType::kInt32) return Scan<uint32_t, Combine>(view, options);
    if (kIntegerTypes.contains(dtype)) return Scan<uint64_t, Combine>(view, options);
  }
  if (dtype == DType::kFloat32) return Scan<float, Combine>(view, options);
  return Scan<double, Combine>(view, options);
}

// The scan starts from the finite identity of `kStart`.
template <typename Combine, Reduction kStart>
Kernel BindScan(BindContext& b) {
  const DType dtype = b.output(0).dtype;
  const DType wide = WideType(dtype);
  const int64_t count = b.input_shape(0).num_elements();
  const ScanOptions options = {b.attr("exclusive").AsBool(), b.attr("reverse").AsBool(),
                               Converted(FiniteIdentityOf(kStart, dtype), wide)};
  Stages stages(dtype, count);
  stages.Convert(wide);
  stages.Add(Scan<Combine>(wide, NamedAxis(b), options), wide, count);
  stages.Convert(dtype);
  return std::move(stages).Bind(b);
}

// The first of equals wins, and NaN never does.
template <bool kLargest, typename T>
int64_t FindExtreme(const T* in, int64_t length, int64_t stride) {
  using Limits = std::numeric_limits<T>;
  T best = kLargest ? Limits::lowest() : Limits::max();
  if constexpr (Limits::has_infinity) best = kLargest ? -Limits::infinity() : Limits::infinity();
  int64_t position = 0;
  for (int64_t i = 0; i < length; ++i) {
    const T x = in[i * stride];
    position = (kLargest ? x > best : x < best) ? i : position;
    best = kLargest ? std::max(best, x) : std::min(best, x);
  }
  return position;
}

template <bool kLargest, typename T>
Stage Search(AxisView view) {
  return [=](void* out, const void* in, ThreadPool& pool) {
    ForEachSlab(view, pool, [&](int64_t slab) {
      const T* first = static_cast<const T*>(in) + slab * view.length * view.inner;
      for (int64_t i = 0; i < view.inner; ++i) {
        static_cast<int64_t*>(out)[slab * view.inner + i] =
            FindExtreme<kLargest>(first + i, view.length, view.inner);
      }
    });
  };
}

template <bool kLargest>
Stage Search(DType dtype, AxisView view) {
  switch (dtype) {
    case DType::kFloat32: return Search<kLargest, float>(view);
    case DType::kFloat64: return Search<kLargest, double>(view);
    case DType::kInt32: return Search<kLargest, int32_t>(view);
    case DType::kInt64: return Search<kLargest, int64_t>(view);
    default: return Search<kLargest, uint64_t>(view);
  }
}

template <bool kLargest>
Kernel BindSearch(BindContext& b) {
  const AxisView view = NamedAxis(b);
  if (view.length == 0) {
    throw InvalidArgument("Reduction axis ", b.input_value(1).ToInts()[0], " is empty in shape ",
                          b.input_shape(0));
  }
  const DType dtype = BaseType(b.input(0).dtype);
  Stages stages(dtype, b.input_shape(0).num_elements());
  stages.Convert(WideType(dtype));
  stages.Add(Search<kLargest>(WideType(dtype), view), DType::kInt64, view.outer * view.inner);
  stages.Convert(b.output(0).dtype);
  return std::move(stages).Bind(b);
}

void AddKernels(KernelRegistry& kernels) {
  kernels.Add("Cumsum", kRealTypes | kComplexTypes, BindScan<std::plus<>, Reduction::kSum>);
  kernels.Add("Cumprod", kRealTypes | kComplexTypes, BindScan<std::multiplies<>, Reduction::kProd>);
  kernels.Add("CumulativeLogsumexp", kFloatTypes, BindScan<LogAddExp, Reduction::kMax>);
  kernels.Add("ArgMax", kRealTypes, BindSearch</*kLargest=*/true>);
  kernels.Add("ArgMin", kRealTypes, BindSearch</*kLargest=*/false>);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
