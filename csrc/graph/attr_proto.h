// Attributes as serialized AttrValues.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "base/wire.h"
#include "graph/attr.h"
#include "graph/tensor_proto.h"

namespace headrace {

std::string EncodeAttrValue(const AttrValue& value);
// Throws InvalidArgument for damaged input.
AttrValue DecodeAttrValue(std::string_view bytes);
AttrValue DecodeAttrValue(std::string_view bytes, DecodeBudget& budget);

// One entry of a map whose keys are strings, and whose values are strings or messages.
std::string EncodeMapEntry(std::string_view key, std::string_view value);
std::pair<std::string_view, std::string_view> ReadMapEntry(std::string_view entry);

// A field of the type map<string, AttrValue>, whole or one entry at a time.
void WriteAttrs(WireWriter& writer, int field, const Attrs& attrs);
void ReadAttr(std::string_view entry, Attrs& attrs, DecodeBudget& budget);

}  // namespace headrace
