#include "runtime/distributed/served_session.h"

#include <utility>
#include <vector>

#include "base/wire.h"
#include "graph/import.h"
#include "runtime/distributed/device_list.h"
#include "runtime/distributed/errors.h"
#include "runtime/distributed/master_protocol.h"
#include "runtime/options_proto.h"
#include "runtime/partial_run.h"

namespace headrace {
namespace {

using namespace master_protocol;

// clang-format off
namespace make_request { enum Field { kOptions = 2 }; }
namespace make_response { enum Field { kHandle = 1 }; }
namespace callable_options {
enum Field {
  kFeed = 1, kFetch = 2, kTarget = 3, kRunOptions = 4, kConnection = 5, kFeedDevices = 6,
  kFetchDevices = 7,
};
}
namespace call_request { enum Field { kHandle = 2, kFeed = 3 }; }
// clang-format on

int64_t CallableIn(std::string_view request) {
  int64_t handle = 0;
  for (WireReader reader(request); reader.Next();) {
    if (reader.field() == call_request::kHandle) handle = reader.Int();
  }
  return handle;
}

}  // namespace

ServedSession::ServedSession(const std::shared_ptr<Master>& master, std::string_view graph_def,
                             std::string_view target, std::string_view config)
    : most_message_bytes_(master->options().most_message_bytes),
      session_(ClusterSession::Open(master, std::make_shared<Graph>(), target, config, false)) {
  Import(graph_def);
}

void ServedSession::Import(std::string_view graph_def) {
  const auto lock = session_->graph().Lock();
  ImportGraphDef(session_->graph(), graph_def, {.extends = true});
}

Node* ServedSession::TargetNamed(std::string_view name) const {
  const auto lock = session_->graph().Lock();
  Node* node = session_->graph().FindNode(EdgeName::Parse(name).node);
  if (node == nullptr) throw NotFound("The session's graph has no '", name, "'");
  return node;
}

Output ServedSession::TensorNamed(std::string_view name) const {
  const auto lock = session_->graph().Lock();
  return TargetNamed(name)->output(EdgeName::Parse(name).index);
}

std::string ServedSession::ExtendSession(std::string_view request) {
  std::string_view graph_def;
  int64_t version = 0;
  for (WireReader reader(request); reader.Next();) {
    if (reader.field() == extend_request::kGraphDef) graph_def = reader.Bytes();
    if (reader.field() == extend_request::kVersion) version = reader.Int();
  }
  const std::scoped_lock lock(mutex_);
  if (version != version_)
    throw Aborted("The graph has version ", version_, ", not ", version, ". Open a new session");
  Import(graph_def);
  return WireWriter().Int(extend_response::kVersion, ++version_).Finish();
}

std::string ServedSession::ListDevices() { return EncodeDeviceList(session_->ListDevices()); }

std::string ServedSession::PartialRunSetup(std::string_view request) {
  Signature signature;
  for (WireReader reader(request); reader.Next();) {
    switch (reader.field()) {
      case run_request::kFeed: signature.feeds.push_back(TensorNamed(reader.Bytes())); break;
      case run_request::kFetch: signature.fetches.push_back(TensorNamed(reader.Bytes())); break;
      case run_request::kTarget: signature.targets.push_back(TargetNamed(reader.Bytes())); break;
      default: break;
    }
  }
  std::shared_ptr<PartialRun> run = session_->StartPartialRun(signature);
  const std::scoped_lock lock(mutex_);
  const std::string handle = StrCat(++last_handle_);
  partial_runs_[handle] = std::move(run);
  return WireWriter().Bytes(setup_response::kHandle, handle).Finish();
}

void ServedSession::Continue(const std::string& handle, const Signature& part,
                             std::span<const Tensor> feeds, std::span<Tensor> fetches,
                             const RunOptions& options) {
  std::unique_lock lock(mutex_);
  const auto found = partial_runs_.find(handle);
  if (found == partial_runs_.end()) throw InvalidArgument("No partial run has the handle ", handle);
  const std::shared_ptr<PartialRun> run = found->second;
  lock.unlock();
  session_->ContinuePartialRun(*run, part, feeds, fetches, options);
  const std::scoped_lock again(mutex_);
  if (run->is_spent()) partial_runs_.erase(handle);
}

std::string ServedSession::RunStep(std::string_view request, Cancellation& cancelled) {
  Signature signature;
  std::vector<Tensor> feeds;
  std::vector<std::string_view> fetch_names;
  RunOptions options;
  std::string partial_run;
  DecodeBudget budget{most_message_bytes_};
  for (WireReader reader(request); reader.Next();) {
    if (reader.field() == run_request::kFeed) {
      NamedTensor feed = DecodeNamedTensor(reader.Bytes(), budget);
      signature.feeds.push_back(TensorNamed(feed.name));
      feeds.push_back(std::move(feed.tensor));
    }
    if (reader.field() == run_request::kFetch)
      signature.fetches.push_back(TensorNamed(fetch_names.emplace_back(reader.Bytes())));
    if (reader.field() == run_request::kTarget)
      signature.targets.push_back(TargetNamed(reader.Bytes()));
    if (reader.field() == run_request::kOptions) options = DecodeRunOptions(reader.Bytes());
    if (reader.field() == run_request::kPartialRun) partial_run = reader.Bytes();
  }
  options.cancellation = &cancelled;
  std::vector<Tensor> fetches(fetch_names.size());
  RunReport report;
  if (partial_run.empty()) {
    session_->Run(*session_->Prepare(signature, options), feeds, fetches, options, &report);
  } else {
    Continue(partial_run, signature, feeds, fetches, options);
  }
  WireWriter response;
  for (size_t i = 0; i < fetches.size(); ++i)
    response.Bytes(run_response::kTensor, EncodeNamedTensor(fetch_names[i], fetches[i]));
  return response.Bytes(run_response::kMetadata, EncodeRunMetadata(report)).Finish();
}

std::string ServedSession::MakeCallable(std::string_view request, Cancellation& cancelled) {
  std::string_view asked;
  for (WireReader reader(request); reader.Next();) {
    if (reader.field() == make_request::kOptions) asked = reader.Bytes();
  }
  Signature signature;
  Callable callable;
  for (WireReader reader(asked); reader.Next();) {
    using enum callable_options::Field;
    switch (reader.field()) {
      case kFeed: signature.feeds.push_back(TensorNamed(reader.Bytes())); break;
      case kFetch: signature.fetches.push_back(TensorNamed(reader.Bytes())); break;
      case kTarget: signature.targets.push_back(TargetNamed(reader.Bytes())); break;
      case kRunOptions: callable.options = DecodeRunOptions(reader.Bytes()); break;
      case kConnection:
      case kFeedDevices:
      case kFetchDevices:
        throw Unimplemented("A callable can neither connect tensors nor leave them on devices");
      default: break;
    }
  }
  callable.prepared = session_->Prepare(signature, {.cancellation = &cancelled});
  const std::scoped_lock lock(mutex_);
  callables_[++last_handle_] = std::move(callable);
  return WireWriter().Int(make_response::kHandle, last_handle_).Finish();
}

std::string ServedSession::RunCallable(std::string_view request, Cancellation& cancelled) {
  std::unique_lock lock(mutex_);
  const auto found = callables_.find(CallableIn(request));
  if (found == callables_.end()) throw InvalidArgument("No such callable handle");
  Callable callable = found->second;
  lock.unlock();
  std::vector<Tensor> feeds;
  DecodeBudget budget{most_message_bytes_};
  for (WireReader reader(request); reader.Next();) {
    if (reader.field() == call_request::kFeed)
      feeds.push_back(DecodeTensor(reader.Bytes(), budget));
  }
  std::vector<Tensor> fetches(callable.prepared->num_fetches());
  RunReport report;
  callable.options.cancellation = &cancelled;
  session_->Run(*callable.prepared, feeds, fetches, callable.options, &report);
  WireWriter response;
  for (const Tensor& fetch : fetches) response.Bytes(run_response::kTensor, EncodeValue(fetch));
  return response.Bytes(run_response::kMetadata, EncodeRunMetadata(report)).Finish();
}

void ServedSession::ReleaseCallable(std::string_view request) {
  decltype(callables_)::node_type released;  // after the lock
  const std::scoped_lock lock(mutex_);
  released = callables_.extract(CallableIn(request));
}

}  // namespace headrace
