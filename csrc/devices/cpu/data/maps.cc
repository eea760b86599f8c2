// Datasets that call a function on each element.
#include <algorithm>

#include "devices/cpu/data/arguments.h"
#include "devices/cpu/data/combinators.h"
#include "devices/cpu/data/read_ahead.h"

namespace headrace::data {
namespace {

// A function ends its dataset by failing with OutOfRange, as a py_func's StopIteration does.
bool Apply(const Function& function, Caller& caller, const Element& from, Element& to) {
  try {
    to = function(&caller, from);
  } catch (const Error& error) {
    if (error.code() == Code::kOutOfRange) return false;
    throw;
  }
  return true;
}

DatasetPtr Map(const Arguments& a) { return Mapped(a.Input(), a.Func("f"), a.Threads()); }

DatasetPtr MapAndBatch(const Arguments& a) {
  return Batched(Map(a), a.Positive("batch_size"), a.Flag("drop_remainder"));
}

template <bool kStopsAtFirstMiss>
DatasetPtr Filter(const Arguments& a) {
  return MakeDataset(
      kUnknownCount, [input = a.Input(), spec = a.Func("predicate")](const Scope& scope) {
        return Cursor::Of([predicate = Function(scope, spec), cursor = input->open(scope)](
                              Caller& caller, Element& element) mutable {
          bool found = false;
          const auto test = [&](const Element& candidate) {
            const Element verdict = predicate(&caller, candidate);
            found = *AsScalar(verdict, DType::kBool, "A predicate's result").data<bool>();
            if (found) element = candidate;
          };
          while (cursor.WithNext(caller, test) && !found && !kStopsAtFirstMiss) continue;
          return found;
        });
      });
}

// The function takes the state and an element, and gives the next state and then a result.
DatasetPtr Scan(const Arguments& a) {
  const DatasetPtr input = a.Input();
  return MakeDataset(input->count, [input, initial = a.List("initial_state"),
                                    spec = a.Func("f")](const Scope& scope) {
    return Cursor::Of([function = Function(scope, spec), cursor = input->open(scope),
                       state = initial](Caller& caller, Element& element) mutable {
      bool found = false;
      cursor.WithNext(caller, [&](const Element& from) {
        found = Apply(function, caller, Joined(state, from), element);
      });
      if (!found) return false;
      if (element.size() <= state.size())
        throw InvalidArgument("The function gave too few results");
      const auto result = element.begin() + std::ssize(state);
      std::move(element.begin(), result, state.begin());
      element.erase(element.begin(), result);
      return true;
    });
  });
}

void AddKernels(KernelRegistry& kernels) {
  AddDataset<Map>(kernels, "MapDataset");
  AddDataset<Map>(kernels, "ParallelMapDataset");
  AddDataset<MapAndBatch>(kernels, "MapAndBatchDataset");
  AddDataset<Filter<false>>(kernels, "FilterDataset");
  AddDataset<Filter<true>>(kernels, "TakeWhileDataset");
  AddDataset<Scan>(kernels, "ScanDataset");
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace

DatasetPtr Mapped(const DatasetPtr& input, const Function::Spec& spec, int64_t threads) {
  return MakeDataset(input->count, [input, threads, spec](const Scope& scope) {
    const Function function(scope, spec);
    if (threads > 1 && !function.is_seeded()) {
      const auto apply = [function](Caller& caller, const Element& from, Element& to) {
        return Apply(function, caller, from, to);
      };
      return PrefetchedIfSlow(scope, input->open(scope), {threads, 2 * threads, apply},
                              [] { return true; });
    }
    return Cursor::Of(
        [function, cursor = input->open(scope)](Caller& caller, Element& element) mutable {
          bool found = false;
          cursor.WithNext(
              caller, [&](const Element& from) { found = Apply(function, caller, from, element); });
          return found;
        });
  });
}

}  // namespace headrace::data
