#include "runtime/prepared_signature.h"

#include <utility>

namespace headrace {

void CheckFeed(const std::string& name, DType dtype, const Tensor& value) {
  if (!value.present()) throw InvalidArgument("The feed for '", name, "' has no value");
  if (value.dtype() != dtype) {
    throw InvalidArgument("Expects the feed for '", name, "' to be ", dtype, " but ", value.type(),
                          " is provided");
  }
}

void CheckRoom(const Tensor& room, size_t fetch, const TensorType& type) {
  if (room.type() == type) return;
  throw InvalidArgument("Fetch ", fetch, " is ", type, ", but the tensor for it is ", room.type());
}

void DeliverFetch(Tensor result, size_t index, std::span<Tensor> fetches) {
  Tensor& fetch = fetches[index];
  if (!result.present()) throw Internal("Fetch ", index, " was not computed");
  if (fetch.present()) {
    CheckRoom(fetch, index, result.type());
    CopyElements(result.dtype(), result.data(), fetch.data(), result.num_elements());
  } else {
    fetch = result.is_exclusive() ? std::move(result) : result.Clone();
  }
}

PreparedSignature::PreparedSignature(uint64_t owner, const Signature& signature)
    : owner_(owner), feeds_(signature.feeds), num_fetches_(signature.fetches.size()) {
  for (const Output& feed : signature.feeds) {
    feed_names_.push_back(feed.name());
    feed_types_.push_back(BaseType(feed.dtype()));
  }
}

void PreparedSignature::CheckArguments(std::span<const Tensor> feeds, size_t num_fetches) const {
  if (feeds.size() != feed_types_.size() || num_fetches != num_fetches_) {
    throw InvalidArgument("The run was prepared for ", feed_types_.size(), " feeds and ",
                          num_fetches_, " fetches, but got ", feeds.size(), " and ", num_fetches);
  }
  for (size_t i = 0; i < feeds.size(); ++i) CheckFeed(feed_names_[i], feed_types_[i], feeds[i]);
}

}  // namespace headrace
