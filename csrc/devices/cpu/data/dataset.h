// A dataset is a recipe for a sequence of elements, and a cursor is one pass over it. Elements are
// pulled on the thread that wants them, unless read_ahead.h puts another in between.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "devices/function_runner.h"

namespace headrace::data {

// An element's components. Nothing writes to them, so they may share memory with anything.
using Element = std::vector<Tensor>;

// One thread at a time may use it. After an error it goes on with the element that follows, and
// after an interruption it has lost nothing. So a step keeps its partial results in its captures.
class Cursor {
 public:
  Cursor() = default;  // at its end
  // `step` takes what Next does and returns the same. It is destroyed once it returns false.
  template <typename Step>
  static Cursor Of(Step step) {
    struct Typed final : Stepper {
      explicit Typed(Step&& given) : step(std::move(given)) {}
      bool Next(Caller& caller, Element& element) override { return step(caller, element); }
      Step step;
    };
    Cursor cursor;
    cursor.stepper_ = std::make_unique<Typed>(std::move(step));
    return cursor;
  }

  bool is_open() const { return stepper_ != nullptr; }
  // Replaces `element` by the next one, or returns false at the end.
  bool Next(Caller& caller, Element& element);
  // Calls `use` on the next element, if there is one. If that is interrupted, it is still the next.
  bool WithNext(Caller& caller, FunctionRef<void(const Element&)> use);

 private:
  struct Stepper {
    virtual ~Stepper() = default;
    virtual bool Next(Caller& caller, Element& element) = 0;
  };

  std::unique_ptr<Stepper> stepper_;
  Element unused_;
};

// What the cursors of one iterator share, from its initialization to the next.
class Pipeline {
 public:
  explicit Pipeline(std::shared_ptr<FunctionRunner> runner) : runner_(std::move(runner)) {}

  FunctionRunner& runner() const { return *runner_; }
  // Compiles each function once, so its random ops go on from one epoch to the next.
  std::shared_ptr<CompiledFunction> Compile(const NamedFunction& function, const Element& captured);
  // Whether any function so far is.
  bool is_seeded();

 private:
  using Key = std::pair<std::string, std::vector<const void*>>;  // a name, and captured variables

  std::shared_ptr<FunctionRunner> runner_;
  std::mutex mutex_;
  std::map<Key, std::shared_ptr<CompiledFunction>> functions_;
};

// Where a dataset is opened.
struct Scope {
  static Scope ForNewIterator(const Device& device);
  // For one of an op's several inputs.
  Scope Branch(size_t index) const;

  std::shared_ptr<Pipeline> pipeline;
  // The same in each epoch, and different for each use of a dataset that has several.
  std::string path;
  // Whether OptimizeDataset has asked to fuse a shuffle with its repeat, which changes the order.
  bool fuses_shuffles = false;
};

inline constexpr int64_t kInfinite = -1;
inline constexpr int64_t kUnknownCount = -2;

// Immutable, and the value of a variant.
struct Dataset : Resource {
  std::function<Cursor(const Scope&)> open;
  int64_t count = kUnknownCount;
  int depth = 0;  // the ops in the longest chain that leads to it
  // For a shuffle: what a repeat that is fused with it opens in its place.
  std::shared_ptr<Dataset> fused;
};
using DatasetPtr = std::shared_ptr<Dataset>;

DatasetPtr MakeDataset(int64_t count, std::function<Cursor(const Scope&)> open);
DatasetPtr DatasetOf(std::vector<Element> elements);
// Throws unless the element is one dataset.
DatasetPtr AsDataset(const Element& element);
// The only component, which must be a scalar of that dtype.
const Tensor& AsScalar(const Element& element, DType dtype, std::string_view what);
// The number of slices along the first axis, which the components must agree on.
int64_t CountSlices(const Element& element);
Cursor Slices(Element element);

// A function of the graph with the values that it captures, ready to be called.
class Function {
 public:
  struct Spec {
    NamedFunction function;
    Element captured;
  };

  Function(const Scope& scope, const Spec& spec)
      : compiled_(scope.pipeline->Compile(spec.function, spec.captured)),
        captured_(spec.captured) {}

  Element operator()(Caller* caller, const Element& arguments) const;
  bool is_seeded() const { return compiled_->is_seeded(); }

 private:
  std::shared_ptr<CompiledFunction> compiled_;
  Element captured_;
};

// For an iterator that the child of a fork has without the thread that was moving it.
Error ForkedError();

Element Joined(Element first, const Element& second);

}  // namespace headrace::data
