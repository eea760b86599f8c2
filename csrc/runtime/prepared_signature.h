#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "graph/signature.h"

namespace headrace {

// Throws unless `value` can be fed for the tensor of that name and dtype.
void CheckFeed(const std::string& name, DType dtype, const Tensor& value);
// Throws unless the tensor that the caller has given for a fetch can take a result of that type.
void CheckRoom(const Tensor& room, size_t fetch, const TensorType& type);
// Hands a result to the caller, in the tensor that it has given, if any.
void DeliverFetch(Tensor result, size_t index, std::span<Tensor> fetches);

// A signature that one session is ready to run. Each kind of session has its own kind.
class PreparedSignature {
 public:
  static constexpr uint64_t kNoOwner = 0;

  // Needs the graph's lock.
  PreparedSignature(uint64_t owner, const Signature& signature);
  PreparedSignature(const PreparedSignature&) = delete;
  PreparedSignature& operator=(const PreparedSignature&) = delete;
  virtual ~PreparedSignature() = default;

  // Tells one session's runs from another's.
  uint64_t owner() const { return owner_; }
  const std::vector<Output>& feeds() const { return feeds_; }
  size_t num_fetches() const { return num_fetches_; }
  // Throws unless there are the right number of feeds, of the right dtypes, and of fetches.
  void CheckArguments(std::span<const Tensor> feeds, size_t num_fetches) const;

  // Lets go of what it holds, since its session has been closed.
  virtual void Discard() {}

 private:
  uint64_t owner_;
  std::vector<Output> feeds_;
  std::vector<std::string> feed_names_;
  std::vector<DType> feed_types_;
  size_t num_fetches_;
};

}  // namespace headrace
