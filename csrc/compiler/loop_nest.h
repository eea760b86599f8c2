#pragma once

#include <vector>

#include "compiler/program.h"

namespace headrace {

// Where a program's loops begin and end. A loop is known by the position of its _LoopBegin.
class LoopNest {
 public:
  static constexpr int kNoLoop = -1;

  explicit LoopNest(const Program& program) : places_(program.code.size()) {
    int loop = kNoLoop;
    for (int i = 0; i < std::ssize(places_); ++i) {
      places_[i] = {loop, i};
      if (program.code[i].marker == Marker::kLoopBegin) loop = i;
      if (program.code[i].marker != Marker::kLoopEnd) continue;
      places_[loop].last = i;
      loop = places_[loop].around;
    }
  }

  // The innermost loop that repeats an instruction, as it does its own end but not its beginning.
  int Around(int position) const { return places_[position].around; }
  // The end of the loop that begins at `position`, or else `position` itself.
  int Last(int position) const { return places_[position].last; }

  // Up to where a value must be kept for `user`: to the end of any loop that uses it again.
  int KeptUntil(int producer, int user) const {
    for (int loop = Around(user); loop > producer; loop = Around(loop)) user = Last(loop);
    return user;
  }

 private:
  struct Place {
    int around;
    int last;
  };

  std::vector<Place> places_;
};

}  // namespace headrace
