// Batch normalization and local response normalization.
#include <algorithm>
#include <cmath>
#include <vector>

#include "devices/cpu/images/images.h"

namespace headrace {
namespace {

using simd::Centered;

// Images as a matrix with a column for each channel.
template <typename T>
class ChannelMatrix {
 public:
  explicit ChannelMatrix(const BindContext& b)
      : kernels_(WindowedKernels<T>().batch_norm),
        columns_(b.input_shape(2).dim(0)),
        rows_(columns_ > 0 ? b.input_shape(0).num_elements() / columns_ : 0),
        chunks_(std::clamp<int64_t>(rows_ * columns_ / kChunkSize, 1, kMaxChunks)) {
    if (b.input(2).dtype != kDTypeOf<T>)
      throw Unimplemented("U must be float64 if T is, and otherwise float32");
  }

  int64_t rows() const { return rows_; }
  int64_t columns() const { return columns_; }

  // The sums down the columns of u, followed by those of u * v.
  std::vector<T> Sums(Centered<T> u, Centered<T> v, ThreadPool& pool) const {
    std::vector<T> partial(chunks_ * 2 * columns_);
    pool.ParallelFor(chunks_, RowNanos() * static_cast<double>(rows_) / chunks_,
                     [&](int64_t chunk, int) {
                       const int64_t first = rows_ * chunk / chunks_;
                       T* sums = partial.data() + chunk * 2 * columns_;
                       kernels_.sum_columns(rows_ * (chunk + 1) / chunks_ - first, columns_,
                                            From(u, first), From(v, first), sums, sums + columns_);
                     });
    std::vector<T> sums(2 * columns_);
    SumArrays(partial.data(), chunks_, 2 * columns_, sums.data(), pool);
    return sums;
  }

  // See simd::BatchNormKernels.
  void Combine(Centered<T> u, const T* u_factor, const T* offset, const T* v, const T* v_factor,
               T* y, ThreadPool& pool) const {
    pool.ParallelRanges(rows_, RowNanos(), [&](int64_t begin, int64_t end) {
      const int64_t at = begin * columns_;
      kernels_.combine(end - begin, columns_, From(u, begin), u_factor, offset,
                       v != nullptr ? v + at : nullptr, v_factor, y + at);
    });
  }

 private:
  static constexpr int64_t kChunkSize = 16 << 10;
  static constexpr int64_t kMaxChunks = 128;

  Centered<T> From(Centered<T> u, int64_t row) const { return {u.x + row * columns_, u.center}; }
  double RowNanos() const { return 1 + 0.1 * static_cast<double>(columns_); }

  simd::BatchNormKernels<T> kernels_;
  int64_t columns_;
  int64_t rows_;
  int64_t chunks_;
};

// Two passes, since the squares of values far from zero would swamp their variance.
template <typename T>
void FindMoments(const ChannelMatrix<T>& matrix, const T* x, T* mean, T* variance,
                 ThreadPool& pool) {
  const int64_t columns = matrix.columns();
  const auto rows = static_cast<T>(matrix.rows());
  std::fill_n(mean, columns, T{0});
  std::vector<T> sums = matrix.Sums({x, mean}, {x, mean}, pool);
  for (int64_t j = 0; j < columns; ++j) mean[j] = sums[j] / rows;
  sums = matrix.Sums({x, mean}, {x, mean}, pool);
  for (int64_t j = 0; j < columns; ++j) variance[j] = sums[columns + j] / rows;
}

// Outputs 3 and 4 keep the statistics for the gradient. Output 2 is the unbiased variance.
template <typename T>
Kernel BindBatchNorm(BindContext& b) {
  return WithChannelsLast(b, {0},
                          [matrix = ChannelMatrix<T>(b), epsilon = b.attr("epsilon").AsFloat(),
                           is_training = b.attr("is_training").AsBool(),
                           has_spare = b.num_outputs() > 5](KernelContext& k) {
                            T* mean = k.output<T>(3);
                            T* variance = k.output<T>(4);
                            T correction = 1;
                            if (is_training) {
                              FindMoments(matrix, k.input<T>(0), mean, variance, k.pool());
                              correction =
                                  static_cast<T>(matrix.rows()) / std::max<T>(matrix.rows() - 1, 1);
                            } else {
                              std::copy_n(k.input<T>(3), matrix.columns(), mean);
                              std::copy_n(k.input<T>(4), matrix.columns(), variance);
                            }
                            std::vector<T> factor(matrix.columns());
                            for (int64_t j = 0; j < matrix.columns(); ++j) {
                              k.output<T>(1)[j] = mean[j];
                              k.output<T>(2)[j] = variance[j] * correction;
                              factor[j] = k.input<T>(1)[j] / std::sqrt(variance[j] + epsilon);
                            }
                            if (has_spare) *k.output<T>(5) = 0;
                            matrix.Combine({k.input<T>(0), mean}, factor.data(), k.input<T>(2),
                                           nullptr, nullptr, k.output<T>(0), k.pool());
                          });
}

template <typename T>
Kernel BindBatchNormGrad(BindContext& b) {
  return WithChannelsLast(
      b, {0, 1},
      [matrix = ChannelMatrix<T>(b), epsilon = b.attr("epsilon").AsFloat(),
       is_training = b.attr("is_training").AsBool()](KernelContext& k) {
        const int64_t columns = matrix.columns();
        const auto rows = static_cast<T>(matrix.rows());
        const std::vector<T> zeros(columns);
        const Centered<T> dy = {k.input<T>(0), zeros.data()};
        const Centered<T> x = {k.input<T>(1), k.input<T>(3)};
        const std::vector<T> sums = matrix.Sums(dy, x, k.pool());
        std::vector<T> dy_factor(columns);
        std::vector<T> x_factor(columns);
        std::vector<T> offset(columns);
        for (int64_t j = 0; j < columns; ++j) {
          const T inverse = 1 / std::sqrt(k.input<T>(4)[j] + epsilon);
          k.output<T>(1)[j] = matrix.rows() > 0 ? sums[columns + j] * inverse : 0;
          k.output<T>(2)[j] = sums[j];
          dy_factor[j] = k.input<T>(2)[j] * inverse;
          x_factor[j] = -dy_factor[j] * inverse * inverse * sums[columns + j] / rows;
          offset[j] = -dy_factor[j] * sums[j] / rows;
        }
        if (is_training) {
          matrix.Combine(x, x_factor.data(), offset.data(), dy.x, dy_factor.data(), k.output<T>(0),
                         k.pool());
        } else {
          matrix.Combine(dy, dy_factor.data(), zeros.data(), nullptr, nullptr, k.output<T>(0),
                         k.pool());
          for (const int unused : {3, 4}) std::fill_n(k.output<T>(unused), columns, T{0});
        }
      });
}

template <typename T, bool kGradient>
Kernel BindLrn(BindContext& b) {
  const int64_t radius = b.attr("depth_radius").AsInt();
  if (radius < 0) throw InvalidArgument("depth_radius must not be negative, but is ", radius);
  const int64_t columns = b.input_shape(0).dim(3);
  const int64_t rows = b.input_shape(0).num_elements() / columns;
  const simd::ResponseNorm<T> norm = {columns, std::min(radius, columns - 1),
                                      b.attr("bias").AsFloat(), b.attr("alpha").AsFloat(),
                                      b.attr("beta").AsFloat()};
  const int64_t block = CeilDivide(2048, columns);
  return [=, &kernels = WindowedKernels<T>()](KernelContext& k) {
    k.pool().ParallelRanges(rows, static_cast<double>(columns), [&](int64_t begin, int64_t end) {
      std::vector<T> work(block * (columns + 2 * norm.radius));
      for (int64_t row = begin; row < end; row += block) {
        const int64_t count = std::min(block, end - row);
        const auto input = [&](int i) { return k.input<T>(i) + row * columns; };
        T* result = k.output<T>(0) + row * columns;
        if (kGradient) {
          kernels.response_gradient(norm, count, input(1), input(2), input(0), work.data(), result);
        } else {
          kernels.normalize_response(norm, count, input(0), work.data(), result);
        }
      }
    });
  };
}

void AddKernels(KernelRegistry& kernels) {
  for (const char* op : {"FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3"}) {
    AddFloatKernels<BindBatchNorm<float>, BindBatchNorm<double>>(kernels, op);
  }
  for (const char* op : {"FusedBatchNormGrad", "FusedBatchNormGradV2", "FusedBatchNormGradV3"}) {
    AddFloatKernels<BindBatchNormGrad<float>, BindBatchNormGrad<double>>(kernels, op);
  }
  AddFloatKernels<BindLrn<float, false>, BindLrn<double, false>>(kernels, "LRN");
  AddFloatKernels<BindLrn<float, true>, BindLrn<double, true>>(kernels, "LRNGrad");
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
