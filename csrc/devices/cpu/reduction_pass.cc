#include "devices/cpu/reduction_pass.h"

#include <algorithm>
#include <complex>
#include <cstring>
#include <limits>
#include <unsupported/Eigen/CXX11/Tensor>

#include "base/status.h"
#include "devices/cpu/simd/elementwise.h"
#include "devices/cpu/simd/module.h"

namespace headrace {
namespace {

constexpr int64_t kRowBlock = 4096;
constexpr int64_t kColumnBlock = 256;
constexpr int64_t kStripWidth = 1024;
constexpr double kCallNanos = 3;
constexpr double kNanosPerByte = 0.015;

int64_t Blocks(int64_t length, int64_t block) { return (length - 1) / block + 1; }

double Nanos(int64_t bytes) { return kCallNanos + kNanosPerByte * static_cast<double>(bytes); }

Pass BindRows(simd::Reducer reducer, int64_t bytes, AxisView v) {
  const int64_t blocks = Blocks(v.length, kRowBlock);
  const double nanos = Nanos(std::min(v.length, kRowBlock) * bytes);
  const auto run = [=](void* result, const void* source, ThreadPool& pool) {
    char* out = static_cast<char*>(result);
    const char* in = static_cast<const char*>(source);
    pool.ParallelRanges(v.outer * blocks, nanos, [&](int64_t begin, int64_t end) {
      if (blocks == 1) {
        reducer.rows(out + begin * bytes, in + begin * v.length * bytes, end - begin, v.length);
        return;
      }
      for (int64_t item = begin; item < end; ++item) {
        const int64_t first = item % blocks * kRowBlock;
        reducer.rows(out + item * bytes, in + (item / blocks * v.length + first) * bytes, 1,
                     std::min(kRowBlock, v.length - first));
      }
    });
  };
  return {run, blocks};
}

Pass BindColumns(simd::Reducer reducer, int64_t bytes, AxisView v) {
  const int64_t blocks = Blocks(v.length, kColumnBlock);
  const int64_t strips = Blocks(v.inner, kStripWidth);
  const double nanos = Nanos(std::min(v.length, kColumnBlock) *
                             std::clamp<int64_t>(v.inner, 8, kStripWidth) * bytes);
  const auto run = [=](void* out, const void* in, ThreadPool& pool) {
    pool.ParallelRanges(v.outer * blocks * strips, nanos, [&](int64_t begin, int64_t end) {
      for (int64_t item = begin; item < end; ++item) {
        const int64_t column = item % strips * kStripWidth;
        const int64_t block = item / strips;
        const int64_t first = block % blocks * kColumnBlock;
        const int64_t row = block / blocks * v.length + first;
        reducer.columns(static_cast<char*>(out) + (block * v.inner + column) * bytes,
                        static_cast<const char*>(in) + (row * v.inner + column) * bytes,
                        std::min(kStripWidth, v.inner - column),
                        std::min(kColumnBlock, v.length - first), v.inner);
      }
    });
  };
  return {run, blocks};
}

const simd::Reducer& VectorizedReducer(Reduction reduction, DType dtype) {
  const simd::ElementwiseKernels& kernels = *simd::ActiveModule().elementwise;
  const simd::Reducers& reducers = dtype == DType::kFloat32 ? kernels.float32 : kernels.float64;
  switch (reduction) {
    case Reduction::kMax: return reducers.max;
    case Reduction::kMin: return reducers.min;
    case Reduction::kSumOfSquares: return reducers.sum_of_squares;
    default: return reducers.sum;
  }
}

template <Reduction kReduction, typename T>
void ReduceWithEigen(void* result, const void* source, AxisView v) {
  const Eigen::TensorMap<Eigen::Tensor<const T, 3, Eigen::RowMajor>> in(
      static_cast<const T*>(source), v.outer, v.length, v.inner);
  Eigen::TensorMap<Eigen::Tensor<T, 2, Eigen::RowMajor>> out(static_cast<T*>(result), v.outer,
                                                             v.inner);
  const Eigen::array<Eigen::Index, 1> axis = {1};
  if constexpr (kReduction == Reduction::kSum) out = in.sum(axis);
  if constexpr (kReduction == Reduction::kProd) out = in.prod(axis);
  if constexpr (kReduction == Reduction::kMax) out = in.maximum(axis);
  if constexpr (kReduction == Reduction::kMin) out = in.minimum(axis);
}

using GeneralReducer = void (*)(void* out, const void* in, AxisView view);

// Signed integers are reduced as unsigned ones, which have the same bits and may overflow.
template <Reduction kReduction>
GeneralReducer ArithmeticReducer(DType dtype) {
  if constexpr (kReduction == Reduction::kProd) {
    if (dtype == DType::kFloat32) return ReduceWithEigen<kReduction, float>;
    if (dtype == DType::kFloat64) return ReduceWithEigen<kReduction, double>;
  }
  if (dtype == DType::kComplex128) return ReduceWithEigen<kReduction, std::complex<double>>;
  if (dtype == DType::kInt32) return ReduceWithEigen<kReduction, uint32_t>;
  return ReduceWithEigen<kReduction, uint64_t>;
}

template <Reduction kReduction>
GeneralReducer OrderReducer(DType dtype) {
  if (dtype == DType::kBool) return ReduceWithEigen<kReduction, uint8_t>;
  if (dtype == DType::kInt32) return ReduceWithEigen<kReduction, int32_t>;
  if (dtype == DType::kInt64) return ReduceWithEigen<kReduction, int64_t>;
  return ReduceWithEigen<kReduction, uint64_t>;
}

GeneralReducer FindGeneralReducer(Reduction reduction, DType dtype) {
  switch (reduction) {
    case Reduction::kSum: return ArithmeticReducer<Reduction::kSum>(dtype);
    case Reduction::kProd: return ArithmeticReducer<Reduction::kProd>(dtype);
    case Reduction::kMax: return OrderReducer<Reduction::kMax>(dtype);
    case Reduction::kMin: return OrderReducer<Reduction::kMin>(dtype);
    default: throw Internal("A sum of squares needs floats, and not ", dtype);
  }
}

}  // namespace

AxisView AxisView::Of(const Dims& extents, int axis) {
  AxisView view = {.length = extents[axis]};
  for (int i = 0; i < axis; ++i) view.outer *= extents[i];
  for (size_t i = axis + 1; i < extents.size(); ++i) view.inner *= extents[i];
  return view;
}

Tensor IdentityOf(Reduction reduction, DType dtype) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const bool is_max = reduction == Reduction::kMax;
  if (!is_max && reduction != Reduction::kMin) {
    return Tensor::Filled(dtype, {}, reduction == Reduction::kProd ? 1 : 0);
  }
  if (dtype == DType::kBool) return Tensor::Scalar(!is_max);
  if (kFloatTypes.contains(dtype))
    return Tensor::Filled(dtype, {}, is_max ? -kInfinity : kInfinity);

  const uint64_t lowest = kSignedTypes.contains(dtype) ? uint64_t{1} << (8 * SizeOf(dtype) - 1) : 0;
  const uint64_t bits = is_max ? lowest : ~lowest;
  return Tensor::CopyOf({dtype, {}}, &bits);  // its low bytes come first
}

Tensor FiniteIdentityOf(Reduction reduction, DType dtype) {
  Tensor identity = IdentityOf(reduction, dtype);
  const bool is_order = reduction == Reduction::kMax || reduction == Reduction::kMin;
  if (!is_order || !kFloatTypes.contains(dtype)) return identity;
  // In every format, the largest number has the bits just below those of infinity.
  uint64_t bits = 0;
  std::memcpy(&bits, identity.data(), identity.bytes());
  --bits;
  return Tensor::CopyOf(identity.type(), &bits);
}

Pass BindPass(Reduction reduction, DType dtype, AxisView view) {
  if (kFloatTypes.contains(dtype) && reduction != Reduction::kProd) {
    const auto bind = view.inner == 1 ? BindRows : BindColumns;
    return bind(VectorizedReducer(reduction, dtype), static_cast<int64_t>(SizeOf(dtype)), view);
  }
  return {[reduce = FindGeneralReducer(reduction, dtype), view](
              void* out, const void* in, ThreadPool&) { reduce(out, in, view); }};
}

}  // namespace headrace
