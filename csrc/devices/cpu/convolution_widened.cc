// Runs a method that wants more channels than a convolution has, by padding them with zeros.
#include <algorithm>
#include <utility>

#include "devices/cpu/convolution_method.h"

namespace headrace {
namespace {

// Images or a filter, as `count` matrices whose rows and columns are padded. Images have one row.
struct Matrices {
  int64_t count;
  int64_t rows;
  int64_t wide_rows;
  int64_t columns;
  int64_t wide_columns;

  bool is_padded() const { return rows != wide_rows || columns != wide_columns; }
  int64_t scratch_size() const { return is_padded() ? count * wide_rows * wide_columns : 0; }

  const float* Widened(const float* from, float* scratch, ThreadPool& pool) const {
    if (!is_padded()) return from;
    ForEach(pool, [&](int64_t i) {
      float* to = scratch + i * wide_rows * wide_columns;
      for (int64_t row = 0; row < wide_rows; ++row, to += wide_columns) {
        float* end = row < rows ? std::copy_n(from + (i * rows + row) * columns, columns, to) : to;
        std::fill(end, to + wide_columns, 0.0F);
      }
    });
    return scratch;
  }

  void Narrow(const float* from, float* to, ThreadPool& pool) const {
    ForEach(pool, [&](int64_t i) {
      for (int64_t row = 0; row < rows; ++row)
        std::copy_n(from + (i * wide_rows + row) * wide_columns, columns,
                    to + (i * rows + row) * columns);
    });
  }

  void ForEach(ThreadPool& pool, const auto& visit) const {
    const double nanos = 0.3 * static_cast<double>(wide_rows * wide_columns);
    pool.ParallelRanges(count, nanos, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) visit(i);
    });
  }
};

// The scratch memory holds the widened a, b and c, and then the inner method's own.
class Widened final : public ConvolutionMethod<float> {
 public:
  Widened(std::shared_ptr<const ConvolutionMethod<float>> inner, Matrices a, Matrices b, Matrices c)
      : inner_(std::move(inner)),
        a_(a),
        b_(b),
        c_(c),
        b_at_(a.scratch_size()),
        c_at_(b_at_ + b.scratch_size()),
        inner_at_(c_at_ + c.scratch_size()) {
    packed_bytes_ = inner_->packed_bytes();
    scratch_bytes_ = inner_at_ * sizeof(float) + inner_->scratch_bytes();
  }

  void Pack(const float* b, float* packed, float* scratch, ThreadPool& pool) const override {
    inner_->Pack(b_.Widened(b, scratch + b_at_, pool), packed, scratch + inner_at_, pool);
  }

  void Run(const float* a, const float* packed, float* c, float* scratch,
           ThreadPool& pool) const override {
    const float* b = packed_bytes_ > 0 ? packed : b_.Widened(packed, scratch + b_at_, pool);
    float* const result = c_.is_padded() ? scratch + c_at_ : c;
    inner_->Run(a_.Widened(a, scratch, pool), b, result, scratch + inner_at_, pool);
    if (c_.is_padded()) c_.Narrow(result, c, pool);
  }

 private:
  std::shared_ptr<const ConvolutionMethod<float>> inner_;
  Matrices a_;
  Matrices b_;
  Matrices c_;
  int64_t b_at_;
  int64_t c_at_;
  int64_t inner_at_;
};

}  // namespace

std::shared_ptr<const ConvolutionMethod<float>> WithWiderChannels(
    std::shared_ptr<const ConvolutionMethod<float>> inner, const Convolution& given,
    const Convolution& wide, ConvolutionPass pass) {
  if (given.inputs == wide.inputs && given.outputs == wide.outputs) return inner;
  Matrices x{given.window.batch, 1, 1, given.inputs, wide.inputs};
  Matrices y{given.window.batch, 1, 1, given.outputs, wide.outputs};
  Matrices filter{1, given.inputs, wide.inputs, given.outputs, wide.outputs};
  for (const WindowAxis& axis : given.window.axes) {
    x.count *= axis.input;
    y.count *= axis.output;
    filter.count *= axis.taps;
  }
  switch (pass) {
    case ConvolutionPass::kForward:
      return std::make_shared<Widened>(std::move(inner), x, filter, y);
    case ConvolutionPass::kToInput:
      return std::make_shared<Widened>(std::move(inner), y, filter, x);
    default: return std::make_shared<Widened>(std::move(inner), x, y, filter);
  }
}

}  // namespace headrace
