#include "devices/cpu/data/dataset.h"

#include <algorithm>
#include <atomic>
#include <optional>

#include "base/fork.h"
#include "devices/variable.h"

namespace headrace::data {

bool Cursor::Next(Caller& caller, Element& element) {
  if (!stepper_) return false;
  caller.Check();
  element.clear();
  if (!stepper_->Next(caller, element)) stepper_.reset();
  return stepper_ != nullptr;
}

bool Cursor::WithNext(Caller& caller, FunctionRef<void(const Element&)> use) {
  try {
    if (unused_.empty() && !Next(caller, unused_)) return false;
  } catch (...) {
    unused_.clear();
    throw;
  }
  try {
    use(unused_);
  } catch (const Error& error) {
    if (!IsInterruption(error)) unused_.clear();
    throw;
  }
  unused_.clear();
  return true;
}

std::shared_ptr<CompiledFunction> Pipeline::Compile(const NamedFunction& function,
                                                    const Element& captured) {
  Key key(function.name, {});
  for (const Tensor& value : captured) key.second.push_back(CapturedVariable(value).get());
  std::optional<ForkSafeLock> lock(std::in_place, mutex_);
  if (const auto found = functions_.find(key); found != functions_.end()) return found->second;
  lock.reset();
  const std::shared_ptr<CompiledFunction> compiled = runner_->Compile(function, captured);
  const ForkSafeLock again(mutex_);
  return functions_.try_emplace(key, compiled).first->second;
}

bool Pipeline::is_seeded() {
  const ForkSafeLock lock(mutex_);
  return std::ranges::any_of(functions_, [](const auto& each) { return each.second->is_seeded(); });
}

Scope Scope::ForNewIterator(const Device& device) {
  static std::atomic<uint64_t> iterators = 0;
  return {std::make_shared<Pipeline>(FunctionRunner::Of(device)), std::to_string(iterators++)};
}

Scope Scope::Branch(size_t index) const {
  return {pipeline, StrCat(path, "/", index), fuses_shuffles};
}

DatasetPtr MakeDataset(int64_t count, std::function<Cursor(const Scope&)> open) {
  auto dataset = std::make_shared<Dataset>();
  dataset->open = std::move(open);
  dataset->count = count;
  return dataset;
}

DatasetPtr DatasetOf(std::vector<Element> elements) {
  const auto all = std::make_shared<const std::vector<Element>>(std::move(elements));
  return MakeDataset(std::ssize(*all), [all](const Scope&) {
    return Cursor::Of([all, next = all->begin()](Caller&, Element& element) mutable {
      if (next == all->end()) return false;
      element = *next++;
      return true;
    });
  });
}

const Tensor& AsScalar(const Element& element, DType dtype, std::string_view what) {
  if (element.size() != 1 || element[0].type() != TensorType{dtype, {}})
    throw InvalidArgument(what, " must be a single scalar of ", dtype);
  return element[0];
}

DatasetPtr AsDataset(const Element& element) {
  auto dataset = std::dynamic_pointer_cast<Dataset>(
      *AsScalar(element, DType::kVariant, "A dataset").data<Handle>());
  if (!dataset) throw InvalidArgument("The variant does not hold a dataset");
  return dataset;
}

int64_t CountSlices(const Element& element) {
  int64_t count = kUnknownDim;
  for (const Tensor& component : element) {
    if (component.shape().is_scalar()) throw InvalidArgument("A scalar cannot be sliced");
    const int64_t size = component.shape().dim(0);
    if (count != kUnknownDim && size != count) {
      throw InvalidArgument("All components must have the same size in the 0th dimension, but ",
                            "have ", count, " and ", size);
    }
    count = size;
  }
  return std::max<int64_t>(count, 0);
}

Cursor Slices(Element element) {
  struct Rows {
    std::shared_ptr<Tensor> whole;
    TensorType type;
    size_t bytes;
  };
  const int64_t count = CountSlices(element);
  std::vector<Rows> components;
  for (Tensor& component : element) {
    const TensorType type{component.dtype(), component.shape().Slice(1)};
    components.push_back({std::make_shared<Tensor>(std::move(component)), type, type.bytes()});
  }
  return Cursor::Of([components, count, next = int64_t{0}](Caller&, Element& slice) mutable {
    if (next == count) return false;
    slice.reserve(components.size());
    for (const auto& [whole, type, bytes] : components)
      slice.push_back(Tensor::Borrow(type, whole->data<char>() + next * bytes, whole));
    ++next;
    return true;
  });
}

Error ForkedError() {
  return {Code::kAborted,
          "Another thread was reading the iterator when the process forked. Initialize it again, "
          "or use a new session"};
}

Element Joined(Element first, const Element& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Element Function::operator()(Caller* caller, const Element& arguments) const {
  if (captured_.empty()) return compiled_->Call(caller, arguments);
  return compiled_->Call(caller, Joined(arguments, captured_));
}

}  // namespace headrace::data
