// A GPU's kernels are written once, in the part of C that CUDA and OpenCL share, and compiled when
// they are bound. Sizes are arguments, so that a new shape seldom needs a new compilation:
//
//   return KernelText(b, dtype).Input("x", 0).Output("y").Size("width", width)
//       .ForEach(count, "y[i] = x[i / width];");
//
// Each driver's prelude supplies the rest of the dialect:
//
//   T, Index         the kernel's main type, and a signed integer that holds any of its offsets
//   i64, u64         integers of 64 bits. A bool is an unsigned char
//   THREAD, GROUP    the thread's number in its group of GROUP_SIZE, and the group's number
//   SHARED, BARRIER  a group's own memory, and the point that all its threads reach together
//   FUNCTION, GLOBAL, UNROLL, COMPARE_AND_SWAP, HIGH_PRODUCT, INF, TO_FLOAT_TOWARD_ZERO
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "devices/fault_log.h"
#include "devices/gpu/share.h"

namespace headrace::gpu {

constexpr int64_t CeilDivide(int64_t a, int64_t b) { return (a + b - 1) / b; }

// The type's name in the dialect.
std::string_view TypeName(DType dtype);

// Where the elements are that a kernel's parameter points to.
struct Place {
  enum class Kind : uint8_t { kInput, kOutput, kScratch, kPassed };

  static Place Input(const BindContext& b, int i) { return {Kind::kInput, b.input(i).dtype, i}; }
  static Place Output(const BindContext& b, int i = 0) {
    return {Kind::kOutput, b.output(i).dtype, i};
  }
  // Adds room for that many elements to the step's scratch memory.
  static Place Scratch(BindContext& b, DType dtype, int64_t count);
  // At an address that is known only when the kernel runs.
  static Place Passed(DType dtype) { return {Kind::kPassed, dtype}; }

  const void* In(const KernelContext& k) const;

  Kind kind;
  DType dtype;
  int64_t position = 0;  // of the operand, or in bytes
};

// A compiled kernel with its arguments. It is a Kernel, unless some must still be passed.
class Launch {
 public:
  struct Passed {
    std::span<const void* const> addresses;  // in the order of the parameters
    std::span<const int64_t> words;
    int64_t groups = -1;  // in place of the number that it was bound with
  };

  void operator()(KernelContext& k) const { Run(&k, {}); }
  // Only a kernel whose every address is passed can do without `k`.
  void Run(KernelContext* k, const Passed& passed) const;

 private:
  friend class KernelText;

  struct Parameter {
    enum class Kind : uint8_t { kFixed, kPlace, kWord, kFaultRecord, kFaultSite };

    Kind kind;
    Argument fixed{};
    Place place{};
    FaultSite site{};
  };

  Share* share_ = nullptr;
  Driver::Function function_ = nullptr;
  int64_t groups_ = 0;
  std::vector<Parameter> parameters_;
  bool reports_ = false;
};

// Launches, one after the other.
Kernel InTurn(std::vector<Kernel> kernels);

class KernelText {
 public:
  // For a kernel that stays within operands of the sizes that `b` has.
  KernelText(const BindContext& b, DType dtype);
  // `extent` bounds the number of elements of anything that it reads or writes.
  KernelText(Share& share, DType dtype, int64_t extent);

  KernelText& Reads(std::string_view name, Place place);
  KernelText& Writes(std::string_view name, Place place);
  KernelText& Input(std::string_view name, int i) { return Reads(name, Place::Input(*b_, i)); }
  KernelText& Output(std::string_view name, int i = 0) {
    return Writes(name, Place::Output(*b_, i));
  }
  KernelText& Size(std::string_view name, int64_t value);  // an Index
  KernelText& Number(std::string_view name, DType dtype, double value);
  KernelText& Word(std::string_view name);  // an i64 that is passed
  // Makes Index an i64, whatever the extent.
  KernelText& Widen();
  // Adds types, macros or functions in front of the kernel.
  KernelText& Define(std::string_view text);

  // A statement that reports a fault. The last three are expressions.
  std::string Report(FaultSite site, std::string_view position = "0", std::string_view value = "0",
                     std::string_view limit = "0");
  // Has every thread return at once if an earlier kernel of the run has reported a fault.
  KernelText& SkipAfterFault();

  // Runs `body` with each `i` below `count`, on neighbouring threads.
  Launch ForEach(int64_t count, std::string_view body) const;
  Launch InGroups(int64_t groups, std::string_view body) const;

 private:
  void AddBuffer(std::string_view name, std::string_view type, Launch::Parameter parameter);
  void AddFaultRecord();

  const BindContext* b_ = nullptr;
  Launch launch_;
  DType dtype_;
  bool is_wide_;
  std::string definitions_;
  std::vector<std::string> declarations_;  // of the parameters
  std::vector<size_t> sizes_;              // the positions of those that are an Index
  std::string opening_;
  bool has_fault_record_ = false;
};

// "index[3] = 9 is not in [0, 5)", as the CPU says it.
std::string DescribeBadIndex(const Fault& fault, const NodeInfo& node);

// Statements that take `index` apart into the coordinates `prefix`0, `prefix`1... of an array whose
// sizes are the expressions `sizes`. The first size is not used.
std::string Unravel(std::string_view index, std::string_view prefix,
                    std::span<const std::string> sizes);

}  // namespace headrace::gpu
