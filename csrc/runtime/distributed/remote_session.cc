#include "runtime/distributed/remote_session.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/wire.h"
#include "graph/graph_def.h"
#include "runtime/distributed/device_list.h"
#include "runtime/distributed/errors.h"
#include "runtime/distributed/master_protocol.h"
#include "runtime/options_proto.h"
#include "runtime/partial_run.h"
#include "runtime/settings.h"

namespace headrace {

using namespace master_protocol;

namespace {

// The master's graph does not know which lines of the program made it.
Error WithOrigin(const Error& error, const Graph& graph) {
  const auto lock = graph.Lock();
  const Node* node = graph.FindNode(error.node());
  if (node == nullptr || node->info()->origin.empty()) return error;
  return {error.code(), StrCat(error.message(), "\n  created at ", node->info()->origin),
          error.node()};
}

}  // namespace

class RemoteSession::Names final : public PreparedSignature {
 public:
  // Needs the graph's lock.
  Names(uint64_t owner, const Signature& signature) : PreparedSignature(owner, signature) {
    for (const Output& feed : signature.feeds) fed.push_back(feed.name());
    WireWriter writer;
    for (const Output& fetch : signature.fetches) {
      const std::string& name = fetched.emplace_back(fetch.name());
      dtypes.push_back(BaseType(fetch.dtype()));
      if (std::ranges::count(fetched, name) == 1) writer.Bytes(run_request::kFetch, name);
    }
    for (const Node* target : signature.targets) writer.Bytes(run_request::kTarget, target->name());
    wanted = writer.Finish();
  }

  std::vector<std::string> fed;
  std::vector<std::string> fetched;
  std::vector<DType> dtypes;  // of those
  std::string wanted;         // the fetches and targets, as part of a request
};

class RemoteSession::Partial final : public PartialRun {
 public:
  Partial(RemoteSession& session, const Signature& signature, std::string handle)
      : PartialRun(session.id(), signature), session_(session), handle_(std::move(handle)) {}

 private:
  // Only the session calls it, so that is still there.
  void Exchange(const Signature& part, std::span<const int64_t> /*channels*/,
                std::span<const Tensor> feeds, std::span<Tensor> fetches,
                RunControl& control) override {
    const auto names = std::static_pointer_cast<Names>(session_.Prepare(part, {}));
    session_.RunStep(*names, feeds, fetches, control.options(), handle_, nullptr);
  }

  RemoteSession& session_;
  std::string handle_;
};

RemoteSession::RemoteSession(std::shared_ptr<Graph> graph, std::string target, std::string config,
                             MasterChannel channel)
    : AbstractSession(std::move(graph), DecodeConfigProto(config).timeout_ms),
      target_(std::move(target)),
      config_(std::move(config)),
      channel_(std::move(channel)) {}

std::string RemoteSession::Synchronize() {
  const std::scoped_lock sending(sending_);
  CheckOpen();
  // Only this function writes it.
  const bool exists = !about_session_.empty();
  auto lock = graph().Lock();
  const int num_nodes = graph().num_nodes();
  if (exists && num_nodes == nodes_sent_) return about_session_;
  const std::string graph_def = EncodeGraphDef(graph(), false, nodes_sent_);
  lock.unlock();

  WireWriter request;
  if (exists) {
    request.Bytes(extend_request::kGraphDef, graph_def).Int(extend_request::kVersion, version_);
  } else {
    request.Bytes(create_request::kGraphDef, graph_def)
        .Bytes(create_request::kConfig, config_)
        .Bytes(create_request::kTarget, target_);
  }
  const std::string response = channel_(exists ? "ExtendSession" : "CreateSession",
                                        about_session_ + request.Finish(), timeout_ms());
  for (WireReader reader(response); reader.Next();) {
    if (reader.field() ==
        (exists ? int{extend_response::kVersion} : int{create_response::kVersion}))
      version_ = reader.Int();
    if (exists || reader.field() != create_response::kHandle) continue;
    const std::scoped_lock publishing(mutex_);
    about_session_ = WireWriter().Bytes(kSessionHandle, reader.Bytes()).Finish();
  }
  if (about_session_.empty()) throw Internal(target_, " gave the session no handle");
  nodes_sent_ = num_nodes;
  if (!exists) channel_("Attend", about_session_, 0);
  return about_session_;
}

std::vector<DeviceDescription> RemoteSession::ListDevices() {
  return DecodeDeviceList(channel_("ListDevices", Synchronize(), timeout_ms()));
}

std::shared_ptr<PreparedSignature> RemoteSession::Prepare(const Signature& signature,
                                                          const RunOptions& /*options*/) {
  CheckRunnable(signature);
  const auto lock = graph().Lock();
  return std::make_shared<Names>(id(), signature);
}

void RemoteSession::Run(PreparedSignature& prepared, std::span<const Tensor> feeds,
                        std::span<Tensor> fetches, const RunOptions& options, RunReport* report) {
  CheckRunnable(prepared, feeds, fetches.size());
  RunStep(static_cast<Names&>(prepared), feeds, fetches, options, "", report);
}

void RemoteSession::RunStep(const Names& names, std::span<const Tensor> feeds,
                            std::span<Tensor> fetches, RunOptions options,
                            std::string_view partial_run, RunReport* report) {
  if (options.timeout_ms <= 0) options.timeout_ms = timeout_ms();
  WireWriter request;
  for (size_t i = 0; i < feeds.size(); ++i)
    request.Bytes(run_request::kFeed, EncodeNamedTensor(names.fed[i], feeds[i]));
  request.Bytes(run_request::kOptions, EncodeRunOptions(options))
      .Bytes(run_request::kPartialRun, partial_run)
      .Int(run_request::kErrorsInBody, 1)
      .Int(run_request::kId, static_cast<int64_t>(RandomId()));
  const std::string response =
      channel_("RunStep", request.Finish() + names.wanted + Synchronize(), options.timeout_ms);

  std::map<std::string, Tensor> results;
  DecodeBudget budget;
  int64_t code = 0;
  std::string_view text;
  for (WireReader reader(response); reader.Next();) {
    if (reader.field() == run_response::kTensor) {
      NamedTensor result = DecodeNamedTensor(reader.Bytes(), budget);
      results[result.name] = std::move(result.tensor);
    }
    if (reader.field() == run_response::kMetadata && report != nullptr)
      report->from_elsewhere = reader.Bytes();
    if (reader.field() == run_response::kCode) code = reader.Int();
    if (reader.field() == run_response::kMessage) text = reader.Bytes();
  }
  if (code != 0) throw WithOrigin(ErrorFrom(ErrorCodeNumbered(code), text), graph());
  std::vector<Tensor> ordered;
  for (size_t i = 0; i < fetches.size(); ++i) {
    if (ordered.emplace_back(results[names.fetched[i]]).dtype() != names.dtypes[i])
      throw Internal(target_, " gave no ", names.dtypes[i], " for ", names.fetched[i]);
  }
  results.clear();
  for (size_t i = 0; i < fetches.size(); ++i) DeliverFetch(std::move(ordered[i]), i, fetches);
}

std::shared_ptr<PartialRun> RemoteSession::StartPartialRun(const Signature& signature) {
  const auto names = std::static_pointer_cast<Names>(Prepare(signature, {}));
  WireWriter feeds;
  for (const std::string& name : names->fed) feeds.Bytes(run_request::kFeed, name);
  const std::string response =
      channel_("PartialRunSetup", Synchronize() + feeds.Finish() + names->wanted, timeout_ms());
  std::string handle;
  for (WireReader reader(response); reader.Next();) {
    if (reader.field() == setup_response::kHandle) handle = reader.Bytes();
  }
  return std::make_shared<Partial>(*this, signature, std::move(handle));
}

void RemoteSession::Close() {
  constexpr int64_t kPatienceMs = 2000;
  if (closed().requested()) return;
  closed().Cancel();
  std::unique_lock lock(mutex_);
  std::string request = about_session_;
  lock.unlock();
  try {
    if (!request.empty()) channel_("CloseSession", std::move(request), kPatienceMs);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a master that is gone has no session
  }
}

}  // namespace headrace
