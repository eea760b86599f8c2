// Datasets whose functions make further datasets, or work on groups of elements.
#include <algorithm>
#include <map>
#include <utility>

#include "devices/cpu/data/arguments.h"
#include "devices/cpu/data/read_ahead.h"
#include "devices/cpu/variants.h"

namespace headrace::data {
namespace {

struct Cycle {
  int64_t length = 1;
  int64_t block = 1;
  bool is_parallel = false;
};

// Takes a block from each of some inner datasets in turn. One that ends gives up its turn, and
// its place goes to the next.
class Interleaver {
 public:
  Interleaver(Scope scope, Cursor input, Function make, Cycle cycle)
      : scope_(std::move(scope)), input_(std::move(input)), make_(std::move(make)), cycle_(cycle) {}

  bool operator()(Caller& caller, Element& element) {
    while (input_.is_open() || std::ranges::any_of(inner_, &Cursor::is_open)) {
      if (turn_ == inner_.size()) inner_.emplace_back();
      Cursor& inner = inner_[turn_];
      if (!inner.is_open())
        input_.WithNext(caller, [&](const Element& from) { inner = Open(make_(&caller, from)); });
      const bool found = inner.Next(caller, element);
      if (!found || ++taken_ == cycle_.block) EndTurn();
      if (found) return true;
    }
    return false;
  }

 private:
  Cursor Open(const Element& dataset) const {
    constexpr int64_t kMostBuffered = 64;
    Cursor cursor = AsDataset(dataset)->open(scope_);
    if (!cycle_.is_parallel) return cursor;
    return PrefetchedIfSlow(scope_, std::move(cursor),
                            {.capacity = 2 * std::min(cycle_.block, kMostBuffered)},
                            [pipeline = scope_.pipeline] { return !pipeline->is_seeded(); });
  }

  void EndTurn() {
    const size_t places = input_.is_open() ? cycle_.length : inner_.size();
    turn_ = (turn_ + 1) % places;
    taken_ = 0;
  }

  Scope scope_;
  Cursor input_;
  Function make_;
  Cycle cycle_;
  std::vector<Cursor> inner_;
  size_t turn_ = 0;
  int64_t taken_ = 0;
};

DatasetPtr Interleave(const Arguments& a) {
  Cycle cycle;
  if (a.Has("cycle_length")) {
    cycle.length = a.Tunable("cycle_length", ThreadPool::AvailableCores());
    cycle.block = a.Positive("block_length");
    cycle.is_parallel = a.Threads() > 1 || a.Has("sloppy");
  }
  return MakeDataset(
      kUnknownCount, [input = a.Input(), spec = a.Func("f"), cycle](const Scope& scope) {
        return Cursor::Of(Interleaver(scope, input->open(scope), Function(scope, spec), cycle));
      });
}

int64_t IntResult(const Function& function, Caller& caller, const Element& arguments,
                  std::string_view what) {
  return *AsScalar(function(&caller, arguments), DType::kInt64, what).data<int64_t>();
}

// Elements of a key and a dataset: each key's elements whenever there are enough, and at the end
// the rest.
Cursor GroupedWindows(Cursor input, Function key_of, Function size_of) {
  struct Group {
    int64_t size = 0;
    std::vector<Element> members;
  };
  return Cursor::Of([input = std::move(input), key_of = std::move(key_of),
                     size_of = std::move(size_of),
                     groups = std::map<int64_t, Group>()](Caller& caller, Element& window) mutable {
    auto due = groups.end();
    const auto add = [&](const Element& element) {
      const int64_t key = IntResult(key_of, caller, element, "A key");
      if (!groups.contains(key)) {
        const int64_t size = IntResult(size_of, caller, {Tensor::Scalar(key)}, "A window's size");
        if (size <= 0) throw InvalidArgument("Window size must be greater than zero: ", size);
        groups[key].size = size;
      }
      const auto group = groups.find(key);
      group->second.members.push_back(element);
      if (std::ssize(group->second.members) == group->second.size) due = group;
    };
    while (due == groups.end() && input.WithNext(caller, add)) continue;
    if (groups.empty()) return false;
    if (due == groups.end()) due = groups.begin();
    window = {Tensor::Scalar(due->first), VariantScalar(DatasetOf(std::move(due->second.members)))};
    groups.erase(due);
    return true;
  });
}

Function::Spec GroupFunc(const Arguments& a, const std::string& name) {
  return a.Func(name, name + "_other_arguments");
}

DatasetPtr GroupByWindow(const Arguments& a) {
  return MakeDataset(kUnknownCount, [input = a.Input(), key = GroupFunc(a, "key_func"),
                                     size = GroupFunc(a, "window_size_func"),
                                     reduce = GroupFunc(a, "reduce_func")](const Scope& scope) {
    Cursor windows = GroupedWindows(input->open(scope), {scope, key}, {scope, size});
    return Cursor::Of(Interleaver(scope, std::move(windows), {scope, reduce}, {}));
  });
}

DatasetPtr GroupByReducer(const Arguments& a) {
  return MakeDataset(
      kUnknownCount, [input = a.Input(), key = GroupFunc(a, "key_func"),
                      begin = GroupFunc(a, "init_func"), reduce = GroupFunc(a, "reduce_func"),
                      end = GroupFunc(a, "finalize_func")](const Scope& scope) {
        return Cursor::Of([cursor = input->open(scope), key_of = Function(scope, key),
                           initial = Function(scope, begin), reduced = Function(scope, reduce),
                           finalized = Function(scope, end), states = std::map<int64_t, Element>()](
                              Caller& caller, Element& result) mutable {
          const auto add = [&](const Element& element) {
            const int64_t group = IntResult(key_of, caller, element, "A key");
            if (!states.contains(group))
              states.emplace(group, initial(&caller, {Tensor::Scalar(group)}));
            states[group] = reduced(&caller, Joined(states[group], element));
          };
          while (cursor.WithNext(caller, add)) continue;
          if (states.empty()) return false;
          result = finalized(&caller, states.extract(states.begin()).mapped());
          return true;
        });
      });
}

void AddKernels(KernelRegistry& kernels) {
  for (const char* op : {"FlatMapDataset", "InterleaveDataset", "ParallelInterleaveDataset",
                         "ParallelInterleaveDatasetV2"}) {
    AddDataset<Interleave>(kernels, op);
  }
  AddDataset<GroupByWindow>(kernels, "GroupByWindowDataset");
  AddDataset<GroupByReducer>(kernels, "GroupByReducerDataset");
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace::data
