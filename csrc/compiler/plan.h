// A program bound to exact shapes: kernels with their operands, and a place for every value.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "compiler/program.h"
#include "devices/loop_kernel.h"

namespace headrace {

// A run keeps one pointer for each value, in the slot of that number.
struct Storage {
  enum class Kind : uint8_t {
    kNone,   // it has no data, or shares the slot of `root`
    kFixed,  // a constant, or a variable's memory
    kFeed,
    kFetch,  // allocated by each run, and handed to its caller
    kArena,  // at `offset`
    kHeap,   // allocated by its step: its elements are objects, or its shape is not known ahead
  };

  Kind kind = Kind::kNone;
  ValueId root = kNoValue;  // the value whose memory it is: itself, unless it is a view
  size_t offset = 0;
  size_t bytes = 0;               // in the arena
  Accelerator* memory = nullptr;  // each has an arena of its own
};

struct Step {
  enum class Kind : uint8_t {
    kCall,         // calling the kernel is all there is to do, if the guard allows it
    kElementwise,  // the same, for a LoopKernel
    kCount,        // the same, for a sum of int32 scalars, as every counted loop has
    kCompare,      // and for their Less
    kLoopBegin,
    kLoopTest,
    kLoopEnd,
    kGeneral,  // may bind, allocate, wait or release
  };

  Kernel kernel;  // empty if the step is late, or has nothing to compute
  // For kElementwise: the kernel once more, and the slots of its output and its three inputs.
  LoopKernel elementwise{};
  std::array<int32_t, 4> elementwise_slots{};
  // Slots, which point into Plan::operands.
  const int32_t* inputs = nullptr;
  const int32_t* outputs = nullptr;
  int32_t scratch = 0;
  int32_t flag = kNoValue;  // the slot of the guard, or of a loop's predicate
  int32_t instruction = 0;
  int32_t loop = 0;      // that the step begins, tests or ends
  int32_t length = 0;    // of that loop, in steps
  bool carries = false;  // whether that loop's end has anything to copy
  bool watches = false;  // whether a kGeneral step first looks for an interrupt
  Kind kind = Kind::kCall;
};

// Immutable once built, and shared by all the runs that use it.
struct Plan {
  struct Stretch {
    int begin = 0;  // the steps of one segment
    int end = 0;
    std::vector<int> successors;
  };
  // Gives a loop's variable a value.
  struct Carry {
    ValueId value = kNoValue;
    int32_t from = 0;  // its slot
    int32_t to = 0;
    size_t bytes = 0;  // zero if the variable is on the heap
    Accelerator* memory = nullptr;
  };
  struct Loop {
    int begin = 0;  // steps
    int end = 0;
    std::vector<Carry> initial;
    std::vector<Carry> next;  // but for those that are computed where they belong
  };

  struct Gpu {
    Accelerator* memory = nullptr;
    size_t arena_bytes = 0;
  };

  Plan() = default;
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  Program program;
  std::vector<Storage> storage;  // by slot: the values, a null slot, then the steps' scratch
  std::vector<Step> steps;
  std::vector<int32_t> operands;
  std::vector<Stretch> segments;
  std::vector<Loop> loops;
  std::vector<std::vector<ValueId>> releases;  // by instruction: heap values that it last uses
  size_t arena_bytes = 0;                      // on the host
  std::vector<Gpu> gpus;                       // that it uses
  bool has_heap_values = false;
  bool may_wait = false;
  bool checks_numerics = false;  // then no step is of a quick kind

  int32_t null_slot() const { return static_cast<int32_t>(program.values.size()); }
  int32_t SlotOf(ValueId value) const {
    return value == kNoValue ? null_slot() : storage[value].root;
  }
};

// Copies each loop variable that is another's next value, so that they can be set one by one.
void SeparateLoopVariables(Program& program);

// Decides which values are views, and what kind of memory the others get. A read of a variable is
// a view unless a write could land while it is in use.
std::vector<Storage> ResolveStorage(const Program& program);

// Makes a step of each instruction that is not a view. Returns the scratch bytes that each needs.
std::vector<size_t> BindPlan(Plan& plan);

// Gives offsets to the arena's values and to scratch memory, reusing what is no longer needed, and
// lists the heap values to release and what each loop carries.
void PlanMemory(Plan& plan, std::span<const size_t> scratch_bytes, bool in_place);

}  // namespace headrace
