// The messages of TensorFlow's MasterService, as far as both its server and its client need them.
#pragma once

#include <string>
#include <string_view>

#include "base/status.h"
#include "graph/tensor_proto.h"

namespace headrace::master_protocol {

// The first field of every request that is about a session.
inline constexpr int kSessionHandle = 1;

// clang-format off
namespace create_request { enum Field { kGraphDef = 1, kConfig = 2, kTarget = 3 }; }
namespace create_response { enum Field { kHandle = 1, kVersion = 2 }; }
namespace extend_request { enum Field { kGraphDef = 2, kVersion = 3 }; }
namespace extend_response { enum Field { kVersion = 4 }; }
// A PartialRunSetupRequest has the first three too, but its feeds are names.
namespace run_request {
enum Field {
  kFeed = 2, kFetch = 3, kTarget = 4, kOptions = 5, kPartialRun = 6, kErrorsInBody = 7, kId = 8,
};
}
namespace run_response { enum Field { kTensor = 1, kMetadata = 2, kCode = 3, kMessage = 4 }; }
namespace setup_response { enum Field { kHandle = 1 }; }
// clang-format on

struct NamedTensor {
  std::string name;
  Tensor tensor;
};

// Throws for a handle.
std::string EncodeValue(const Tensor& tensor);
std::string EncodeNamedTensor(std::string_view name, const Tensor& tensor);
NamedTensor DecodeNamedTensor(std::string_view bytes, DecodeBudget& budget);

// An error's text marks its node as TensorFlow's does, which is how a client finds the operation.
std::string TextOf(const Error& error);
Error ErrorFrom(Code code, std::string_view text);

}  // namespace headrace::master_protocol
