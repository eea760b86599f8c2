#include "io/feature_column.h"

#include <algorithm>
#include <cstddef>
#include <vector>

#include "base/status.h"
#include "base/wire.h"
#include "io/features.h"

namespace headrace {
namespace {

constexpr int kStepField = 1;

// Each layout has a pass that finds its sizes, if the examples decide them, and one that fills it.
class Decoder {
 public:
  Decoder(const FeatureColumn& column, ParsedFeature& result, ThreadPool& pool)
      : column_(column),
        spec_(column.spec),
        result_(result),
        pool_(pool),
        count_(std::ssize(column.messages)),
        block_(spec_.shape.num_elements()) {}

  void Fixed() {
    if (!result_.values.present()) AllocateDense({});
    ForEachExample([&](int64_t i) {
      const Feature feature = Typed(column_.messages[i]);
      if (feature.dtype() != DType::kInvalid) {
        DecodeBlock(feature, i);
      } else if (result_.fallback.num_elements() == block_ && block_ > 0) {
        CopyElements(spec_.dtype, result_.fallback.data(), ValueAt(i * block_), block_);
      } else {
        throw InvalidArgument("it is required but could not be found");
      }
    });
  }

  void Padded() {
    const int64_t length = Longest([&](int64_t i) {
      const int64_t size = Typed(column_.messages[i]).Count();
      if (size == 0) return size;
      if (block_ == 0 || size % block_ != 0) {
        throw InvalidArgument("its ", size, " values are not a multiple of the shape ",
                              spec_.shape);
      }
      return size / block_;
    });
    AllocateDense({length});
    const int64_t row = length * block_;
    ForEachExample([&](int64_t i) {
      const int64_t size = Typed(column_.messages[i]).Decode(ValueAt(i * row), row);
      Pad(i * row + size, (i + 1) * row, result_.fallback);
    });
  }

  void FixedSteps() {
    const int64_t length = Longest([&](int64_t i) {
      if (column_.messages[i].data() == nullptr && !spec_.list_may_be_missing) {
        throw InvalidArgument("the list is required but could not be found: see allow_missing");
      }
      return ForEachStep(i, [&](int64_t, const Feature& step) { CheckSize(step.Count()); });
    });
    AllocateDense({length});
    result_.sizes = Tensor::FromInts(DType::kInt64, {count_}, lengths_);
    const Tensor zero = spec_.dtype == DType::kString ? Tensor(spec_.dtype, {})
                                                      : Tensor::Filled(spec_.dtype, {}, 0);
    ForEachExample([&](int64_t i) {
      ForEachStep(i, [&](int64_t t, const Feature& step) { DecodeBlock(step, i * length + t); });
      Pad((i * length + lengths_[i]) * block_, (i + 1) * length * block_, zero);
    });
  }

  void Sparse() {
    std::vector<int64_t> starts(count_ + 1);
    std::vector<int64_t> widths(count_ + 1);
    const int64_t length = Longest([&](int64_t i) {
      return ForEachStep(i, [&](int64_t, const Feature& step) {
        const int64_t size = step.Count();
        starts[i + 1] += size;
        widths[i] = std::max(widths[i], size);
      });
    });
    for (int64_t i = 0; i < count_; ++i) starts[i + 1] += starts[i];
    Dims shape;
    if (column_.is_batch) shape.push_back(count_);
    if (spec_.is_list) shape.push_back(length);
    shape.push_back(std::ranges::max(widths));
    const int64_t rank = std::ssize(shape);
    result_.sizes = Tensor::FromInts(DType::kInt64, {rank}, shape);
    result_.values = Tensor(spec_.dtype, {starts.back()});
    result_.indices = Tensor(DType::kInt64, {starts.back(), rank});
    ForEachExample([&](int64_t i) {
      int64_t next = starts[i];
      ForEachStep(i, [&](int64_t t, const Feature& step) {
        int64_t* index = result_.indices.data<int64_t>() + next * rank;
        const int64_t size = step.Decode(ValueAt(next), starts[i + 1] - next);
        for (int64_t j = 0; j < size; ++j) {
          if (column_.is_batch) *index++ = i;
          if (spec_.is_list) *index++ = t;
          *index++ = j;
        }
        next += size;
      });
    });
  }

 private:
  // Adds the key and the example to the message of an error.
  void ForEachExample(FunctionRef<void(int64_t)> visit) const {
    if (count_ == 0) return;
    const double nanos = 20 + static_cast<double>(column_.messages[0].size());
    pool_.ParallelRanges(count_, nanos, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        try {
          visit(i);
        } catch (const Error& error) {
          const std::string name = column_.names.empty() ? "" : column_.names[i];
          throw InvalidArgument("Feature '", spec_.key, "' of example ",
                                name.empty() ? StrCat(i) : name, ": ", error.message());
        }
      }
    });
  }

  // Returns the number of steps. A feature outside a list is one.
  int64_t ForEachStep(int64_t i, FunctionRef<void(int64_t, const Feature&)> visit) const {
    if (!spec_.is_list) {
      visit(0, Typed(column_.messages[i]));
      return 1;
    }
    int64_t steps = 0;
    for (WireReader list(column_.messages[i]); list.Next();) {
      if (list.field() == kStepField) visit(steps++, Typed(list.Bytes()));
    }
    return steps;
  }

  // Sets lengths_.
  int64_t Longest(FunctionRef<int64_t(int64_t)> length_of) {
    lengths_.resize(count_);
    ForEachExample([&](int64_t i) { lengths_[i] = length_of(i); });
    return count_ == 0 ? 0 : std::ranges::max(lengths_);
  }

  Feature Typed(std::string_view message) const {
    const Feature feature(message);
    if (feature.dtype() != spec_.dtype && feature.dtype() != DType::kInvalid) {
      throw InvalidArgument("data types don't match. It holds ", feature.dtype(), ", not ",
                            spec_.dtype);
    }
    return feature;
  }

  void CheckSize(int64_t size) const {
    if (size != block_)
      throw InvalidArgument("its ", size, " values do not fit the shape ", spec_.shape);
  }

  void AllocateDense(const Shape& steps) {
    const Shape batch = column_.is_batch ? Shape{count_} : Shape();
    result_.values = Tensor(spec_.dtype, batch.Concat(steps).Concat(spec_.shape));
  }

  void* ValueAt(int64_t i) const { return result_.values.data<std::byte>() + i * element_bytes_; }

  void DecodeBlock(const Feature& feature, int64_t block) const {
    CheckSize(feature.Decode(ValueAt(block * block_), block_));
  }

  // Doubles what has been filled, so that it takes few copies.
  void Pad(int64_t begin, int64_t end, const Tensor& value) const {
    if (begin < end) CopyElements(spec_.dtype, value.data(), ValueAt(begin), 1);
    for (int64_t done = 1; begin + done < end; done *= 2) {
      CopyElements(spec_.dtype, ValueAt(begin), ValueAt(begin + done),
                   std::min(done, end - begin - done));
    }
  }

  const FeatureColumn& column_;
  const FeatureSpec& spec_;
  ParsedFeature& result_;
  ThreadPool& pool_;
  int64_t count_;
  int64_t block_;  // the number of values in the spec's shape
  size_t element_bytes_ = SizeOf(spec_.dtype);
  std::vector<int64_t> lengths_;
};

}  // namespace

void DecodeColumn(const FeatureColumn& column, ParsedFeature& result, ThreadPool& pool) {
  Decoder decoder(column, result, pool);
  if (column.spec.layout == FeatureSpec::Layout::kSparse) {
    decoder.Sparse();
  } else if (column.spec.is_list) {
    decoder.FixedSteps();
  } else if (column.spec.layout == FeatureSpec::Layout::kPadded) {
    decoder.Padded();
  } else {
    decoder.Fixed();
  }
}

}  // namespace headrace
