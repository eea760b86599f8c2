// Attributes as serialized AttrValues.
#pragma once

#include <string>
#include <string_view>

#include "graph/attr.h"

namespace headrace {

std::string EncodeAttrValue(const AttrValue& value);
// Throws InvalidArgument for damaged input, and Unimplemented for a function or a placeholder.
AttrValue DecodeAttrValue(std::string_view bytes);

}  // namespace headrace
