// Options from serialized ConfigProtos and RunOptions, and reports as RunMetadata. Decoding throws
// InvalidArgument for damaged input, and Unimplemented for a request that cannot be honoured.
#pragma once

#include <string>
#include <string_view>

#include "runtime/options.h"

namespace headrace {

SessionOptions DecodeConfigProto(std::string_view bytes);
RunOptions DecodeRunOptions(std::string_view bytes);
std::string EncodeRunOptions(const RunOptions& options);
std::string EncodeRunMetadata(const RunReport& report);

}  // namespace headrace
