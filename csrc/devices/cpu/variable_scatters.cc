// Kernels that change some rows or slices of a variable. The updates of one row are taken in their
// order, so that repeated indices give the same bits on every run. A bad index changes nothing.
#include <bit>
#include <utility>
#include <vector>

#include "devices/common/scatter_rules.h"
#include "devices/cpu/row_update.h"
#include "devices/cpu/strided_copy.h"
#include "devices/kernel_registry.h"
#include "devices/variable.h"

namespace headrace {
namespace {

// Below this many bytes of updates, or with rows that share cache lines, threads would not pay.
constexpr int64_t kSharedBytes = 32 << 10;
constexpr int64_t kCacheLine = 64;
constexpr int64_t kSkipped = -1;

// Takes out every position that has occurred before, and a few whose hash has. Returns their places
// and values, in order.
std::vector<std::pair<int64_t, int64_t>> TakeRepeats(std::vector<int64_t>& positions) {
  const int bits = static_cast<int>(std::bit_width(32 * positions.size()));
  std::vector<bool> seen(size_t{1} << bits);
  std::vector<std::pair<int64_t, int64_t>> repeats;
  for (int64_t i = 0; i < std::ssize(positions); ++i) {
    const uint64_t hash = static_cast<uint64_t>(positions[i]) * 0x9e3779b97f4a7c15U >> (64 - bits);
    if (seen[hash]) repeats.emplace_back(i, std::exchange(positions[i], kSkipped));
    seen[hash] = true;
  }
  return repeats;
}

// Calls update(i, positions[i]) for each i. Threads share the rows as they do in a gather, which
// is likely to have left them in their caches.
template <typename Update>
void UpdateRows(const Rows& rows, void* target, std::vector<int64_t> positions, bool may_share,
                ThreadPool& pool, const Update& update) {
  const auto run = [&](int64_t begin, int64_t end) {
    const int64_t ahead = rows.rows_ahead();
    for (int64_t i = begin; i < end; ++i) {
      if (i + ahead < end && positions[i + ahead] != kSkipped)
        rows.Prefetch(target, positions[i + ahead]);
      if (positions[i] != kSkipped) update(i, positions[i]);
    }
  };
  const int64_t count = std::ssize(positions);
  if (!may_share || pool.intra_op_threads() == 1 || rows.bytes() < kCacheLine ||
      count * rows.bytes() < kSharedBytes) {
    return run(0, count);
  }
  const auto repeats = TakeRepeats(positions);
  pool.ParallelRanges(count, rows.copy_nanos(), run);
  for (const auto& [i, position] : repeats) update(i, position);
}

class Scatter {
 public:
  // With `by_tuples` the last axis of the indices names a slice, and otherwise each names a row.
  Scatter(const BindContext& b, std::string_view op, bool by_tuples)
      : variable_(b.variable(0)),
        op_(op),
        index_type_(b.input(1).dtype),
        depth_(by_tuples ? b.input_shape(1).dim(-1) : 1),
        picks_(by_tuples ? b.input_shape(1).Slice(0, -1) : b.input_shape(1)),
        updates_(b.input(2)),
        is_one_value_(!by_tuples && updates_.shape.is_scalar()) {
    const AttrValue* locks = b.node().attrs.Find("use_locking");
    // Without a lock, two threads could corrupt a string.
    is_exclusive_ = locks == nullptr || locks->AsBool() || !IsPlain(updates_.dtype);
    if (!is_one_value_) {
      const Shape row_shape = updates_.shape.WithRankAtLeast(picks_.rank()).Slice(picks_.rank());
      update_ = BindRowUpdate(op, Rows(updates_.dtype, row_shape.num_elements()));
    }
  }

  // The variable's shape is known only now.
  void operator()(KernelContext& k) const {
    const Variable::Update target(*variable_, updates_.dtype, is_exclusive_);
    const Shape row_shape = target.shape().WithRankAtLeast(depth_).Slice(depth_);
    if (!is_one_value_) ExpectUpdatesFit(updates_.shape, picks_, depth_, target.shape());
    std::vector<int64_t> positions = Positions(k, target.shape());
    const Rows rows(updates_.dtype, row_shape.num_elements());
    const auto apply = [&](const RowUpdate& update, const Tensor& source, int64_t step) {
      // Integer division may fail, and must then leave the same rows changed on every run.
      const bool may_share = op_ != "Div";
      UpdateRows(rows, target.data(), std::move(positions), may_share, k.pool(),
                 [&, to = target.data(), from = source.data()](int64_t i, int64_t position) {
                   update(rows.At(to, position), rows.At(from, i * step), k.pool());
                 });
    };
    if (is_one_value_) {
      const Tensor row(updates_.dtype, row_shape);
      Repeater(updates_.dtype, rows.width())(k.input(2), row.data(), k.pool());
      return apply(BindRowUpdate(op_, rows), row, 0);
    }
    const Tensor updates = Tensor::Borrow(updates_, k.input(2));
    apply(update_, updates.data() == target.data() ? updates.Clone() : updates, 1);
  }

 private:
  // A copy, because the indices may be the very variable that is written.
  std::vector<int64_t> Positions(const KernelContext& k, const Shape& shape) const {
    const Dims sizes = shape.Slice(0, depth_).dims();
    const Indices indices(index_type_, k.input(1));
    std::vector<int64_t> positions(picks_.num_elements());
    for (int64_t i = 0; i < std::ssize(positions); ++i) {
      positions[i] = indices.CheckedTuple(i, sizes);
    }
    return positions;
  }

  std::shared_ptr<Variable> variable_;
  std::string_view op_;
  DType index_type_;
  int64_t depth_;
  Shape picks_;
  TensorType updates_;
  bool is_one_value_;
  bool is_exclusive_;
  RowUpdate update_;
};

template <bool kByTuples>
Kernel BindScatter(BindContext& b) {
  return Scatter(b, ScatterRuleOf(b.node()).op, kByTuples);
}

void AddKernels(KernelRegistry& kernels) {
  for (const ScatterRule& rule : kScatterRules) {
    for (const char* prefix : {"Scatter", "ResourceScatter"}) {
      kernels.Add(StrCat(prefix, rule.suffix), rule.dtypes, BindScatter<false>);
      if (rule.has_tuple_form)
        kernels.Add(StrCat(prefix, "Nd", rule.suffix), rule.dtypes, BindScatter<true>);
    }
  }
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
