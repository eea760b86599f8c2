// Real numbers of any dtype as doubles, one at a time. It saves a template for each dtype where
// the work on an element far outweighs loading it.
#pragma once

#include <cstdint>
#include <optional>

#include "devices/cpu/short_floats.h"

namespace headrace {

class Doubles {
 public:
  explicit Doubles(DType dtype);

  double Load(const void* data, int64_t i = 0) const;
  // For floats, int32 and int64. An integer saturates, and takes NaN as zero.
  void Store(double value, void* data, int64_t i) const;

 private:
  DType dtype_;
  std::optional<ShortFloatCasts> casts_;
};

}  // namespace headrace
