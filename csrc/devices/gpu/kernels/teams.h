// Work in which several threads, a team, combine many elements into each result. The order in which
// they do so depends on the shapes alone, so the bits are the same on every run.
#pragma once

#include <string>

#include "devices/gpu/kernel_text.h"

namespace headrace::gpu {

// How a group is divided into teams. A kernel that starts with kFindTeam has `lane`, below `lanes`,
// for its place in the team, and `team` for that team's number among all. With an array
// `SHARED T pool[GROUP_SIZE]`, ACROSS_TEAM(pool, value, rule) then gives every member the
// combination of all their values, by a rule in `a` and `b`.
class Teams {
 public:
  // With `along_rows`, what a team combines is side by side in memory. Otherwise the elements of
  // neighbouring teams are.
  Teams(int64_t count, int64_t length, bool along_rows);

  int64_t lanes() const { return lanes_; }
  int64_t groups() const { return CeilDivide(count_, kGroupSize / lanes_); }
  void DeclareIn(KernelText& text) const;

 private:
  int64_t count_;
  int64_t lanes_;
  bool along_rows_;
};

// It takes the number of the group from `group`.
inline constexpr const char* kFindTeam = R"(
const int lane = THREAD / lane_step % lanes;
const int own_team = THREAD / (lane_step * lanes) * lane_step + THREAD % lane_step;
const Index team = group * (GROUP_SIZE / lanes) + own_team;
)";

// A reduction over any axes of an array, in one launch, or in two if the results are few.
struct Reduction {
  enum class Rule : uint8_t { kSum, kProduct, kMax, kMin };

  Rule rule = Rule::kSum;
  Shape shape;
  Dims is_reduced;  // for each axis
  // The element at offset `at`, which goes into result number `team`.
  std::string element = "x[at]";
  int64_t divisor = 1;

  // `text` has whatever `element` refers to.
  Kernel Bind(BindContext& b, KernelText text, Place result) const;
};

// Defines IDENTITY, and COMBINED, which is the rule in `a` and `b`.
std::string RuleText(Reduction::Rule rule, DType dtype);
// The value that any other outdoes.
std::string_view Extreme(DType dtype, bool lowest);

}  // namespace headrace::gpu
