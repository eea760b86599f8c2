// Runs that share a session, wait, fail and are cancelled. `make check-full` runs these under the
// thread and address sanitizers.
#include "runtime/session.h"

#include <atomic>
#include <thread>

#include "graph_fixture.h"
#include "runtime/cancellation.h"

namespace headrace {
namespace {

class SessionTest : public GraphFixture {
 public:
  std::vector<Tensor> Run(const Signature& signature, const std::vector<Tensor>& feeds = {},
                          const RunOptions& options = {}) {
    std::vector<Tensor> fetches(signature.fetches.size());
    session.Run(*session.Prepare(signature), feeds, fetches, options);
    return fetches;
  }

  static float First(const std::vector<Tensor>& fetches) { return *fetches.at(0).data<float>(); }

  static void InThreads(int count, FunctionRef<void(int)> work) {
    std::vector<std::thread> threads;
    threads.reserve(count);
    for (int i = 0; i < count; ++i) threads.emplace_back(work, i);
    for (std::thread& thread : threads) thread.join();
  }

  // Options under which `action` is taken once the run is waiting.
  static RunOptions WhileWaiting(std::function<void()> action) {
    return {.interrupted = [action = std::move(action)] {
      std::thread(action).join();
      return false;
    }};
  }

  Session session{graph,
                  {.device_count = {{"CPU", 3}}, .intra_op_threads = 2, .inter_op_threads = 3}};
};

TEST_F(SessionTest, ThreadsShareThePlansOfManyShapesAcrossDevices) {
  const Output x = Input();
  const Output negated = b.Op("Neg", {x});
  const Output sum =
      b.Op("Sum",
           {b.Op("Add", {On("/cpu:1").Op("Abs", {negated}), On("/cpu:2").Op("Square", {negated})}),
            b.Int(0)});
  InThreads(4, [&](int thread) {
    for (int64_t size = thread; size < 9000; size += 29) {
      ASSERT_EQ(First(Run({{x}, {sum}}, {Floats({size}, 2)})), 6.0F * static_cast<float>(size));
    }
  });
}

TEST_F(SessionTest, ProducersAndConsumersLoseNothing) {
  const Output queue = Queue();
  const Output x = Input({});
  Node* enqueue = b.AddNode("QueueEnqueueV2", {queue, x});
  const Output taken = On("/cpu:1").Op("Neg", {Dequeue(queue)});
  std::atomic<int> total = 0;
  InThreads(6, [&](int thread) {
    for (int i = 1; i <= 200; ++i) {
      if (thread % 2 == 0) {
        Run({{x}, {}, {enqueue}}, {Floats({}, i)});
      } else {
        total -= static_cast<int>(First(Run({{}, {taken}})));
      }
    }
  });
  EXPECT_EQ(total, 3 * 200 * 201 / 2);
}

TEST_F(SessionTest, AVariableMayBeReshapedWhileOthersReadIt) {
  const Output v = Var(Shape::Unknown());
  const Output x = Input();
  Node* assign = b.AddNode("Assign", {v, x}, {{"validate_shape", false}});
  const Output largest = b.Op("Max", {v, b.Int(0)});
  Run({{x}, {}, {assign}}, {Floats({1}, 7)});
  InThreads(3, [&](int thread) {
    for (int64_t size = 2; size < 300; ++size) {
      if (thread == 0) Run({{x}, {}, {assign}}, {Floats({size}, 7)});
      ASSERT_EQ(First(Run({{}, {largest}})), 7);
    }
  });
}

TEST_F(SessionTest, AFailureEndsTheSegmentsThatWait) {
  const Output x = Input();
  const Output bad = On("/cpu:1").Op("MatMul", {x, x});
  const Signature signature = {{x}, {Dequeue(Queue()), b.Op("Neg", {bad})}};
  EXPECT_EQ(CodeOf([&] { Run(signature, {Floats({2, 3}, 1)}); }), Code::kInvalidArgument);
  EXPECT_EQ(First(Run({{x}, {bad}}, {Floats({2, 2}, 1)})), 2);
}

TEST_F(SessionTest, AWaitingRunCanBeEndedInFourWays) {
  const Signature waiting = {{}, {Dequeue(Queue())}};
  EXPECT_EQ(CodeOf([&] { Run(waiting, {}, {.timeout_ms = 5}); }), Code::kDeadlineExceeded);
  EXPECT_EQ(CodeOf([&] { Run(waiting, {}, {.interrupted = [] { return true; }}); }),
            Code::kCancelled);
  Cancellation cancellation;
  RunOptions cancelled = WhileWaiting([&] { cancellation.Cancel(); });
  cancelled.cancellation = &cancellation;
  EXPECT_EQ(CodeOf([&] { Run(waiting, {}, cancelled); }), Code::kCancelled);
  EXPECT_EQ(CodeOf([&] { Run(waiting, {}, WhileWaiting([&] { session.Close(); })); }),
            Code::kCancelled);
}

TEST_F(SessionTest, ChecksWhatItIsGiven) {
  const Output x = Input();
  const Signature signature = {{x}, {b.Op("Neg", {x})}};
  EXPECT_EQ(CodeOf([&] { Run(signature); }), Code::kInvalidArgument);
  EXPECT_EQ(CodeOf([&] { Run(signature, {Tensor::Scalar(1)}); }), Code::kInvalidArgument);
  EXPECT_EQ(CodeOf([&] { Run({{x, x}, {x}}); }), Code::kInvalidArgument);
  Session other(graph, {});
  std::vector<Tensor> one = {Floats({}, 1)};
  EXPECT_EQ(CodeOf([&] { session.Run(*other.Prepare(signature), one, one); }),
            Code::kInvalidArgument);
  Session stranger(std::make_shared<Graph>(), {});
  EXPECT_EQ(CodeOf([&] { stranger.Prepare(signature); }), Code::kInvalidArgument);
}

TEST_F(SessionTest, APartialRunRefusesWhatItsFeedsDoNotYetAllow) {
  const Output x = Input();
  const Output y = Input();
  const Output sum = On("/cpu:1").Op("Add", {x, y});
  const auto run = session.StartPartialRun({{x, y}, {sum}});
  const std::vector<Tensor> two = {Floats({}, 2)};
  std::vector<Tensor> result(1);
  EXPECT_EQ(CodeOf([&] { session.ContinuePartialRun(*run, {{x}, {sum}}, two, result); }),
            Code::kInvalidArgument);
  session.ContinuePartialRun(*run, {{x}}, two, {});
  session.ContinuePartialRun(*run, {{y}, {sum}}, two, result);
  EXPECT_EQ(First(result), 4);
}

}  // namespace
}  // namespace headrace
