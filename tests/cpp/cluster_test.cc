// Masters and workers without gRPC: threads move the bytes of their links.
#include <gtest/gtest.h>

#include <array>
#include <random>
#include <thread>

#include "graph_fixture.h"
#include "runtime/distributed/server.h"

namespace headrace {
namespace {

constexpr const char* kPs = "/job:ps";
constexpr const char* kOtherWorker = "/job:worker/task:1";

ServerOptions OptionsOf(size_t task) {
  const std::vector<ClusterTask> cluster = {
      {{"worker", 0, 0}, "0"}, {{"worker", 0, 1}, "1"}, {{"ps", 0, 0}, "2"}};
  return {.cluster = cluster, .task = cluster[task].name, .most_message_bytes = 1 << 24};
}

class ClusterTest : public GraphFixture {
 public:
  ClusterTest() {
    for (size_t task = 0; task < servers.size(); ++task)
      servers[task] = Server::Start(OptionsOf(task));
    for (const std::shared_ptr<Server>& server : servers)
      dialers_.emplace_back([this, server] { DialAll(*server); });
  }
  ~ClusterTest() override {
    for (const std::shared_ptr<Server>& server : servers) server->Stop();
  }

  std::unique_ptr<ClusterSession> Open() const {
    return ClusterSession::Open(servers[0]->master(), graph, "", "", true);
  }

  static std::vector<Tensor> Run(AbstractSession& session, const Signature& signature,
                                 const std::vector<Tensor>& feeds = {},
                                 const RunOptions& options = {}) {
    std::vector<Tensor> results(signature.fetches.size());
    session.Run(*session.Prepare(signature, options), feeds, results, options, nullptr);
    return results;
  }

  Output Counter(int64_t size) const {
    const Attrs attrs = {{"dtype", DType::kFloat32}, {"shape", Shape{size}}};
    return On(kPs).Op("VariableV2", {}, attrs);
  }

  std::string SentToPs() {
    const std::scoped_lock lock(mutex_);
    return sent_to_ps_;
  }

  std::array<std::shared_ptr<Server>, 3> servers;

 private:
  void DialAll(Server& server) {
    std::vector<std::jthread> pumps;
    while (const std::shared_ptr<Link> near = server.network().NextToDial()) {
      std::shared_ptr<Link> far;
      if (CodeOf([&] { far = servers[std::stoi(near->address())]->network().Accept(""); }) !=
          Code::kOk) {
        near->Close({Code::kUnavailable, "refused"});
        continue;
      }
      pumps.emplace_back([=, this] { Pump(*near, *far); });
      pumps.emplace_back([=, this] { Pump(*far, *near); });
    }
  }

  // In pieces that end anywhere in a message.
  void Pump(Link& from, Link& to) {
    while (const size_t size = from.WaitForOutput()) {
      std::string bytes(std::min<size_t>(size, size > 10'000 ? 50'001 : 37), '\0');
      from.TakeOutput(bytes);
      if (from.address() == "2") {
        const std::scoped_lock lock(mutex_);
        sent_to_ps_ += bytes;
      }
      to.PutInput(bytes);
    }
    to.Close({Code::kUnavailable, "closed"});
  }

  std::mutex mutex_;
  std::string sent_to_ps_;
  std::vector<std::jthread> dialers_;
};

TEST_F(ClusterTest, ThreadsShareAPlanOverThreeTasks) {
  constexpr int64_t kSize = 100'000;
  const Output counter = Counter(kSize);
  const Output amount = Input({kSize});
  const Output doubled = On(kOtherWorker).Op("Add", {amount, amount});
  const Output added = b.Op("AssignAdd", {counter, doubled}, {{"use_locking", true}});
  const Output reset = b.Op("Assign", {counter, amount});
  const auto session = Open();
  Run(*session, {{amount}, {}, {reset.node}}, {Floats({kSize}, 0)});
  {
    std::array<std::jthread, 4> threads;
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        for (int step = 0; step < 10; ++step)
          Run(*session, {{amount}, {}, {added.node}}, {Floats({kSize}, 1)});
      });
    }
  }
  EXPECT_TRUE(Run(*session, {{}, {counter}})[0].IsIdenticalTo(Floats({kSize}, 80)));
}

TEST_F(ClusterTest, AWaitEndsWithItsTimeoutItsSessionOrItsTask) {
  const Attrs types = {{"component_types", std::vector{DType::kFloat32}}};
  const Signature endless = {{}, {Dequeue(On(kPs).Op("FIFOQueueV2", {}, types))}};
  const auto code_after = [&](FunctionRef<void(ClusterSession&)> event) {
    const auto session = Open();
    EXPECT_EQ(CodeOf([&] { Run(*session, endless, {}, {.timeout_ms = 200}); }),
              Code::kDeadlineExceeded);
    session->Prepare(endless, {});
    const std::jthread later([&] { event(*session); });
    return CodeOf([&] { Run(*session, endless); });
  };
  EXPECT_EQ(code_after([](ClusterSession& session) { session.Close(); }), Code::kCancelled);
  EXPECT_EQ(code_after([&](ClusterSession&) { servers[2]->Stop(); }), Code::kUnavailable);
}

TEST_F(ClusterTest, AWorkerSurvivesAnyDamageToItsMessages) {
  const Builder ps = On(kPs);
  const Output counter = Counter(2);
  const Output x = Input({2});
  const Output taken = Input({}, DType::kBool);
  Node* branch = ps.AddNode("Switch", {ps.Op("Assign", {counter, x}), taken}, {});
  const Output text = ps.Op("AsString", {ps.Op("Neg", {branch->output(1)})});
  const Output number = ps.Op("StringToNumber", {text});
  const Output merged = ps.AddNode("Merge", {branch->output(0), number}, {})->output(0);
  const auto session = Open();
  const std::vector<Tensor> feeds = {Floats({2}, 3), Tensor::Scalar(true)};
  ASSERT_TRUE(Run(*session, {{x, taken}, {merged}}, feeds)[0].IsIdenticalTo(Floats({2}, -3)));

  const std::string stream = SentToPs();
  const std::shared_ptr<Server> victim = Server::Start(OptionsOf(2));
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  int refused = 0;
  for (size_t trial = 0; trial < 8 * stream.size(); ++trial) {
    std::string damaged = stream;
    char& byte = damaged[trial % stream.size()];
    byte = static_cast<char>(random() % 2 == 0 ? byte ^ 1 << random() % 8 : random() % 24);
    const std::shared_ptr<Link> link = victim->network().Accept("");
    link->PutInput(damaged);
    refused += static_cast<int>(link->fault().has_value());
    link->Close({Code::kUnavailable, "over"});
  }
  EXPECT_GT(refused, 0);
  const std::shared_ptr<Link> link = victim->network().Accept("");
  link->PutInput(stream);
  EXPECT_FALSE(link->fault());
  victim->Stop();
}

}  // namespace
}  // namespace headrace
