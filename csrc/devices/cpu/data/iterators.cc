// Kernels that read datasets: iterators, which a session keeps, and ops that read one in a run.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <mutex>
#include <optional>
#include <utility>

#include "base/fork.h"
#include "devices/cpu/data/arguments.h"
#include "devices/cpu/state/shared_handles.h"
#include "devices/cpu/variants.h"

namespace headrace::data {
namespace {

// One initialization of an iterator. The runs that want its elements take turns.
class Position {
 public:
  explicit Position(Cursor cursor) : cursor_(std::move(cursor)) {}

  bool Next(Caller& caller, Element& element) {
    constexpr auto kPatience = std::chrono::milliseconds(10);
    std::unique_lock turn(mutex_, std::try_to_lock);
    while (!turn.owns_lock() && !turn.try_lock_for(kPatience)) {
      if (fork_depth_ != ForkDepth()) throw ForkedError();
      caller.Check();
    }
    fork_depth_ = ForkDepth();
    return cursor_.Next(caller, element);
  }

 private:
  std::timed_mutex mutex_;
  std::atomic<uint64_t> fork_depth_ = ForkDepth();  // of the latest turn
  Cursor cursor_;
};

class Iterator : public Resource {
 public:
  explicit Iterator(NodeInfo node) : node_(std::move(node)) {}

  const NodeInfo& node() const { return node_; }

  // The old cursor goes first, since its threads may be calling the same generator.
  void Initialize(const Dataset& dataset, const Scope& scope) {
    Replace(nullptr);
    Replace(std::make_shared<Position>(dataset.open(scope)));
  }

  // A one-shot iterator makes its dataset when it is first read.
  void InitializeFromFactory(const Scope& scope) {
    const Function factory(scope, {node_.attr("dataset_factory").AsFunction(), {}});
    Replace(
        std::make_shared<Position>(Cursor::Of(
            [scope, factory, cursor = std::optional<Cursor>()](Caller& caller, Element& e) mutable {
              if (!cursor) cursor = AsDataset(factory(&caller, {}))->open(scope);
              return cursor->Next(caller, e);
            })),
        true);
  }

  std::shared_ptr<Position> position() {
    const ForkSafeLock lock(mutex_);
    return position_;
  }

 private:
  void Replace(std::shared_ptr<Position> position, bool only_if_none = false) {
    const ForkSafeLock lock(mutex_);
    if (!only_if_none || !position_) position_.swap(position);
  }

  const NodeInfo node_;
  std::mutex mutex_;
  std::shared_ptr<Position> position_;
};

HandleInput<Iterator> IteratorInput(const BindContext& b) { return {b, "dataset iterator"}; }

// Throws unless the elements of `iterator` fit what `user` declares, if it declares anything.
void CheckElements(const Iterator& iterator, const NodeInfo& user) {
  const auto& types = iterator.node().attr("output_types").AsTypes();
  const auto& shapes = iterator.node().attr("output_shapes").AsShapes();
  const auto& wanted_types = user.attr("output_types").AsTypes();
  const auto& wanted_shapes = user.attr("output_shapes").AsShapes();
  if (!wanted_types.empty() && wanted_types != types) {
    throw InvalidArgument("Data type mismatch: the iterator gives (", StrJoin(types, ", "),
                          "), not (", StrJoin(wanted_types, ", "), ")");
  }
  if (!wanted_shapes.empty() &&
      !std::ranges::equal(shapes, wanted_shapes, &Shape::IsCompatibleWith)) {
    throw InvalidArgument("Incompatible shapes: the iterator gives (", StrJoin(shapes, ", "),
                          "), not (", StrJoin(wanted_shapes, ", "), ")");
  }
}

Kernel BindIterator(BindContext& b) {
  const auto iterator = b.device().resources().FindOrCreate<Iterator>(
      b.node(), [&]() -> Handle { return std::make_shared<Iterator>(b.node()); });
  CheckElements(*iterator, b.node());
  if (b.node().attrs.Find("dataset_factory") != nullptr && !iterator->position())
    iterator->InitializeFromFactory(Scope::ForNewIterator(b.device()));
  return OutputHandle(b, iterator);
}

void MakeIterator(const Arguments& a, KernelContext& /*k*/) {
  const auto iterator = std::dynamic_pointer_cast<Iterator>(a.Scalar<Handle>("iterator"));
  if (!iterator) throw InvalidArgument("The handle does not name a dataset iterator");
  iterator->Initialize(*a.Input("dataset"), Scope::ForNewIterator(a.device()));
}

bool Advance(Iterator& iterator, KernelContext& k, Element& element) {
  const std::shared_ptr<Position> position = iterator.position();
  if (!position) {
    throw FailedPrecondition("GetNext() failed because the iterator has not been initialized. ",
                             "Run its initializer first");
  }
  return position->Next(CallerOf(k), element);
}

void Deliver(KernelContext& k, Element element, size_t num_outputs) {
  if (element.size() != num_outputs)
    throw InvalidArgument("The element has ", element.size(), " components, not ", num_outputs);
  for (int i = 0; i < std::ssize(element); ++i) k.SetOutput(i, std::move(element[i]));
}

Kernel BindGetNext(BindContext& b) {
  return [iterator_of = IteratorInput(b), count = b.num_outputs()](KernelContext& k) {
    Element element;
    if (!Advance(*iterator_of(k), k, element)) throw OutOfRange("End of sequence");
    Deliver(k, std::move(element), count);
  };
}

// An optional is a Box, which is empty if it has no value.
Kernel BindGetNextAsOptional(BindContext& b) {
  return [iterator_of = IteratorInput(b)](KernelContext& k) {
    Element element;
    if (!Advance(*iterator_of(k), k, element)) element.clear();
    *k.output<Handle>(0) = std::make_shared<Box>(std::move(element));
  };
}

void MakeOptional(const Arguments& a, KernelContext& k) {
  *k.output<Handle>(0) =
      std::make_shared<Box>(a.Has("components") ? a.List("components") : Element());
}

void HasValue(const Arguments& a, KernelContext& k) {
  *k.output<bool>(0) = !Box::In(a.Scalar<Handle>("optional")).tensors.empty();
}

void GetValue(const Arguments& a, KernelContext& k) {
  Element value = Box::In(a.Scalar<Handle>("optional")).tensors;
  if (value.empty()) throw InvalidArgument("The given optional does not have a value.");
  Deliver(k, std::move(value), a.node().output_types.size());
}

// A string handle is the iterator's container and name, with a zero byte between them.
Kernel BindToStringHandle(BindContext& b) {
  return [iterator_of = IteratorInput(b)](KernelContext& k) {
    const std::shared_ptr<Iterator> iterator = iterator_of(k);
    const NodeInfo& node = iterator->node();
    const std::string& shared_name = node.attr("shared_name").AsString();
    *k.output<std::string>(0) =
        node.attr("container").AsString() + '\0' + (shared_name.empty() ? node.name : shared_name);
  };
}

Kernel BindFromStringHandle(BindContext& b) {
  return [node = b.shared_node(), resources = &b.device().resources()](KernelContext& k) {
    const std::string& handle = *k.input<std::string>(0);
    const size_t cut = handle.find('\0');
    if (cut == std::string::npos) {
      throw InvalidArgument("'", handle, "' is not the handle of an iterator. Feed the result of ",
                            "running its string_handle()");
    }
    const NodeInfo owner = {.name = handle.substr(cut + 1),
                            .attrs = {{"container", handle.substr(0, cut)}}};
    const auto iterator = resources->FindOrCreate<Iterator>(owner, [&]() -> Handle {
      throw NotFound("This session has no iterator named '", owner.name, "'");
    });
    CheckElements(*iterator, *node);
    *k.output<Handle>(0) = iterator;
  };
}

void ToSingleElement(const Arguments& a, KernelContext& k) {
  Cursor cursor = a.Input("dataset")->open(Scope::ForNewIterator(a.device()));
  Element element;
  Element another;
  if (!cursor.Next(CallerOf(k), element)) throw InvalidArgument("Dataset was empty.");
  if (cursor.Next(CallerOf(k), another))
    throw InvalidArgument("Dataset had more than one element.");
  Deliver(k, std::move(element), a.node().output_types.size());
}

void Reduce(const Arguments& a, KernelContext& k) {
  const Scope scope = Scope::ForNewIterator(a.device());
  const Function function(scope, a.Func("f"));
  Cursor cursor = a.Input()->open(scope);
  Caller& caller = CallerOf(k);
  Element state = a.List("initial_state");
  for (Element element; cursor.Next(caller, element);)
    state = function(&caller, Joined(std::move(state), element));
  Deliver(k, std::move(state), a.node().output_types.size());
}

void Cardinality(const Arguments& a, KernelContext& k) { *k.output<int64_t>(0) = a.Input()->count; }

void AddKernels(KernelRegistry& kernels) {
  for (const char* op : {"Iterator", "IteratorV2", "OneShotIterator"})
    AddKernel(kernels, op, BindIterator);
  AddKernel(kernels, "IteratorGetNext", BindGetNext);
  AddKernel(kernels, "IteratorGetNextSync", BindGetNext);
  AddKernel(kernels, "IteratorGetNextAsOptional", BindGetNextAsOptional);
  AddKernel(kernels, "IteratorToStringHandle", BindToStringHandle);
  AddKernel(kernels, "IteratorFromStringHandle", BindFromStringHandle);
  AddKernel(kernels, "IteratorFromStringHandleV2", BindFromStringHandle);
  AddAction<MakeIterator>(kernels, "MakeIterator");
  AddAction<MakeOptional>(kernels, "OptionalFromValue");
  AddAction<MakeOptional>(kernels, "OptionalNone");
  AddAction<HasValue>(kernels, "OptionalHasValue");
  AddAction<GetValue>(kernels, "OptionalGetValue");
  AddAction<ToSingleElement>(kernels, "DatasetToSingleElement");
  AddAction<Reduce>(kernels, "ReduceDataset");
  AddAction<Cardinality>(kernels, "DatasetCardinality");
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace::data
