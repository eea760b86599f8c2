// The datasets that several ops are made of.
#pragma once

#include <cstdint>

#include "devices/cpu/data/dataset.h"

namespace headrace::data {

// For ever, if `times` is negative.
DatasetPtr Repeated(DatasetPtr input, int64_t times);
DatasetPtr Mapped(const DatasetPtr& input, const Function::Spec& spec, int64_t threads);
DatasetPtr Batched(const DatasetPtr& input, int64_t size, bool drop_remainder);

}  // namespace headrace::data
