#include "devices/fault_log.h"

#include <algorithm>

namespace headrace {

void* FaultLog::record() {
  const std::scoped_lock lock(mutex_);
  if (record_ == nullptr) {
    std::shared_ptr<void> fresh = memory_.Allocate(sizeof(Fault));
    memory_.Clear(fresh.get(), sizeof(Fault));
    record_ = std::move(fresh);
  }
  return record_.get();
}

int32_t FaultLog::NumberOf(const FaultSite& site) {
  const std::scoped_lock lock(mutex_);
  const auto position = std::ranges::find(sites_, site) - sites_.begin();
  if (position == std::ssize(sites_)) sites_.push_back(site);
  return static_cast<int32_t>(position + 1);
}

void FaultLog::Doubt() {
  const std::scoped_lock lock(mutex_);
  is_in_doubt_ = true;
}

void FaultLog::Check() {
  const std::scoped_lock lock(mutex_);
  if (!is_in_doubt_) return;
  Fault fault;
  memory_.Download(&fault, record_.get(), sizeof fault);
  is_in_doubt_ = fault.site != 0;
  if (fault.site == 0) return;
  const FaultSite& site = sites_.at(fault.site - 1);
  throw Blame(InvalidArgument(site.describe(fault, *site.node)), *site.node);
}

void FaultLog::Reset() {
  const std::scoped_lock lock(mutex_);
  if (is_in_doubt_) record_.reset();
  is_in_doubt_ = false;
  sites_.clear();
}

}  // namespace headrace
