// Calls every op in the registry with wrong ranks, empty and huge sizes, bad indices and bad
// attributes. A result or an error is right. A crash, a hang or a sanitizer's finding is not.
//
//   op_calls CALLS_OF_EACH_OP [SEED [OP...]]
//
// Each op has a process of its own, so one run reports every op that fails, with the failing call.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <map>
#include <set>

#include "base/files.h"
#include "base/hashes.h"
#include "base/status.h"
#include "base/thread_pool.h"
#include "generator.h"
#include "graph/op_registry.h"

#ifdef __SANITIZE_ADDRESS__
// A size that is too large must fail as it does without the sanitizer, whose `new` would abort.
extern "C" [[gnu::visibility("default")]] const char* __asan_default_options() {
  return "allocator_may_return_null=1:max_allocation_size_mb=32:alloc_dealloc_mismatch=0:"
         "malloc_context_size=0:quarantine_size_mb=16";
}
void* operator new(size_t size) {
  if (void* block = std::malloc(size)) return block;
  throw std::bad_alloc();
}
void* operator new[](size_t size) { return operator new(size); }
#endif

namespace headrace {
namespace {

namespace fs = std::filesystem;

// In memory that the parent shares.
struct Progress {
  int64_t made;
  int64_t accepted;
  std::array<char, 2000> latest;
};

// A huge size then fails at once.
void LimitMemory() {
#ifndef __SANITIZE_ADDRESS__
  constexpr rlim_t kSpare = 64 << 20;
  const rlim_t bytes = std::stoll(ReadFile("/proc/self/statm")) * getpagesize() + kSpare;
  const rlimit limit = {bytes, bytes};
  setrlimit(RLIMIT_AS, &limit);
#endif
}

// Calls that work are kept, and spoiled further, so that it gets beyond the first checks.
void Exercise(const OpDef& op, std::vector<Call> working, int64_t count, uint64_t seed,
              Progress& progress) {
  constexpr size_t kMostKept = 24;
  constexpr int kSecondsForCall = 20;
  Generator generator(seed ^ Fingerprint64(op.name()));
  for (; progress.made < count; ++progress.made) {
    const Call call = working.empty() || generator.OneIn(6)
                          ? generator.Invent(op)
                          : generator.Spoil(working[generator.Below(working.size())]);
    progress.latest[StrCat(call).copy(progress.latest.data(), progress.latest.size() - 1)] = '\0';
    alarm(kSecondsForCall);
    if (!Run(call)) continue;
    ++progress.accepted;
    if (working.size() < kMostKept) {
      working.push_back(call);
    } else {
      working[1 + generator.Below(kMostKept - 1)] = call;
    }
  }
}

// Ops print, and write files.
void MoveInto(const fs::path& folder) {
  fs::create_directories(folder / "files");
  fs::current_path(folder / "files");
  const int log = open("../log", O_WRONLY | O_CREAT, 0600);
  dup2(log, STDOUT_FILENO);
  dup2(log, STDERR_FILENO);
}

void ReportFailure(const Progress& progress, int status, const fs::path& folder) {
  constexpr size_t kShown = 1500;
  const std::string log = ReadFile(folder / "log");
  const size_t finding = std::min(log.find("ERROR: "), log.find("runtime error"));
  const bool hung = WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM;
  std::cout << (hung ? "HANG" : "CRASH") << " in call " << progress.made << ": "
            << progress.latest.data() << '\n';
  if (finding != std::string::npos)
    std::cout << log.substr(log.rfind('\n', finding) + 1, kShown) << '\n';
  std::cout.flush();
}

int Main(int64_t count, uint64_t seed, const std::set<std::string>& chosen) {
  std::vector<const OpDef*> ops = OpRegistry::Global().All();
  std::erase_if(ops, [&](const OpDef* op) {
    return op->name().starts_with('_') || (!chosen.empty() && !chosen.contains(op->name()));
  });
  std::map<const OpDef*, std::vector<Call>> recorded;
  for (Call& call : ReadCalls(HEADRACE_TESTS_FOLDER "/fixtures/graphs/ops.pb.gz")) {
    if (recorded[call.op].size() < 4) recorded[call.op].push_back(std::move(call));
  }
  const fs::path root = fs::temp_directory_path() / StrCat("op_calls-", getpid());
  auto* progress =
      static_cast<Progress*>(mmap(nullptr, (ops.size() + 1) * sizeof(Progress),
                                  PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  std::map<pid_t, size_t> running;
  int failures = 0;
  for (size_t next = 0; next < ops.size() || !running.empty();) {
    if (next < ops.size() && std::ssize(running) < ThreadPool::AvailableCores()) {
      const pid_t child = fork();
      if (child < 0) throw ResourceExhausted("Cannot fork");
      if (child == 0) {
        MoveInto(root / ops[next]->name());
        LimitMemory();
        Exercise(*ops[next], recorded[ops[next]], count, seed, progress[next]);
        _exit(0);
      }
      running.emplace(child, next++);
      continue;
    }
    int status = 0;
    const size_t ended = running.extract(wait(&status)).mapped();
    if (status != 0) ReportFailure(progress[ended], status, root / ops[ended]->name());
    failures += status != 0;
  }
  fs::remove_all(root);

  int64_t made = 0;
  int64_t accepted = 0;
  int64_t ops_accepted = 0;
  for (const Progress& each : std::span(progress, ops.size())) {
    made += each.made;
    accepted += each.accepted;
    ops_accepted += each.accepted > 0;
  }
  std::cout << made << " calls of " << ops.size() << " ops. " << accepted << " calls, of "
            << ops_accepted << " ops, gave a result. " << failures << " ops crashed or hung.\n";
  return failures > 0 || accepted == 0;
}

}  // namespace
}  // namespace headrace

int main(int argc, char** argv) {
  if (argc < 2) {
    std::cerr << "usage: op_calls CALLS_OF_EACH_OP [SEED [OP...]]\n";
    return 2;
  }
  return headrace::Main(std::stoll(argv[1]), argc > 2 ? std::stoull(argv[2]) : 1,
                        {argv + std::min(argc, 3), argv + argc});
}
