#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "base/function_ref.h"
#include "runtime/prepared_signature.h"

namespace headrace {

// The signatures that a session has prepared lately. Safe to share between threads.
class SignatureCache {
 public:
  using Prepared = std::shared_ptr<PreparedSignature>;

  // `prepare` is called without a lock, so two threads may both prepare one signature.
  Prepared FindOrAdd(const Signature& signature, FunctionRef<Prepared()> prepare);
  // Discards every signature that it has ever given out, and takes no more.
  void Close();

 private:
  std::mutex mutex_;
  bool closed_ = false;
  std::list<std::pair<Signature, Prepared>> recent_;   // the latest is first
  std::vector<std::weak_ptr<PreparedSignature>> all_;  // callers may hold others
};

}  // namespace headrace
