// What masters and workers tell each other. A link carries a stream of bytes, in which a message is
// the size of its header as four bytes, the header, and the elements of its tensors as they lie in
// memory. Only strings, which are in the header, go through the wire format. Zeros after the header
// and after each tensor fill it up to a multiple of 16 bytes. So no copy has to split an element,
// which could mix two values of a variable that is being written.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/function_ref.h"
#include "base/status.h"
#include "base/tensor.h"

namespace headrace {

// All the tasks of a cluster must have the same.
inline constexpr uint64_t kProtocolVersion = 1;

struct Message {
  enum class Kind : uint8_t {
    kAnswer,  // to the question that had this ticket
    // To a worker. The first four are questions.
    kHello,     // the subject is the protocol's version, and the answer a ListDevicesResponse
    kRegister,  // a plan's partition, which is the body
    kAbort,     // a step of a plan. It is answered once nothing of the step is running
    kReset,     // the containers that the one tensor names
    kTransfer,  // a stage has finished, and these are its outputs for the worker's stages
    kDeregister,
    kCloseSession,
    // To a master.
    kResult,   // as kTransfer, for the exits
    kReport,   // a stage's RunMetadata
    kFailure,  // of a step or, if that is zero, of all the plan's steps
    kSessionLost,
  };
  // The first two are what the stages of a step report. The third is for kRegister: the graph is
  // from the very process of the master.
  enum Flag : uint8_t { kTrace = 1, kPartitions = 2, kOwnGraph = 4 };

  Kind kind = Kind::kAnswer;
  uint64_t subject = 0;  // a plan, or else a session
  uint64_t step = 0;
  int stage = 0;
  int flags = 0;
  uint64_t ticket = 0;
  std::string body;
  std::optional<Error> error;
  std::vector<Tensor> tensors;  // any of which may be absent
};

// The message as pieces of bytes, which share the memory of large tensors. Throws if its header or
// a tensor has more than `most_bytes`, and for a handle.
std::vector<Tensor> EncodeMessage(const Message& message, size_t most_bytes);

// Takes a stream in pieces of any size, and copies elements straight into their tensors.
class MessageReader {
 public:
  explicit MessageReader(size_t most_bytes) : most_bytes_(most_bytes) {}

  // Throws for a message that is damaged or too large, after which the stream makes no sense.
  void Read(std::string_view bytes, FunctionRef<void(Message)> deliver);

 private:
  void SkipPadding(std::string_view& bytes);
  bool ReadHeader(std::string_view& bytes);
  bool ReadElements(std::string_view& bytes);

  size_t most_bytes_;
  std::string header_;  // with its size
  std::optional<Message> message_;
  size_t tensor_ = 0;  // that is being filled
  size_t filled_ = 0;
  size_t padding_ = 0;  // that is yet to come
};

}  // namespace headrace
