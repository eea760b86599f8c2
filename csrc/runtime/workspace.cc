#include "runtime/workspace.h"

#include <algorithm>
#include <map>
#include <utility>

#include "runtime/prepared_signature.h"
#include "runtime/recycling.h"

namespace headrace {
namespace {

// An arena this small stays with its workspace, which spares the shortest runs two locks.
constexpr size_t kLargestKeptArena = size_t{16} << 10;

Tensor NewFetch(const Program& program, const TensorType& type) {
  return program.is_stage ? RecycledTensor(type) : Tensor(type);
}

}  // namespace

Workspace::Workspace(std::shared_ptr<const Plan> plan)
    : plan_(std::move(plan)), slots_(plan_->storage.size()) {
  const Program& program = plan_->program;
  for (size_t i = 0; i < program.values.size(); ++i) {
    const Value& value = program.values[i];
    if (plan_->storage[i].kind == Storage::Kind::kFixed)
      slots_[i] = value.mirror ? value.mirror.get() : value.tensor.data();
  }
  for (const Plan::Gpu& gpu : plan_->gpus) gpus_.emplace_back(gpu);
  std::vector<bool> claimed(slots_.size());
  for (const ValueId fetch : program.fetches) {
    const int32_t slot = plan_->SlotOf(fetch);
    written_directly_.push_back(plan_->storage[slot].kind == Storage::Kind::kFetch &&
                                !claimed[slot]);
    claimed[slot] = true;
  }
  is_lent_.resize(program.fetches.size());
  for (const int fetch : program.lent_fetches) {
    const int32_t slot = plan_->SlotOf(program.fetches[fetch]);
    is_lent_[fetch] = program.values[slot].kind == Value::Kind::kVariableMemory;
  }
  if (plan_->has_heap_values) {
    heap_.resize(slots_.size());
    late_bindings_.resize(program.code.size());
  }
}

void Workspace::PointInto(Accelerator* memory, void* arena) {
  for (size_t i = 0; i < slots_.size(); ++i) {
    const Storage& storage = plan_->storage[i];
    if (storage.kind == Storage::Kind::kArena && storage.memory == memory)
      slots_[i] = static_cast<char*>(arena) + storage.offset;
  }
}

void Workspace::TakeArena(GpuState& state) {
  Accelerator* memory = state.gpu.memory;
  if (memory->pools_memory()) {
    void* arena = state.arena.emplace_back(memory->Allocate(state.gpu.arena_bytes)).get();
    if (std::exchange(state.slots_point_into, arena) != arena) PointInto(memory, arena);
    return;
  }
  // Values that were planned to be the very same memory still are.
  std::map<std::pair<size_t, size_t>, void*> pieces;
  for (size_t i = 0; i < slots_.size(); ++i) {
    const Storage& storage = plan_->storage[i];
    if (storage.kind != Storage::Kind::kArena || storage.memory != memory) continue;
    void*& piece = pieces[{storage.offset, storage.bytes}];
    if (piece == nullptr) piece = state.arena.emplace_back(memory->Allocate(storage.bytes)).get();
    slots_[i] = piece;
  }
}

FaultLog& Workspace::faults(Accelerator& memory) {
  return std::ranges::find(gpus_, &memory, [](const GpuState& each) { return each.gpu.memory; })
      ->faults;
}

void Workspace::FinishGpus() {
  for (GpuState& state : gpus_) {
    state.faults.Check();
    state.gpu.memory->Finish();
  }
}

void Workspace::Begin(std::span<const Tensor> feeds, std::span<Tensor> fetches, ArenaPool& arenas) {
  if (const size_t bytes = plan_->arena_bytes; arena_.bytes < bytes) {
    arena_ = bytes > kLargestKeptArena ? arenas.Take(bytes) : Arena{AllocateBytes(bytes), bytes};
    void* arena = arena_.memory.get();
    if (std::exchange(slots_point_into_, arena) != arena) PointInto(nullptr, arena);
  }
  for (GpuState& state : gpus_) TakeArena(state);
  const Program& program = plan_->program;
  for (size_t i = 0; i < feeds.size(); ++i) {
    const ValueId feed = program.feeds[i];
    slots_[feed] = feeds[i].data();
    if (plan_->storage[feed].kind == Storage::Kind::kHeap)
      heap_[feed] = Tensor::Borrow(feeds[i].type(), feeds[i].data());
  }
  for (size_t i = 0; i < fetches.size(); ++i) {
    if (!written_directly_[i]) continue;
    const ValueFacts& facts = program.values[program.fetches[i]].facts;
    if (fetches[i].present()) {
      CheckRoom(fetches[i], i, {facts.dtype, facts.shape});
    } else {
      fetches[i] = NewFetch(program, {facts.dtype, facts.shape});
    }
    slots_[plan_->SlotOf(program.fetches[i])] = fetches[i].data();
  }
}

void Workspace::CollectFetches(std::span<Tensor> fetches) {
  const Program& program = plan_->program;
  for (size_t i = 0; i < fetches.size(); ++i) {
    if (written_directly_[i]) continue;
    const Value& value = program.values[program.fetches[i]];
    const int32_t slot = plan_->SlotOf(program.fetches[i]);
    if (slots_[slot] == nullptr) {
      if (program.is_stage) continue;
      if (value.variable) ThrowUninitialized(*value.variable);
      throw Internal("Fetch ", i, " was not computed");
    }
    const bool on_heap = plan_->storage[slot].kind == Storage::Kind::kHeap;
    const TensorType type =
        on_heap && !value.facts.shape.is_known() ? heap_[slot].type() : value.type();
    if (is_lent_[i]) {
      fetches[i] = program.values[slot].tensor.Reshaped(type.shape);
    } else if (fetches[i].present()) {
      CheckRoom(fetches[i], i, type);
      CopyElements(type.dtype, slots_[slot], fetches[i].data(), fetches[i].num_elements());
    } else if (on_heap && heap_[slot].is_exclusive()) {
      // It is then no longer exclusive, so another fetch of it gets a copy.
      fetches[i] = heap_[slot].Reshaped(type.shape);
    } else {
      fetches[i] = NewFetch(program, type);
      CopyElements(type.dtype, slots_[slot], fetches[i].data(), fetches[i].num_elements());
    }
  }
}

void Workspace::End(ArenaPool& arenas) {
  for (int32_t slot = 0; slot < std::ssize(heap_); ++slot) {
    if (heap_[slot].present()) SetHeapValue(slot, {});
  }
  if (arena_.bytes > kLargestKeptArena) arenas.Give(std::exchange(arena_, {}));
  for (GpuState& state : gpus_) {
    state.arena.clear();
    state.faults.Reset();
  }
}

void Workspace::SetHeapValue(int32_t slot, Tensor value) {
  slots_[slot] = value.data();
  heap_[slot] = std::move(value);
}

}  // namespace headrace
