#include "base/thread_pool.h"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <limits>
#include <memory>
#include <stdexcept>
#include <thread>
#include <vector>

#include "base/denormals.h"

namespace headrace {
namespace {

// A cost for which every thread is worth waking.
constexpr double kCostly = 1e6;

// Waits for other threads. It gives up in the end, so that a fault fails instead of hanging.
template <typename Condition>
bool Eventually(const Condition& holds) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
  while (!holds() && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
  return holds();
}

// Runs body(item, thread) for one item on each of the pool's threads, all at the same time.
template <typename Body>
bool OnEveryThread(ThreadPool& pool, const Body& body) {
  const int threads = pool.intra_op_threads();
  std::atomic<int> arrived = 0;
  std::atomic<bool> met = true;
  pool.ParallelFor(threads, kCostly, [&](int64_t item, int thread) {
    ++arrived;
    if (!Eventually([&] { return arrived == threads; })) met = false;
    body(item, thread);
  });
  return met;
}

bool VisitsEachItemOnce(ThreadPool& pool, int64_t count, double item_nanos) {
  std::vector<int> visits(count);
  std::vector<std::atomic<bool>> in_use(pool.intra_op_threads());
  std::atomic<bool> shared_a_thread = false;
  pool.ParallelFor(count, item_nanos, [&](int64_t item, int thread) {
    if (in_use.at(thread).exchange(true)) shared_a_thread = true;
    ++visits.at(item);
    in_use[thread] = false;
  });
  pool.ParallelRanges(count, item_nanos, [&](int64_t begin, int64_t end) {
    for (int64_t item = begin; item < end; ++item) ++visits.at(item);
  });
  return !shared_a_thread && visits == std::vector<int>(count, 2);
}

TEST(ThreadPoolTest, VisitsEachItemOnce) {
  for (const int threads : {1, 2, 3, 8}) {
    ThreadPool pool(threads, 1);
    for (const int64_t count : {0, 1, 2, 3, 7, 64, 1000, 20011}) {
      for (const double item_nanos : {0.0, 1.0, 300.0, kCostly}) {
        EXPECT_TRUE(VisitsEachItemOnce(pool, count, item_nanos)) << threads << " " << count;
      }
    }
  }
}

TEST(ThreadPoolTest, KeepsCheapWorkOnTheCaller) {
  ThreadPool pool(4, 4);
  const std::thread::id caller = std::this_thread::get_id();
  pool.ParallelFor(100, 1, [&](int64_t, int) { EXPECT_EQ(std::this_thread::get_id(), caller); });
}

TEST(ThreadPoolTest, StartsEachThreadOnItsOwnShareEvenAfterParking) {
  ThreadPool pool(4, 1);
  for (int round = 0; round < 3; ++round) {
    EXPECT_TRUE(OnEveryThread(pool, [](int64_t item, int thread) { EXPECT_EQ(item, thread); }));
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

TEST(ThreadPoolTest, RethrowsAWorkersErrorAndStaysUsable) {
  ThreadPool pool(3, 1);
  const auto fail_on_workers = [](int64_t, int thread) {
    if (thread > 0) throw std::range_error("from a worker");
  };
  EXPECT_THROW(OnEveryThread(pool, fail_on_workers), std::range_error);
  EXPECT_TRUE(VisitsEachItemOnce(pool, 100, kCostly));
}

TEST(ThreadPoolTest, ServesConcurrentAndNestedCallers) {
  ThreadPool pool(3, 2);
  std::atomic<int> failures = 0;
  const auto call = [&] {
    for (int round = 0; round < 200; ++round) {
      pool.ParallelFor(3, kCostly, [&](int64_t, int) {
        if (!VisitsEachItemOnce(pool, 9, kCostly)) ++failures;
      });
    }
  };
  {
    const std::jthread callers[] = {std::jthread(call), std::jthread(call), std::jthread(call)};
  }
  EXPECT_EQ(failures, 0);
}

TEST(ThreadPoolTest, LimitsTasksAndDoesNotWaitForBusyWorkers) {
  std::atomic<int> started = 0;
  std::atomic<bool> released = false;
  ThreadPool pool(4, 3);
  for (int i = 0; i < 5; ++i) {
    pool.Offer([&] {
      ++started;
      Eventually([&] { return released.load(); });
    });
  }
  EXPECT_TRUE(Eventually([&] { return started == 2; }));
  EXPECT_TRUE(VisitsEachItemOnce(pool, 1000, kCostly));
  EXPECT_EQ(started, 2);
  released = true;
  EXPECT_TRUE(Eventually([&] { return started == 5; }));
}

#ifndef __SANITIZE_THREAD__  // which refuses to start threads after such a fork
TEST(ThreadPoolTest, StartsNewThreadsInAForkedChild) {
  const auto nothing = [](int64_t, int) {};
  auto pool = std::make_unique<ThreadPool>(3, 1);
  ASSERT_TRUE(OnEveryThread(*pool, nothing));
  const pid_t child = fork();
  if (child == 0) {
    const bool met = OnEveryThread(*pool, nothing);
    pool.reset();
    _exit(met ? 0 : 1);
  }
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
  EXPECT_TRUE(OnEveryThread(*pool, nothing));
}
#endif

TEST(ThreadPoolTest, WorkersFlushDenormalsAsTheGuardDoes) {
  const auto underflows_to_zero = [] {
    volatile float value = std::numeric_limits<float>::min();
    value = value / 4;
    return value == 0;
  };
  ThreadPool pool(2, 1);
  {
    const FlushDenormals flush_denormals;
    EXPECT_TRUE(OnEveryThread(pool, [&](int64_t, int) { EXPECT_TRUE(underflows_to_zero()); }));
  }
  EXPECT_FALSE(underflows_to_zero());
}

}  // namespace
}  // namespace headrace
