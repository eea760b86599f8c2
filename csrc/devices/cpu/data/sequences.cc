// Datasets that pick, repeat or join the elements of others.
#include <algorithm>
#include <limits>
#include <optional>
#include <unordered_set>
#include <utility>

#include "devices/cpu/data/arguments.h"
#include "devices/cpu/data/combinators.h"
#include "devices/cpu/data/read_ahead.h"

namespace headrace::data {
namespace {

constexpr int64_t kAll = std::numeric_limits<int64_t>::max();

// At most `limit` elements: number `first`, and one in `step` from there.
DatasetPtr Picked(DatasetPtr input, int64_t first, int64_t step, int64_t limit) {
  if (first == 0 && step == 1 && limit == kAll) return input;
  int64_t count = input->count;
  if (count >= 0) count = count <= first ? 0 : std::min((count - first - 1) / step + 1, limit);
  if (count == kInfinite && limit != kAll) count = limit;
  return MakeDataset(count, [=](const Scope& scope) {
    return Cursor::Of([cursor = input->open(scope), step, unwanted = first, left = limit](
                          Caller& caller, Element& element) mutable {
      if (left == 0) return false;
      for (; unwanted > 0; --unwanted) {
        if (!cursor.Next(caller, element)) return false;
      }
      if (!cursor.Next(caller, element)) return false;
      unwanted = step - 1;
      --left;
      return true;
    });
  });
}

int64_t CountOrAll(const Arguments& a) { return a.Int("count") < 0 ? kAll : a.Int("count"); }

DatasetPtr Take(const Arguments& a) { return Picked(a.Input(), 0, 1, CountOrAll(a)); }

DatasetPtr Skip(const Arguments& a) {
  return a.Int("count") < 0 ? DatasetOf({}) : Picked(a.Input(), a.Int("count"), 1, kAll);
}

DatasetPtr Shard(const Arguments& a) {
  const int64_t shards = a.Positive("num_shards");
  const int64_t index = a.Int("index");
  if (index < 0 || index >= shards)
    throw InvalidArgument("Index must be between 0 and ", shards - 1, ", but is ", index);
  if (a.node().attr("require_non_empty").AsBool())
    throw Unimplemented("require_non_empty is not supported");
  return Picked(a.Input(), index, shards, kAll);
}

DatasetPtr Repeat(const Arguments& a) { return Repeated(a.Input(), a.Int("count")); }

DatasetPtr Concatenate(const Arguments& a) {
  const DatasetPtr first = a.Input();
  const DatasetPtr second = a.Input("another_dataset");
  int64_t count = 0;
  if (first->count < 0 || second->count < 0) {
    count = first->count == kInfinite || second->count == kInfinite ? kInfinite : kUnknownCount;
  } else if (__builtin_add_overflow(first->count, second->count, &count)) {
    count = kUnknownCount;
  }
  return MakeDataset(count, [first, second](const Scope& scope) {
    return Cursor::Of([head = first->open(scope.Branch(0)), tail = second->open(scope.Branch(1))](
                          Caller& caller, Element& element) mutable {
      return head.Next(caller, element) || tail.Next(caller, element);
    });
  });
}

std::vector<Cursor> OpenAll(const std::vector<DatasetPtr>& inputs, const Scope& scope) {
  std::vector<Cursor> cursors;
  cursors.reserve(inputs.size());
  for (const DatasetPtr& input : inputs)
    cursors.push_back(input->open(scope.Branch(cursors.size())));
  return cursors;
}

// Every input moves on even if one fails, so that they stay in step.
class Zipper {
 public:
  explicit Zipper(std::vector<Cursor> inputs) : inputs_(std::move(inputs)) {}

  bool operator()(Caller& caller, Element& element) {
    for (; next_ < inputs_.size(); ++next_) {
      try {
        if (!inputs_[next_].Next(caller, element)) return false;
        partial_ = Joined(std::move(partial_), element);
      } catch (const Error& error) {
        if (IsInterruption(error)) throw;
        if (!error_) error_ = error;
      }
    }
    next_ = 0;
    element = std::exchange(partial_, {});
    if (error_) throw Error(*std::exchange(error_, {}));
    return true;
  }

 private:
  std::vector<Cursor> inputs_;
  size_t next_ = 0;
  Element partial_;
  std::optional<Error> error_;
};

DatasetPtr Zip(const Arguments& a) {
  const std::vector<DatasetPtr> inputs = a.Inputs("input_datasets");
  int64_t count = kInfinite;
  for (const DatasetPtr& input : inputs) {
    if (input->count != kInfinite)
      count = count == kInfinite ? input->count : std::min(count, input->count);
  }
  return MakeDataset(
      count, [inputs](const Scope& scope) { return Cursor::Of(Zipper(OpenAll(inputs, scope))); });
}

DatasetPtr DirectedInterleave(const Arguments& a) {
  return MakeDataset(kUnknownCount, [selector = a.Input("selector_input_dataset"),
                                     inputs = a.Inputs("data_input_datasets")](const Scope& scope) {
    return Cursor::Of([choices = selector->open(scope), cursors = OpenAll(inputs, scope)](
                          Caller& caller, Element& element) mutable {
      bool found = false;
      const auto follow = [&](const Element& choice) {
        const int64_t index = *AsScalar(choice, DType::kInt64, "A choice").data<int64_t>();
        if (index < 0 || index >= std::ssize(cursors))
          throw InvalidArgument("Cannot choose dataset ", index, " of ", cursors.size());
        found = cursors[index].Next(caller, element);
      };
      while (!found && std::ranges::any_of(cursors, &Cursor::is_open)) {
        if (!choices.WithNext(caller, follow)) break;
      }
      return found;
    });
  });
}

DatasetPtr IgnoreErrors(const Arguments& a) {
  return MakeDataset(kUnknownCount, [input = a.Input()](const Scope& scope) {
    return Cursor::Of([cursor = input->open(scope)](Caller& caller, Element& element) mutable {
      while (true) {
        try {
          return cursor.Next(caller, element);
        } catch (const Error& error) {
          if (IsInterruption(error)) throw;
        }
      }
    });
  });
}

std::string UniqueKey(const Element& element) {
  if (element.size() != 1 || !element[0].shape().is_scalar())
    throw InvalidArgument("unique takes elements that are single scalars");
  const Tensor& value = element[0];
  return value.dtype() == DType::kString ? *value.data<std::string>()
                                         : std::to_string(value.ToInts()[0]);
}

DatasetPtr Unique(const Arguments& a) {
  return MakeDataset(kUnknownCount, [input = a.Input()](const Scope& scope) {
    return Cursor::Of([cursor = input->open(scope), seen = std::unordered_set<std::string>()](
                          Caller& caller, Element& element) mutable {
      while (cursor.Next(caller, element)) {
        if (seen.insert(UniqueKey(element)).second) return true;
      }
      return false;
    });
  });
}

DatasetPtr Prefetch(const Arguments& a) {
  constexpr int64_t kAutomaticCapacity = 4;
  DatasetPtr input = a.Input();
  if (a.Int("buffer_size") == 0) return input;
  const int64_t capacity = a.Tunable("buffer_size", kAutomaticCapacity);
  return MakeDataset(input->count, [input, capacity](const Scope& scope) {
    return Prefetched(scope, input->open(scope), {.capacity = capacity});
  });
}

// Of TensorFlow's rewrites, only one changes the elements.
DatasetPtr Optimize(const Arguments& a) {
  const Tensor names = a.List("optimizations")[0];
  const std::span all(names.data<std::string>(), names.num_elements());
  DatasetPtr input = a.Input();
  if (std::ranges::count(all, "shuffle_and_repeat_fusion") == 0) return input;
  return MakeDataset(input->count, [input](Scope scope) {
    scope.fuses_shuffles = true;
    return input->open(scope);
  });
}

DatasetPtr Hint(const Arguments& a) { return a.Input(); }

void AddKernels(KernelRegistry& kernels) {
  AddDataset<Take>(kernels, "TakeDataset");
  AddDataset<Skip>(kernels, "SkipDataset");
  AddDataset<Shard>(kernels, "ShardDataset");
  AddDataset<Repeat>(kernels, "RepeatDataset");
  AddDataset<Concatenate>(kernels, "ConcatenateDataset");
  AddDataset<Zip>(kernels, "ZipDataset");
  AddDataset<DirectedInterleave>(kernels, "DirectedInterleaveDataset");
  AddDataset<IgnoreErrors>(kernels, "IgnoreErrorsDataset");
  AddDataset<Unique>(kernels, "UniqueDataset");
  AddDataset<Prefetch>(kernels, "PrefetchDataset");
  AddDataset<Optimize>(kernels, "OptimizeDataset");
  for (const char* op :
       {"ModelDataset", "MaxIntraOpParallelismDataset", "PrivateThreadPoolDataset"})
    AddDataset<Hint>(kernels, op);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace

DatasetPtr Repeated(DatasetPtr input, int64_t times) {
  if (times == 1) return input;
  int64_t count = input->count;
  if (times == 0 || count == 0) {
    count = 0;
  } else if (times < 0) {
    count = kInfinite;
  } else if (count > 0 && __builtin_mul_overflow(count, times, &count)) {
    count = kUnknownCount;
  }
  return MakeDataset(count, [input, times](const Scope& scope) {
    return Cursor::Of([scope, epoch = scope.fuses_shuffles && input->fused ? input->fused : input,
                       cursor = Cursor(), left = times,
                       was_empty = false](Caller& caller, Element& element) mutable {
      while (!cursor.Next(caller, element)) {
        if (left == 0 || (left < 0 && was_empty)) return false;
        cursor = epoch->open(scope);
        if (left > 0) --left;
        was_empty = true;
      }
      was_empty = false;
      return true;
    });
  });
}

}  // namespace headrace::data
