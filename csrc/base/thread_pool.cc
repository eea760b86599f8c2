#include "base/thread_pool.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "base/cpu_quota.h"
#include "base/denormals.h"
#include "base/fork.h"

namespace headrace {
namespace {

constexpr int kMaxThreads = 256;
constexpr size_t kCacheLine = 64;
// A thread joins a job only for this much work: the data has to move to its cache as well.
constexpr double kNanosPerThread = 2500;
// Cheap items are claimed several at a time, so that the atomic operation does not show.
constexpr double kNanosPerClaim = 500;
// Long enough to bridge the Python code between two steps of a training loop.
constexpr std::chrono::microseconds kSpinTime(200);
// Tasks are optional, so they are dropped rather than piled up behind workers that are stuck.
constexpr size_t kMaxQueuedTasks = 1024;

void Pause() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");
#endif
}

// Lets threads wait for a condition on atomics, which must use sequential consistency.
class Signal {
 public:
  template <typename Condition>
  void WaitUntil(const Condition& holds) {
    // A thread that wakes too late for one job spins again, and so is in time for the next.
    while (!SpinUntil(holds)) {
      std::unique_lock lock(mutex_);
      has_sleeper_ = true;
      if (!holds()) wake_.wait(lock);
    }
  }

  // Call this after making the condition true. It is one load unless somebody sleeps.
  void Notify() {
    if (!has_sleeper_ || !has_sleeper_.exchange(false)) return;
    mutex_.lock();  // the sleeper is now inside wait()
    mutex_.unlock();
    wake_.notify_all();
  }

 private:
  template <typename Condition>
  static bool SpinUntil(const Condition& holds) {
    constexpr int kPausesPerYield = 256;
    if (holds()) return true;
    const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
    do {
      for (int i = 0; i < kPausesPerYield; ++i) {
        if (holds()) return true;
        Pause();
      }
      // With more threads than cores, the one that we wait for may need this very core.
      std::this_thread::yield();
    } while (std::chrono::steady_clock::now() < deadline);
    return false;
  }

  std::atomic<bool> has_sleeper_ = false;
  std::mutex mutex_;
  std::condition_variable wake_;
};

// One ParallelFor, on its caller's stack. Each thread starts on its own share of the items, the
// same one every time, and then helps with the others'.
class Job {
 public:
  struct alignas(kCacheLine) Share {
    int64_t next;  // accessed atomically; a std::atomic would initialize all the unused shares
    int64_t end;
    Job* job;
    int thread;
  };

  Job(int64_t count, double item_nanos, int threads, FunctionRef<void(int64_t, int)> body)
      : body_(body),
        threads_(threads),
        claim_(std::max<int64_t>(1, static_cast<int64_t>(kNanosPerClaim / item_nanos))) {
    const auto start = [&](int64_t i) {
      return count / threads * i + std::min(i, count % threads);
    };
    for (int i = 0; i < threads; ++i) shares_[i] = {start(i), start(i + 1), this, i};
  }

  int threads() const { return threads_; }
  Share& share(int thread) { return shares_[thread]; }

  void Work(int thread) noexcept {
    try {
      for (int i = thread; i < threads_; ++i) Drain(shares_[i], thread);
      for (int i = 0; i < thread; ++i) Drain(shares_[i], thread);
    } catch (...) {
      if (!failed_.exchange(true)) error_ = std::current_exception();
    }
  }

  // Call this once every thread has left.
  void RethrowError() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  void Drain(Share& share, int thread) {
    const std::atomic_ref next(share.next);
    while (!failed_.load(std::memory_order_relaxed) &&
           next.load(std::memory_order_relaxed) < share.end) {
      const int64_t begin = next.fetch_add(claim_, std::memory_order_relaxed);
      const int64_t end = std::min(begin + claim_, share.end);
      for (int64_t item = begin; item < end; ++item) body_(item, thread);
    }
  }

  FunctionRef<void(int64_t, int)> body_;
  int threads_;
  int64_t claim_;
  std::atomic<bool> failed_ = false;
  std::exception_ptr error_;
  std::array<Share, kMaxThreads> shares_;
};

// A worker's mailbox holds one of these, or the address of a Share. The worker adds kAccepted to
// the address when it starts, and until then the sender may take the share back.
constexpr uintptr_t kIdle = 0;
constexpr uintptr_t kRunTasks = 2;
constexpr uintptr_t kAccepted = 1;

struct alignas(kCacheLine) Worker {
  std::atomic<uintptr_t> mailbox = kIdle;
  std::atomic<bool> started = false;
  Signal signal;
  std::thread thread;
};

// A pool's threads in one process.
class Crew {
 public:
  Crew(int size, int max_running_tasks) : workers_(size), max_running_tasks_(max_running_tasks) {}
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;

  ~Crew() {
    {
      const std::scoped_lock lock(mutex_);
      stopping_ = true;
    }
    for (Worker& worker : workers_) worker.signal.Notify();
    for (Worker& worker : workers_) {
      if (worker.thread.joinable()) worker.thread.join();
    }
  }

  bool is_inherited() const { return fork_depth_ != ForkDepth(); }

  void Run(Job& job) {
    std::array<Worker*, kMaxThreads> helpers;
    int threads = 1;
    for (Worker& worker : workers_) {
      if (threads == job.threads()) break;
      if (Post(worker, Address(job.share(threads)))) helpers[threads++] = &worker;
    }
    job.Work(0);
    for (int i = 1; i < threads; ++i) Recall(*helpers[i], Address(job.share(i)));
    job.RethrowError();
  }

  void Offer(std::function<void()> task) {
    {
      const std::scoped_lock lock(mutex_);
      if (tasks_.size() == kMaxQueuedTasks) return;
      tasks_.push_back(std::move(task));
      has_tasks_ = true;
      if (running_tasks_ == max_running_tasks_) return;
    }
    for (Worker& worker : workers_) {
      if (Post(worker, kRunTasks)) return;
    }
  }

 private:
  static uintptr_t Address(Job::Share& share) { return reinterpret_cast<uintptr_t>(&share); }

  // False if the worker is busy.
  bool Post(Worker& worker, uintptr_t message) {
    uintptr_t expected = kIdle;
    if (!worker.mailbox.compare_exchange_strong(expected, message)) return false;
    if (!worker.started) Start(worker);
    worker.signal.Notify();
    return true;
  }

  // Returns once the worker can no longer touch the share's job.
  static void Recall(Worker& worker, uintptr_t share) {
    uintptr_t expected = share;
    if (worker.mailbox == share && worker.mailbox.compare_exchange_strong(expected, kIdle)) return;
    worker.signal.WaitUntil([&] { return worker.mailbox != share + kAccepted; });
  }

  void Start(Worker& worker) {
    const std::scoped_lock lock(mutex_);
    if (stopping_ || worker.started.exchange(true)) return;
    try {
      worker.thread = std::thread([this, &worker] { Serve(worker); });
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
      // The system has no thread to spare. Callers do whatever this worker leaves undone.
    }
  }

  void Serve(Worker& worker) {
    pthread_setname_np(pthread_self(), "headrace");
    const FlushDenormals flush_denormals;
    while (true) {
      worker.signal.WaitUntil([&] { return worker.mailbox != kIdle || stopping_; });
      if (stopping_) return;
      uintptr_t message = worker.mailbox;
      if (message == kRunTasks) {
        RunTasks();
      } else if (message != kIdle &&
                 worker.mailbox.compare_exchange_strong(message, message + kAccepted)) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        const auto* share = reinterpret_cast<const Job::Share*>(message);
        share->job->Work(share->thread);
      } else {
        continue;
      }
      worker.mailbox = kIdle;
      worker.signal.Notify();
      if (CanStartTask()) Post(worker, kRunTasks);
    }
  }

  bool CanStartTask() const { return has_tasks_ && running_tasks_ < max_running_tasks_; }

  void RunTasks() {
    std::unique_lock lock(mutex_);
    while (!stopping_ && CanStartTask()) {
      std::function<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      has_tasks_ = !tasks_.empty();
      ++running_tasks_;
      lock.unlock();
      std::exchange(task, nullptr)();
      lock.lock();
      --running_tasks_;
    }
  }

  std::vector<Worker> workers_;
  const int max_running_tasks_;
  const uint64_t fork_depth_ = ForkDepth();

  // The atomics are written under the mutex, and read without it.
  std::mutex mutex_;
  std::atomic<bool> stopping_ = false;
  std::atomic<bool> has_tasks_ = false;
  std::atomic<int> running_tasks_ = 0;
  std::deque<std::function<void()>> tasks_;
};

int ThreadsFor(int64_t count, double item_nanos, int limit) {
  const double affordable = static_cast<double>(count) * item_nanos * (1 / kNanosPerThread);
  if (!(affordable >= 2)) return 1;
  return static_cast<int>(std::min({affordable, static_cast<double>(count), 1.0 * limit}));
}

}  // namespace

// Holds this process's Crew. One that a fork left behind has no threads to join and its mutexes
// may be locked for ever, so it is abandoned, never destroyed.
class ThreadPool::Workers {
 public:
  Workers(int size, int max_running_tasks) : size_(size), max_running_tasks_(max_running_tasks) {}
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;

  ~Workers() {
    const Crew* crew = crew_;
    if (crew != nullptr && !crew->is_inherited()) delete crew;
  }

  Crew& crew() {
    Crew* crew = crew_;
    if (crew != nullptr && !crew->is_inherited()) return *crew;
    auto fresh = std::make_unique<Crew>(size_, max_running_tasks_);
    return crew_.compare_exchange_strong(crew, fresh.get()) ? *fresh.release() : *crew;
  }

 private:
  int size_;
  int max_running_tasks_;
  std::atomic<Crew*> crew_ = nullptr;
};

ThreadPool::ThreadPool(int intra_op, int inter_op)
    : intra_op_(std::clamp(intra_op, 1, kMaxThreads)),
      inter_op_(std::clamp(inter_op, 1, kMaxThreads)),
      workers_(std::make_unique<Workers>(std::max(intra_op_, inter_op_) - 1, inter_op_ - 1)) {}

ThreadPool::~ThreadPool() = default;

int ThreadPool::AvailableCores() {
  cpu_set_t allowed;
  const int cores = sched_getaffinity(0, sizeof(allowed), &allowed) == 0
                        ? CPU_COUNT(&allowed)
                        : static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
  // Threads beyond a container's quota would only spend it sooner, and then all be stopped.
  return std::min(cores, CpuQuota().value_or(cores));
}

void ThreadPool::ParallelFor(int64_t count, double item_nanos,
                             FunctionRef<void(int64_t, int)> body) {
  const int threads = ThreadsFor(count, item_nanos, intra_op_);
  if (threads == 1) {
    for (int64_t item = 0; item < count; ++item) body(item, 0);
    return;
  }
  Job job(count, item_nanos, threads, body);
  workers_->crew().Run(job);
}

void ThreadPool::ParallelRanges(int64_t count, double item_nanos,
                                FunctionRef<void(int64_t, int64_t)> body) {
  const int threads = ThreadsFor(count, item_nanos, intra_op_);
  if (threads == 1) {
    if (count > 0) body(0, count);
    return;
  }
  // Several blocks for each thread, so that a late one holds nobody up. Long blocks start on a
  // cache line, whatever the size of an item.
  constexpr int64_t kBlocksPerThread = 8;
  constexpr int64_t kLine = kCacheLine;
  int64_t size = (count - 1) / (threads * kBlocksPerThread) + 1;
  if (size > 4 * kLine) size = (size + kLine - 1) / kLine * kLine;
  ParallelFor((count - 1) / size + 1, item_nanos * static_cast<double>(size),
              [&](int64_t block, int /*thread*/) {
                body(block * size, std::min(count, (block + 1) * size));
              });
}

void ThreadPool::Offer(std::function<void()> task) {
  if (inter_op_ > 1) workers_->crew().Offer(std::move(task));
}

}  // namespace headrace
