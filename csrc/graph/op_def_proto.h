// The signatures of ops and functions as serialized OpDefs.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "graph/op_def.h"
#include "graph/tensor_proto.h"

namespace headrace {

std::string EncodeOpDef(const OpDef& op);
std::string EncodeOpList(std::span<const OpDef* const> ops);

std::string EncodeSignature(const FunctionDef& function);
void DecodeSignature(std::string_view bytes, FunctionDef& function, DecodeBudget& budget);

}  // namespace headrace
