// Errors. The engine throws Error, and the C API turns it into a TF_Status.
#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <utility>

#include "base/strings.h"

namespace headrace {

// The values of TF_Code.
enum class Code : uint8_t {
  kOk = 0,
  kCancelled = 1,
  kUnknown = 2,
  kInvalidArgument = 3,
  kDeadlineExceeded = 4,
  kNotFound = 5,
  kAlreadyExists = 6,
  kPermissionDenied = 7,
  kResourceExhausted = 8,
  kFailedPrecondition = 9,
  kAborted = 10,
  kOutOfRange = 11,
  kUnimplemented = 12,
  kInternal = 13,
  kUnavailable = 14,
  kDataLoss = 15,
  kUnauthenticated = 16,
};

class Error : public std::exception {
 public:
  Error(Code code, std::string message, std::string node = {})
      : code_(code), message_(std::move(message)), node_(std::move(node)) {}

  Code code() const { return code_; }
  const std::string& message() const { return message_; }
  // The name of the node at fault, or empty if none has been blamed.
  const std::string& node() const { return node_; }
  const char* what() const noexcept override { return message_.c_str(); }

 private:
  Code code_;
  std::string message_;
  std::string node_;
};

// The exception being handled, whatever its type, as an Error. Call it inside a catch block.
Error CurrentError();

template <Code kCode>
struct ErrorFactory {
  template <typename... Parts>
  [[gnu::cold, gnu::noinline]] Error operator()(const Parts&... parts) const {
    return Error(kCode, StrCat(parts...));
  }
};

// Used as in: throw InvalidArgument("Axis ", axis, " is outside the shape ", shape);
// NOLINTBEGIN(readability-identifier-naming): they are called like functions.
inline constexpr ErrorFactory<Code::kCancelled> Cancelled;
inline constexpr ErrorFactory<Code::kInvalidArgument> InvalidArgument;
inline constexpr ErrorFactory<Code::kDeadlineExceeded> DeadlineExceeded;
inline constexpr ErrorFactory<Code::kNotFound> NotFound;
inline constexpr ErrorFactory<Code::kAlreadyExists> AlreadyExists;
inline constexpr ErrorFactory<Code::kResourceExhausted> ResourceExhausted;
inline constexpr ErrorFactory<Code::kFailedPrecondition> FailedPrecondition;
inline constexpr ErrorFactory<Code::kOutOfRange> OutOfRange;
inline constexpr ErrorFactory<Code::kUnimplemented> Unimplemented;
inline constexpr ErrorFactory<Code::kInternal> Internal;
inline constexpr ErrorFactory<Code::kDataLoss> DataLoss;
// NOLINTEND(readability-identifier-naming)

}  // namespace headrace
