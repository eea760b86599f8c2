// The sets of dtypes that the signatures of the math and nn ops share.
#pragma once

#include "base/dtype.h"

namespace headrace {

inline constexpr DTypeSet kInexactTypes = kFloatTypes | kComplexTypes;
inline constexpr DTypeSet kWideRealTypes = kFloatTypes | kIndexTypes;
inline constexpr DTypeSet kWideNumberTypes = kInexactTypes | kIndexTypes;
inline constexpr DTypeSet kArithmeticTypes = kRealTypes | kComplexTypes;

}  // namespace headrace
